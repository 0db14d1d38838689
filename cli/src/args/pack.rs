use std::ffi::OsString;
use std::path::PathBuf;

use super::container::ContainerArgs;

const EXAMPLES: &str = "\
Examples:
  sivcrypt pack -k backup.key photos notes.txt -o home.siv
  sivcrypt pack -k backup.key /etc /srv --exclude '*.tmp' --snapshot state -o night-$(date +%F).siv
  sivcrypt decrypt -k backup.key -c home.siv | tar xf -

The plaintext is a pax archive, which any tar restores. If a file changes, vanishes or cannot be
read, it is named, the archive is still written, and the status is 6.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct PackArgs {
    /// Files and folders to store; symbolic links are not followed
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,

    /// Take each relative PATH from DIR, which is no part of its name
    #[arg(short = 'C', long, value_name = "DIR")]
    pub directory: Option<PathBuf>,

    /// Leave out names that match PATTERN, or end in a match, and all below them (repeatable)
    #[arg(long, value_name = "PATTERN")]
    pub exclude: Vec<OsString>,

    /// Take such patterns from the lines of FILE (repeatable)
    #[arg(long, value_name = "FILE")]
    pub exclude_from: Vec<PathBuf>,

    /// Do not go into other file systems that are mounted below a PATH
    #[arg(long)]
    pub one_file_system: bool,

    /// Store only what changed since STATE was last updated, each file whole, and update it
    #[arg(long, value_name = "STATE")]
    pub snapshot: Option<PathBuf>,

    /// Do not compress
    #[arg(long, conflicts_with = "compress")]
    pub no_compress: bool,

    /// Compress files together: smaller, but whoever writes one can learn of the others from the size
    #[arg(long)]
    pub solid: bool,

    /// Name each entry that is stored
    #[arg(short, long)]
    pub verbose: bool,

    /// Print the result as JSON; the archive must not go to standard output
    #[arg(long)]
    pub json: bool,

    #[command(flatten)]
    pub container: ContainerArgs,

    /// Write to FILE; none, or -, is standard output
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    pub output: Option<PathBuf>,

    /// Write to standard output
    #[arg(short = 'c', long, conflicts_with = "output", help_heading = "Output")]
    pub stdout: bool,

    /// Replace the output if it exists
    #[arg(short, long, help_heading = "Output")]
    pub force: bool,

    /// Do not wait for stable storage
    #[arg(long, help_heading = "Output")]
    pub no_sync: bool,
}
