use sivcrypt_format::Offset;

use super::groups::{InputArgs, KeyArgs, OutputArgs};
use super::size;

const EXAMPLES: &str = "\
Examples:
  sivcrypt decrypt -k backup.key notes.txt.siv
  sivcrypt decrypt -i operator.id <photos.tar.siv | tar xf -
  sivcrypt decrypt -k backup.key --offset -1M -c server.log.siv
  sivcrypt decrypt -k backup.key --salvage damaged.siv -o rescued

FILE.siv becomes FILE, and is never removed. A pipe gets each segment as soon as it is verified,
so only the exit status says that the whole was.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct DecryptArgs {
    #[command(flatten)]
    pub inputs: InputArgs,

    /// Print one line of JSON for each input; the data must not go to standard output
    #[arg(long)]
    pub json: bool,

    #[command(flatten)]
    pub part: PartArgs,

    /// Print a log, and then each new record, as `tail -f` does
    #[arg(long, conflicts_with_all = ["recursive", "length", "salvage", "output", "output_dir", "json"])]
    pub follow: bool,

    #[command(flatten)]
    pub keys: KeyArgs,

    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(clap::Args)]
pub struct PartArgs {
    /// Start at this byte of the plaintext; a negative one counts from the end
    #[arg(long, value_name = "N", allow_hyphen_values = true, value_parser = size::parse_offset)]
    pub offset: Option<Offset>,

    /// Stop after this many bytes
    #[arg(long, value_name = "N", value_parser = size::parse)]
    pub length: Option<u64>,

    /// Keep every segment that verifies, write zeros for the others, and list what was lost
    #[arg(long)]
    pub salvage: bool,
}
