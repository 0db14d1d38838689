use super::groups::{KeyArgs, NightArgs};

const EXAMPLES: &str = "\
Examples:
  sivcrypt list -k backup.key home.siv
  sivcrypt list -k backup.key --long /mnt/backups
  sivcrypt list -k backup.key /mnt/backups --at 12 --changes

This reads only the index of a file. `sivcrypt verify` checks all of it.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct ListArgs {
    #[command(flatten)]
    pub night: NightArgs,

    /// Show what the night added, changed and deleted; its own archive is enough
    #[arg(long)]
    pub changes: bool,

    /// Show the type, mode, owner, size and time (UTC) too
    #[arg(short, long)]
    pub long: bool,

    /// Print one line of JSON for each entry
    #[arg(long, conflicts_with = "long")]
    pub json: bool,

    #[command(flatten)]
    pub keys: KeyArgs,
}
