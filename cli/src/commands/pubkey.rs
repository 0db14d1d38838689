use sivcrypt_ops::{Failure, KeyOptions, Session};

use crate::args::pubkey::PubkeyArgs;
use crate::options::Options;
use crate::plan::job::Destination;

pub fn run(args: PubkeyArgs, session: &Session) -> Result<(), Failure> {
    let mut options = Options::default();
    let credentials = options.credentials(args.secrets, args.identity)?;
    let openers = KeyOptions {
        credentials,
        max_kdf_memory: Some(args.max_kdf_memory.0),
        ..KeyOptions::default()
    };
    session.pubkey(options.file(args.file)?, openers, Destination::Stdout.target()?)
}
