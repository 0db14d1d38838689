use std::path::PathBuf;
use std::time::Duration;

use super::duration;
use super::groups::KeyArgs;

const EXAMPLES: &str = "\
Examples:
  sivcrypt history /mnt/backups
  sivcrypt history /srv/uploads/* --max-age 36h

It reads headers and lengths, and needs no key. With --signer it checks signatures, and with a
credential it shows the marks. The status is 4 if a newest night cannot be restored or a series is
forked, and 6 if the newest is late or has a mark.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct HistoryArgs {
    /// Folders of archives, each taken by itself; files count as one more
    #[arg(value_name = "DIR", required = true)]
    pub folders: Vec<PathBuf>,

    /// Give 6 if a series' newest night arrived longer ago than TIME, such as 36h
    #[arg(long, value_name = "TIME", value_parser = duration::age)]
    pub max_age: Option<Duration>,

    /// Print one line of JSON for each series
    #[arg(long)]
    pub json: bool,

    #[command(flatten)]
    pub keys: KeyArgs,
}
