use serde::Serialize;
use sivcrypt_archive::{Change, Entry, Kind};
use sivcrypt_ops::{Failure, Keys, Session, Status, escape_bytes, utc};

use crate::args::list::ListArgs;
use crate::options::Options;
use crate::plan::inputs::Plan;
use crate::plan::job::Job;
use crate::plan::stdout;
use crate::{report, stdio, ui};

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

#[derive(Serialize)]
struct ChangeLine {
    change: &'static str,
    #[serde(flatten)]
    entry: Option<EntryLine>,
    /// All that is known of what was deleted.
    #[serde(rename = "path", skip_serializing_if = "Option::is_none")]
    deleted: Option<String>,
}

pub fn run(args: ListArgs, session: &Session) -> Result<Status, Failure> {
    let (plan, mut status) = (Plan::of_archives(args.night.archives)?, Status::Done);
    let keys = Keys::read(Options::beside(&plan).keys(args.keys)?, session)?;
    stdout::check_report(keys.session(), plan.ids(), &[])?;
    let archives = plan.jobs.iter().map(Job::container).collect::<Result<_, _>>()?;
    let mut report = |failure| status = status.max(ui::report(&failure));
    let listing = keys.list(archives, (args.night.at.as_ref(), args.changes), &mut report)?;

    let line = |entry: &Entry| match (args.json, args.long) {
        (true, _) => report::json_line(&EntryLine::from(entry)),
        (_, true) => long_line(entry),
        _ => name(entry) + "\n",
    };
    let change_line =
        |(change, entry): (Change, Entry)| match (args.json, change == Change::Deleted) {
            (true, is_gone) => {
                let (entry, deleted) =
                    ((!is_gone).then(|| EntryLine::from(&entry)), is_gone.then(|| name(&entry)));
                report::json_line(&ChangeLine { change: change.name(), entry, deleted })
            }
            (_, true) => format!("{} {}\n", change.name(), name(&entry)),
            _ => format!("{:<7} {}", change.name(), line(&entry)),
        };
    match args.changes {
        true => print(listing.changes().map(change_line)),
        false => print(listing.entries().map(|entry| line(&entry))),
    }
    .map(|()| status)
}

fn print(lines: impl Iterator<Item = String>) -> Result<(), Failure> {
    let mut text = String::new();
    for line in lines {
        text += &line;
        if text.len() >= 1 << 16 {
            stdio::print(std::mem::take(&mut text))?;
        }
    }
    stdio::print(text)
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
    let time = utc(mtime);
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
