use std::path::PathBuf;

use super::groups::KeyArgs;

const EXAMPLES: &str = "\
Examples:
  sivcrypt list -k backup.key home.siv
  sivcrypt list -k backup.key --long night-*.siv

This reads only the index of a file. `sivcrypt verify` checks all of it.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct ListArgs {
    /// A full archive and any of its increments, in any order; none, or -, is standard input
    #[arg(value_name = "FILE")]
    pub archives: Vec<PathBuf>,

    /// Show the type, mode, owner, size and time (UTC) too
    #[arg(short, long)]
    pub long: bool,

    /// Print one line of JSON for each entry
    #[arg(long, conflicts_with = "long")]
    pub json: bool,

    #[command(flatten)]
    pub keys: KeyArgs,
}
