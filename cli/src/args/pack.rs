use std::ffi::OsString;
use std::path::PathBuf;

use super::container::ContainerArgs;

const EXAMPLES: &str = "\
Examples:
  sivcrypt pack -k backup.key photos notes.txt -o home.siv
  sivcrypt pack -k backup.key /etc /srv --exclude '*.tmp' --snapshot state --output-dir /mnt/backups
  sivcrypt pack -R op.pub --seed-file seed /srv --snapshot state --to-command -- rclone rcat remote:cam7/{}
  sivcrypt decrypt -k backup.key -c home.siv | tar xf -

The plaintext of a full archive is a pax archive, which any tar restores. If a file changes, vanishes
or cannot be read, it is named, the archive is still written, and the status is 6.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct PackArgs {
    /// Files and folders to store; symbolic links are not followed
    #[arg(value_name = "PATH", required_unless_present = "trailing")]
    pub paths: Vec<PathBuf>,

    /// With --to-command, a program and its arguments; otherwise more paths
    #[arg(last = true, value_name = "ARG")]
    pub trailing: Vec<OsString>,

    /// Take each relative PATH from DIR, which is no part of its name
    #[arg(short = 'C', long, value_name = "DIR")]
    pub directory: Option<PathBuf>,

    /// Leave out names that match PATTERN, or end in a match, and all below them (repeatable)
    #[arg(long, value_name = "PATTERN")]
    pub exclude: Vec<OsString>,

    /// Take patterns for --exclude from the lines of FILE (repeatable)
    #[arg(long, value_name = "FILE")]
    pub exclude_from: Vec<PathBuf>,

    /// Do not go into other file systems that are mounted below a PATH
    #[arg(long)]
    pub one_file_system: bool,

    /// Do not compress, and make no patches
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

    /// Store only what changed since the last archive that STATE knows to be stored
    #[arg(long, value_name = "STATE")]
    pub snapshot: Option<PathBuf>,

    /// Store everything, as after a lost upload; the series goes on
    #[arg(long, requires = "snapshot")]
    pub full: bool,

    /// Read every file, whatever its times say
    #[arg(long, requires = "snapshot")]
    pub recheck: bool,

    /// Store a changed file whole, so that tar can restore it, and keep no hashes in STATE
    #[arg(long, requires = "snapshot")]
    pub whole_files: bool,

    /// Go on with the chain under new locks, after it was rekeyed
    #[arg(long, requires = "snapshot", conflicts_with = "full")]
    pub same_chain: bool,

    #[command(flatten)]
    pub container: ContainerArgs,

    /// Write to FILE; none, or -, is standard output
    #[arg(short, long, value_name = "FILE", group = "to")]
    pub output: Option<PathBuf>,

    /// Write to standard output
    #[arg(short = 'c', long, group = "to")]
    pub stdout: bool,

    /// Write into DIR, under a name of its own; if DIR lacks the chain, write a full archive
    #[arg(long, value_name = "DIR", group = "to", requires = "snapshot")]
    pub output_dir: Option<PathBuf>,

    /// Like --output-dir, for a folder that an uploader empties
    #[arg(long, value_name = "DIR", group = "to", requires = "snapshot")]
    pub outbox: Option<PathBuf>,

    /// Give the archive to the program after --, in whose arguments {} is its name; it counts if that exits 0
    #[arg(long, group = "to", requires_all = ["snapshot", "trailing", "paths"])]
    pub to_command: bool,

    /// Replace the output if it exists
    #[arg(short, long)]
    pub force: bool,

    /// Do not wait for stable storage
    #[arg(long)]
    pub no_sync: bool,
}
