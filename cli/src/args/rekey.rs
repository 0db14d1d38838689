use std::path::PathBuf;

use super::groups::{KeyArgs, NewLockArgs, WriterArgs};

const EXAMPLES: &str = "\
Examples:
  sivcrypt rekey notes.txt.siv -p --new-passphrase
  sivcrypt rekey --recursive backups -k backup.key --add --new-recipients-file operator.pub
  sivcrypt rekey --recursive backups -i retired.id --remove

A run that was interrupted can be repeated.

Replacing slots also encrypts the payload again, under a new file key. With --add, --remove or
--keep-payload, or if it is signed, a file keeps that key, which its old header still gives away.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct RekeyArgs {
    /// Files to change in place; none, or -, is standard input, which goes to standard output
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,

    /// Take the .siv files in folders too
    #[arg(long)]
    pub recursive: bool,

    /// Keep the present slots, instead of replacing them all
    #[arg(long)]
    pub add: bool,

    /// Drop only the slots that the given credentials open, but never the last
    #[arg(long)]
    pub remove: bool,

    /// Write only a new header; an old credential with the old header then still opens the file
    #[arg(long)]
    pub keep_payload: bool,

    /// Print one line of JSON for each input; the data must not go to standard output
    #[arg(long)]
    pub json: bool,

    /// Do not wait for stable storage
    #[arg(long)]
    pub no_sync: bool,

    #[command(flatten)]
    pub keys: KeyArgs,

    #[command(flatten)]
    pub locks: NewLockArgs,

    #[command(flatten)]
    pub writer: WriterArgs,
}
