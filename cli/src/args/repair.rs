use std::path::PathBuf;

use sivcrypt_format::MAX_PARITY;

use super::groups::InputArgs;

const EXAMPLES: &str = "\
Examples:
  sivcrypt repair photos.tar.siv
  sivcrypt repair --check --recursive backups --json
  sivcrypt repair photos.tar.siv --from /mnt/spare/photos.tar.siv
  sivcrypt repair --parity=10 photos.tar.siv

It needs no key. A file is replaced only if all of it can be mended, and standard input goes to
standard output. Repair data shows accidents, not tampering: that takes `sivcrypt verify`.";

/// The percent that a bare --parity means.
pub const DEFAULT_PARITY: &str = "5";

pub fn percent() -> impl clap::builder::TypedValueParser<Value = u8> {
    use clap::builder::{StringValueParser, TypedValueParser};
    StringValueParser::new().try_map(|text| {
        let number = text.strip_suffix('%').unwrap_or(&text).parse().ok();
        number
            .filter(|&percent| percent <= MAX_PARITY)
            .ok_or(format!("give a whole number from 0 to {MAX_PARITY}"))
    })
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct RepairArgs {
    #[command(flatten)]
    pub inputs: InputArgs,

    /// Only read, and exit 4 unless every block is good
    #[arg(long, conflicts_with_all = ["parity", "output", "stdout", "force", "no_sync"])]
    pub check: bool,

    /// Add or change the repair data, 5% if no number is given; 0 removes it
    #[arg(long, value_name = "PERCENT", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = DEFAULT_PARITY, value_parser = percent())]
    pub parity: Option<u8>,

    /// Take good blocks from another copy of the file too (repeatable)
    #[arg(long, value_name = "COPY", conflicts_with = "recursive")]
    pub from: Vec<PathBuf>,

    /// Print one line of JSON for each input
    #[arg(long)]
    pub json: bool,

    /// Write to FILE, and leave the input as it is; - is standard output
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["stdout", "recursive"])]
    pub output: Option<PathBuf>,

    /// Write to standard output
    #[arg(short = 'c', long, conflicts_with = "recursive")]
    pub stdout: bool,

    /// Replace an output that exists
    #[arg(short, long)]
    pub force: bool,

    /// Do not wait for stable storage
    #[arg(long)]
    pub no_sync: bool,
}
