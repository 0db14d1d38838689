//! One run: from the names that the walk finds to members, the index and the next state.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::SystemTime;

use sivcrypt_format::Writer;
use sivcrypt_fs::{FileId, FileInfo};

use super::changes::{self, Changes};
use super::options::{Packed, Packer};
use super::roots::Root;
use super::store::{Outcome, Store};
use super::walk::{Contents, Found, Seen};
use crate::entry::{Kind, Link};
use crate::error::{Error, Notice, Problem};
use crate::index::{self, Role};
use crate::name::{self, Order};
use crate::snapshot::{STALE, Stamp};
use crate::tar;

/// The first name of a file that has several.
struct FirstName {
    name: Vec<u8>,
    stamp: Stamp,
    /// Its numbers alone may be another file's by now.
    info: FileInfo,
}

/// What a root has given.
#[derive(Default)]
struct Yield {
    /// Anything but itself, if it is a folder.
    has_content: bool,
    is_seen: bool,
    /// The first thing that was missed at or below it. It has been reported.
    failure: Option<Problem>,
}

pub(super) struct Packing<'a, W> {
    packer: &'a Packer,
    roots: &'a [Root],
    yields: Vec<Yield>,
    link: Link,
    store: Store<Writer<W>>,
    index: index::Builder,
    changes: Changes<'a>,
    order: Order,
    first_names: BTreeMap<FileId, FirstName>,
    packed: Packed,
    notify: &'a mut dyn FnMut(Notice),
}

fn output_error(error: io::Error) -> Error {
    Error::Output(error.downcast().unwrap_or_else(|it| sivcrypt_format::Error::Write(it.into())))
}

impl<'a, W: Write> Packing<'a, W> {
    pub fn start(
        packer: &'a Packer,
        roots: &'a [Root],
        mut writer: Writer<W>,
        notify: &'a mut dyn FnMut(Notice),
    ) -> Result<Self, Error> {
        let link = packer.earlier.as_ref().map_or_else(Link::default, |earlier| earlier.next);
        if !packer.is_solid {
            writer.keep_parts_apart().map_err(Error::Output)?;
        }
        writer.write_all(&tar::write::opening(&link)).map_err(output_error)?;
        Ok(Self {
            packer,
            roots,
            yields: roots
                .iter()
                .take_while(|root| !root.is_above)
                .map(|_| Yield::default())
                .collect(),
            link,
            store: Store::new(writer, packer.keeps_snapshot),
            index: index::Builder::new(),
            changes: Changes::new(packer.earlier.as_ref()),
            order: Order::default(),
            first_names: BTreeMap::new(),
            packed: Packed { sequence: link.sequence, ..Packed::default() },
            notify,
        })
    }

    pub fn take(&mut self, Found { name, roots, seen }: Found) -> Result<(), Error> {
        let (key, kind) =
            (name::key(&name), seen.as_ref().map(|seen| Kind::of(seen.info.kind)).ok());
        roots.iter().for_each(|&root| self.yields[root].is_seen = true);
        if kind == Some(None) {
            self.report(&name, Problem::Socket);
            return Ok(());
        }
        let admitted =
            kind.map_or(Ok(()), |kind| self.order.admit(&name, kind == Some(Kind::Folder)));
        admitted.map_err(|_| Error::Clash(name::to_path(&name)))?;
        let earlier = self.changes.pass(Some(key), &mut self.index)?;
        let is_root = |root: &usize| self.roots[*root].key() == key;
        let is_link_to_folder = kind == Some(Some(Kind::Symlink))
            && roots.iter().all(|it| is_root(it) && self.roots[*it].is_link_to_folder());

        let (stamp, missed) = match seen {
            // A folder that has become a link must not take its past with it.
            Ok(_) if is_link_to_folder && self.changes.has_below(key) => {
                (None, Some(Problem::LinkToFolder))
            }
            Ok(seen) => match (self.entry(&name, &seen, roots.is_empty(), earlier)?, seen.contents)
            {
                (Err(error), _) => (None, Some(unreadable(error))),
                (Ok(_), Contents::Unreadable(error)) => (Some(STALE), Some(unreadable(error))),
                (Ok(stamp), Contents::Elsewhere) if seen.folder.holds_as_subvolume(&seen.info) => {
                    (Some(stamp), Some(Problem::Subvolume))
                }
                (Ok(stamp), _) => (Some(stamp), is_link_to_folder.then_some(Problem::LinkToFolder)),
            },
            Err(error) => (None, Some(unreadable(error))),
        };
        // What the chain holds of a name that cannot be read stays, and it is tried again.
        if let Some(stamp) = stamp.or(earlier.map(|_| STALE)).filter(|_| self.packer.keeps_snapshot)
        {
            self.changes.next.add(key, &stamp);
        }
        for &root in &roots {
            let gained = &mut self.yields[root];
            match &missed {
                None => {
                    gained.has_content |=
                        kind != Some(Some(Kind::Folder)) || self.roots[root].key() != key
                }
                Some(problem) => drop(gained.failure.get_or_insert_with(|| copy_of(problem))),
            }
        }
        if let Some(problem) = missed {
            self.changes.keep_below(key);
            self.report(&name, problem);
        }
        Ok(())
    }

    /// Stores an entry unless the chain has it, and gives its stamp. The inner error is the entry's.
    fn entry(
        &mut self,
        name: &[u8],
        seen: &Seen,
        is_above: bool,
        earlier: Option<Stamp>,
    ) -> Result<io::Result<Stamp>, Error> {
        let info = &seen.info;
        let has_other_names = info.kind != sivcrypt_fs::FileKind::Folder && info.links > 1;
        let first = self
            .first_names
            .get(&info.id)
            .filter(|first| has_other_names && first.info.is_same_as(info));
        let mut stamp = match first {
            _ if !self.packer.keeps_snapshot => STALE,
            Some(FirstName { stamp: STALE, .. }) => STALE,
            Some(first) => changes::hash(&first.stamp, name::key(&first.name)),
            None if is_above => changes::hash(&changes::stamp(info), b""),
            None => changes::stamp(info),
        };
        let is_first = has_other_names && first.is_none();
        if stamp == STALE || earlier != Some(stamp) {
            self.store.output.end_part().map_err(Error::Output)?;
            let outcome = match first {
                Some(first) => self.store.hard_link(name, info, &first.name),
                None => self.store.member(name, seen, is_above),
            };
            let (entry, problem) = match outcome.map_err(output_error)? {
                Outcome::Stored(entry, problem) => (entry, problem),
                Outcome::Unsettled(entry) => {
                    stamp = STALE;
                    (entry, None)
                }
                Outcome::Partial(entry, problem) => {
                    self.index.note(name::key(name), Role::Partial)?;
                    (entry, Some(problem))
                }
                Outcome::Failed(error) => return Ok(Err(error)),
            };
            self.index.add(&entry)?;
            self.packed.entries += 1;
            self.packed.bytes = self.packed.bytes.saturating_add(entry.size);
            if self.packer.is_verbose {
                (self.notify)(Notice::Done(entry.path()));
            }
            if let Some(problem) = problem {
                stamp = STALE;
                self.report(name, problem);
            }
        }
        if is_first {
            self.first_names.insert(info.id, FirstName { name: name.into(), stamp, info: *info });
        }
        Ok(Ok(stamp))
    }

    /// Refuses a run in which no root gave anything, and names those that patterns left empty.
    fn judge_roots(&mut self, has_excluded: &[bool]) -> Result<(), Error> {
        let (mut any_is_good, mut failures, mut excluded) = (false, Vec::new(), Vec::new());
        for ((gained, root), &has_excluded) in
            std::mem::take(&mut self.yields).into_iter().zip(self.roots).zip(has_excluded)
        {
            match gained {
                Yield { has_content: true, .. } => any_is_good = true,
                Yield { failure: Some(problem), .. } => failures.push((root, problem)),
                _ if has_excluded => excluded.push(root),
                // An empty folder is what it is, and the output or a seed is no loss.
                Yield { is_seen, .. } => any_is_good |= is_seen,
            }
        }
        let all_excluded =
            excluded.iter().copied().chain(self.roots).map(|root| (root, Problem::Excluded));
        match failures.into_iter().chain(all_excluded).next().filter(|_| !any_is_good) {
            Some((root, problem)) => return Err(Error::NothingToPack(root.path.clone(), problem)),
            None => excluded.iter().for_each(|root| {
                (self.notify)(Notice::Entry(root.path.clone(), Problem::Excluded))
            }),
        }
        Ok(())
    }

    pub fn finish(mut self, has_excluded: &[bool]) -> Result<Packed, Error> {
        self.judge_roots(has_excluded)?;
        self.changes.pass(None, &mut self.index)?;
        let Self { store: Store { output: mut writer, .. }, index, changes, link, packed, .. } =
            self;
        writer.end_part().map_err(Error::Output)?;
        writer.write_all(&tar::write::CLOSING).map_err(output_error)?;
        let salt = format!("{} {:?}", blake3::hash(&changes.next.bytes), SystemTime::now());
        let (index, id) = index.finish(&link, salt.as_bytes());
        writer.finish_with_index(&index).map_err(Error::Output)?;
        let snapshot = self.packer.keeps_snapshot.then(|| changes.next.finish(link.sequence, id));
        Ok(Packed { deleted: changes.deleted, snapshot, ..packed })
    }

    fn report(&mut self, name: &[u8], problem: Problem) {
        (self.notify)(Notice::Entry(name::to_path(name), problem));
    }
}

fn unreadable(error: io::Error) -> Problem {
    match error.kind() {
        io::ErrorKind::NotFound => Problem::Vanished,
        _ => Problem::Unreadable(error),
    }
}

fn copy_of(problem: &Problem) -> Problem {
    match problem {
        Problem::LinkToFolder => Problem::LinkToFolder,
        Problem::Subvolume => Problem::Subvolume,
        Problem::Unreadable(error) => {
            Problem::Unreadable(io::Error::new(error.kind(), error.to_string()))
        }
        _ => Problem::Vanished,
    }
}
