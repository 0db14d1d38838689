use super::groups::InputArgs;

const EXAMPLES: &str = "\
Examples:
  sivcrypt inspect photos.tar.siv
  sivcrypt inspect --recursive backups --json

Anyone can write a header, so nothing shown is verified. `sivcrypt verify` does that.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct InspectArgs {
    #[command(flatten)]
    pub inputs: InputArgs,

    /// Print one line of JSON for each input
    #[arg(long)]
    pub json: bool,
}
