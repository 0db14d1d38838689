use sivcrypt_format::{CredentialError, CredentialLine, Identity, Signer};

use crate::args::pubkey::PubkeyArgs;
use crate::credentials::entries;
use crate::credentials::files::CredentialFiles;
use crate::failure::Failure;
use crate::output::{self, Content, Outputs};
use crate::plan::job::Destination;

fn public_line(line: &CredentialLine) -> Result<String, CredentialError> {
    Ok(match entries::is_openssh(line) {
        true => format!("{}\n", Signer::of_private_key(line.expose())?),
        false => format!("{}\n", Identity::parse_all(line.expose())?[0].recipient()),
    })
}

pub fn run(args: PubkeyArgs) -> Result<(), Failure> {
    let mut files = CredentialFiles::new(false);
    files.unlocker.max_kdf_memory = args.max_kdf_memory.0;
    files.secrets(&args.secrets, &args.identity)?;
    let source = files.read_private(&args.file, "identity")?;
    let mut text = String::new();
    for line in source.lines()? {
        text += &public_line(&line).map_err(|error| {
            let failure = Failure::from(error).about(source.label.at(&line));
            match line.expose().starts_with(b"AGE-PLUGIN-") {
                true => failure.hint("only the plugin's own program can give its recipient"),
                false => failure,
            }
        })?;
    }
    Outputs::plain(Content::Text, output::protected(files.paths, &[]))
        .save(&Destination::Stdout, &text)
}
