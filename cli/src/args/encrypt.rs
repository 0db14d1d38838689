use std::ffi::OsString;
use std::time::Duration;

use super::container::ContainerArgs;
use super::duration;
use super::groups::{InputArgs, OutputArgs};

const EXAMPLES: &str = "\
Examples:
  sivcrypt encrypt -k backup.key notes.txt
  sivcrypt encrypt -p -a notes.txt -o notes.asc
  sivcrypt encrypt -k backup.key -o photos.tar.siv --from-command -- tar cf - photos
  sivcrypt encrypt -R operator.pub --seed-file device.seed --recursive logs --output-dir outbox
  journalctl -f | sivcrypt encrypt --log -k backup.key -o journal.siv

FILE becomes FILE.siv, and is never removed. Any mix of keys, recipients and one passphrase can
lock a file, and each of them opens it.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct EncryptArgs {
    #[command(flatten)]
    pub inputs: InputArgs,

    /// Print one line of JSON for each input; the data must not go to standard output
    #[arg(long)]
    pub json: bool,

    /// With --from-command, a program and its arguments; otherwise more inputs
    #[arg(last = true, value_name = "ARG")]
    pub trailing: Vec<OsString>,

    /// Encrypt what the program after -- prints, and complete the output only if it exits 0
    #[arg(long, conflicts_with_all = ["paths", "recursive", "deterministic"], requires = "trailing")]
    pub from_command: bool,

    /// With --from-command, take exit status N for success too (repeatable); GNU tar exits 1 if a file grew
    #[arg(long, value_name = "N", requires = "from_command", conflicts_with_all = ["paths", "recursive", "deterministic"])]
    pub accept_status: Vec<u8>,

    /// Give equal files for equal inputs; takes keys only, and reads each file twice, or a pipe of up to 64 MiB
    #[arg(long, conflicts_with_all = ["seed_file", "compress", "pad"])]
    pub deterministic: bool,

    /// Add to a log, which can be read after a power cut and appended to again
    #[arg(long, conflicts_with_all = [
        "recursive", "from_command", "deterministic", "compress", "pad", "armor", "parity",
        "passphrase", "force", "skip_existing", "update", "output_dir", "json",
    ])]
    pub log: bool,

    /// With --log, write and sync what has arrived within TIME; 0 is after each read
    #[arg(long, value_name = "TIME", default_value = "1s", requires = "log", value_parser = duration::parse)]
    pub flush_every: Duration,

    #[command(flatten)]
    pub container: ContainerArgs,

    #[command(flatten)]
    pub output: OutputArgs,
}
