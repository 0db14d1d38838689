use serde::Serialize;
use sivcrypt_archive::{Entry, Kind, Listing};

use crate::args::list::ListArgs;
use crate::credentials::files::CredentialFiles;
use crate::credentials::keys::Keys;
use crate::failure::{Failure, Status};
use crate::settings::Settings;
use crate::ui::escape::escape_bytes;
use crate::{archives, output, report, stdio};

#[derive(Serialize)]
struct Report {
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

pub fn run(args: ListArgs, settings: &Settings) -> Result<Status, Failure> {
    let plan = archives::plan(args.archives)?;
    let mut files = CredentialFiles::new(plan.reads_stdin());
    let keys = Keys::read(args.keys, &mut files, settings)?;
    output::check_report(output::protected(files.paths, &plan.jobs))?;
    let unlocked = archives::unlock(&plan.jobs, &keys, false)?;
    let mut listing =
        Listing::read(unlocked).map_err(|error| archives::explain(error, &plan.jobs))?;
    listing.notices.drain(..).for_each(|notice| drop(archives::report(notice, &plan.jobs)));

    let mut text = String::new();
    for entry in listing.entries() {
        text += &match (args.json, args.long) {
            (true, _) => report::json_line(&Report::from(&entry)),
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

/// The letter that tar shows, and the word in JSON.
fn words_for(kind: Kind) -> (char, &'static str) {
    match kind {
        Kind::File => ('-', "file"),
        Kind::Folder => ('d', "directory"),
        Kind::Symlink => ('l', "symlink"),
        Kind::HardLink => ('h', "hardlink"),
        Kind::Fifo => ('p', "fifo"),
        Kind::CharacterDevice => ('c', "character-device"),
        Kind::BlockDevice => ('b', "block-device"),
        _ => ('?', "unknown"),
    }
}

impl From<&Entry> for Report {
    fn from(entry: &Entry) -> Self {
        let text = |bytes: &[u8]| (!bytes.is_empty()).then(|| escape_bytes(bytes));
        let is_device = matches!(entry.kind, Kind::CharacterDevice | Kind::BlockDevice);
        Self {
            path: escape_bytes(&entry.name),
            kind: words_for(entry.kind).1,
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
    let Report { user, group, uid, gid, size, device, target, mtime, .. } = entry.into();
    let owner = format!("{}/{}", user.unwrap_or(uid.to_string()), group.unwrap_or(gid.to_string()));
    let size = device.map_or(size.to_string(), |(major, minor)| format!("{major},{minor}"));
    let time = time::UtcDateTime::from_unix_timestamp(mtime).map_or(mtime.to_string(), |time| {
        format!("{} {:02}:{:02}:{:02}", time.date(), time.hour(), time.minute(), time.second())
    });
    let arrow = if entry.kind == Kind::HardLink { "link to" } else { "->" };
    let target = target.map(|target| format!(" {arrow} {target}")).unwrap_or_default();
    let (letter, mode) = (words_for(entry.kind).0, permissions(entry.mode));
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
