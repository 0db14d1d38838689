use std::io::Write;
use std::path::PathBuf;

use sivcrypt_format::Identity;

use crate::credentials::Sources;
use crate::failure::{Attempt, Failure};
use crate::output::{Content, Guard, IfExists, Outputs};
use crate::plan::Destination;

const EXAMPLES: &str = "\
Examples:
  sivcrypt pubkey operator.id >operator.pub
  pass show operator | sivcrypt pubkey";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The identity file; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let mut sources = Sources::new(false);
    let identities = sources.file(&args.file, "identity", Identity::parse_all)?;
    let lines: String =
        identities.iter().map(|identity| format!("{}\n", identity.recipient())).collect();

    let outputs = Outputs {
        content: Content::Armored,
        if_exists: IfExists::Fail,
        sync: true,
        guard: Guard::new(sources.paths, &[]),
    };
    let output = outputs.open(&Destination::Stdout)?.expect("standard output is never skipped");
    output.writer().write_all(lines.as_bytes()).or_cannot("write", Destination::Stdout)?;
    output.commit(None)
}
