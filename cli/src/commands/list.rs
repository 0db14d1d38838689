use serde::Serialize;
use sivcrypt_archive::{Entry, Kind};
use sivcrypt_ops::{Failure, Keys, Session, Status, escape_bytes};

use crate::args::list::ListArgs;
use crate::options::Options;
use crate::plan::inputs::Plan;
use crate::plan::job::Job;
use crate::plan::stdout;
use crate::{report, stdio};

#[derive(Serialize)]
struct EntryLine {
    path: String,
    #[serde(rename = "type")]
    kind: &'static str,
    size: u64,
    mode: u32,
    uid: u32,
    gid: u32,
    user: Option<String>,
    group: Option<String>,
    mtime: i64,
    mtime_nanoseconds: u32,
    target: Option<String>,
    device: Option<(u32, u32)>,
}

pub fn run(args: ListArgs, session: &Session) -> Result<Status, Failure> {
    let plan = Plan::of_archives(args.archives)?;
    let keys = Keys::read(Options::beside(&plan).keys(args.keys)?, session)?;
    stdout::check_report(keys.session(), plan.ids(), &[])?;
    let listing = keys.list(plan.jobs.iter().map(Job::container).collect::<Result<_, _>>()?)?;

    let mut text = String::new();
    for entry in listing.entries() {
        text += &match (args.json, args.long) {
            (true, _) => report::json_line(&EntryLine::from(&entry)),
            (_, true) => long_line(&entry),
            _ => name(&entry) + "\n",
        };
        if text.len() >= 1 << 16 {
            stdio::print(std::mem::take(&mut text))?;
        }
    }
    stdio::print(text).map(|()| Status::Done)
}

fn name(entry: &Entry) -> String {
    escape_bytes(&entry.name) + if entry.kind == Kind::Folder { "/" } else { "" }
}

/// As tar shows it.
fn letter_for(kind: Kind) -> char {
    match kind {
        Kind::File => '-',
        Kind::Folder => 'd',
        Kind::Symlink => 'l',
        Kind::HardLink => 'h',
        Kind::Fifo => 'p',
        Kind::CharacterDevice => 'c',
        Kind::BlockDevice => 'b',
        _ => '?',
    }
}

impl From<&Entry> for EntryLine {
    fn from(entry: &Entry) -> Self {
        let text = |bytes: &[u8]| (!bytes.is_empty()).then(|| escape_bytes(bytes));
        let is_device = matches!(entry.kind, Kind::CharacterDevice | Kind::BlockDevice);
        Self {
            path: escape_bytes(&entry.name),
            kind: entry.kind.name(),
            size: entry.size,
            mode: entry.mode,
            uid: entry.uid,
            gid: entry.gid,
            user: text(&entry.user),
            group: text(&entry.group),
            mtime: entry.modified.0,
            mtime_nanoseconds: entry.modified.1,
            target: text(&entry.target),
            device: is_device.then_some(entry.device),
        }
    }
}

fn long_line(entry: &Entry) -> String {
    let EntryLine { user, group, uid, gid, size, device, target, mtime, .. } = entry.into();
    let owner = format!("{}/{}", user.unwrap_or(uid.to_string()), group.unwrap_or(gid.to_string()));
    let size = device.map_or(size.to_string(), |(major, minor)| format!("{major},{minor}"));
    let time = time::UtcDateTime::from_unix_timestamp(mtime).map_or(mtime.to_string(), |time| {
        format!("{} {:02}:{:02}:{:02}", time.date(), time.hour(), time.minute(), time.second())
    });
    let arrow = if entry.kind == Kind::HardLink { "link to" } else { "->" };
    let target = target.map(|target| format!(" {arrow} {target}")).unwrap_or_default();
    let (letter, mode) = (letter_for(entry.kind), permissions(entry.mode));
    format!("{letter}{mode} {owner:<13} {size:>11} {time} {}{target}\n", name(entry))
}

fn permissions(mode: u32) -> String {
    let has = |bit: u32| usize::from(mode >> bit & 1 == 1);
    let triple = |(shift, special, letters): (u32, u32, &[u8; 4])| {
        [b"-r"[has(shift + 2)], b"-w"[has(shift + 1)], letters[2 * has(special) + has(shift)]]
    };
    let triples = [(6, 11, b"-xSs"), (3, 10, b"-xSs"), (0, 9, b"-xTt")].map(triple);
    triples.into_iter().flatten().map(char::from).collect()
}
