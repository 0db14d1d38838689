use super::groups::{InputArgs, KeyArgs};

const EXAMPLES: &str = "\
Examples:
  sivcrypt verify -k backup.key photos.tar.siv
  sivcrypt verify -i operator.id --recursive backups --json
  sivcrypt verify -i operator.id /srv/uploads/cam7

For a folder, it also checks that the newest night of each series can be restored.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct VerifyArgs {
    #[command(flatten)]
    pub inputs: InputArgs,

    /// Print one line of JSON for each input
    #[arg(long)]
    pub json: bool,

    /// Only find out which credential opens each input, and leave its payload unread
    #[arg(long)]
    pub header_only: bool,

    #[command(flatten)]
    pub keys: KeyArgs,
}
