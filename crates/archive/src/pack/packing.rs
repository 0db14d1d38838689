//! One run: from the names that the walk finds to members, the index and the next state.

use std::collections::BTreeMap;
use std::io::{self, Write};

use sivcrypt_format::{Place, Writer};
use sivcrypt_fs::{FileId, FileInfo, FileKind};

use super::changes::{self, Changes};
use super::options::{Continuation, Packed, Packer};
use super::roots::Root;
use super::store::{Store, Stored};
use super::walk::{Contents, Found, Seen};
use crate::entry::{Kind, Link};
use crate::error::{Error, Mark, Notice, Problem};
use crate::index::{self, Role};
use crate::name::{self, Order};
use crate::rows::{Row, STALE, Stamp};
use crate::snapshot::{Base, Snapshot};
use crate::tar;

/// The first name of a file that has several.
struct FirstName {
    name: Vec<u8>,
    stamp: Stamp,
    /// A link means what its target was when the link was stored, so it is then stored too.
    is_stored: bool,
    /// Its numbers alone may be another file's by now.
    info: FileInfo,
}

/// What a root has given.
#[derive(Default)]
struct Yield {
    /// Anything but itself, if it is a folder.
    has_content: bool,
    had_content: bool,
    is_seen: bool,
    /// The first thing that was missed at or below it. It has been reported.
    failure: Option<Problem>,
}

pub(super) struct Packing<'a, 's, W> {
    packer: &'a Packer,
    roots: &'a [Root],
    yields: Vec<Yield>,
    link: Link,
    store: Store<W>,
    index: index::Builder,
    /// These two are there for an archive of a series.
    changes: Option<Changes<'s>>,
    series: Option<(&'s Snapshot, &'s [u8; 32])>,
    has_patches: bool,
    /// A mount point with nothing mounted, below which nothing is stored.
    unmounted: Option<Vec<u8>>,
    order: Order,
    first_names: BTreeMap<FileId, FirstName>,
    packed: Packed,
    notify: &'a mut dyn FnMut(Notice),
}

impl<'a, 's, W: Write> Packing<'a, 's, W> {
    pub fn start(
        packer: &'a Packer,
        roots: &'a [Root],
        (mut writer, continuation): (Writer<W>, Option<Continuation<'s>>),
        notify: &'a mut dyn FnMut(Notice),
    ) -> Result<Self, Error> {
        let series = continuation.as_ref().map(|it| (it.snapshot, it.secret));
        let link = series.map_or_else(Link::default, |(snapshot, _)| snapshot.link());
        let place = continuation.as_ref().map(|it| {
            let may_patch = !link.is_full() && !packer.whole_files && it.snapshot.tables_len > 0;
            Place { has_patches: may_patch, ..it.place }
        });
        place.into_iter().try_for_each(|place| writer.set_place(place)).map_err(Error::Output)?;
        if !packer.is_solid {
            writer.keep_parts_apart().map_err(Error::Output)?;
        }
        writer.write_all(&tar::write::opening(&link)).map_err(Error::writing)?;
        let given = roots.iter().take_while(|root| !root.is_above);
        Ok(Self {
            packer,
            roots,
            yields: given.map(|_| Yield::default()).collect(),
            link,
            store: Store::new(writer),
            index: index::Builder::new(),
            changes: continuation.map(|it| Changes::new(packer, it)),
            series,
            has_patches: false,
            unmounted: None,
            order: Order::default(),
            first_names: BTreeMap::new(),
            packed: Packed { sequence: link.sequence, place, ..Packed::default() },
            notify,
        })
    }

    /// Whether it has just waited for the disk, in a run that reads every file.
    pub fn has_waited(&mut self) -> bool {
        std::mem::take(&mut self.store.content.has_waited) && self.link.is_full()
    }

    pub fn take(&mut self, Found { name, roots, seen }: Found) -> Result<(), Error> {
        let (key, kind) =
            (name::key(&name), seen.as_ref().map(|seen| Kind::of(seen.info.kind)).ok());
        roots.iter().for_each(|&root| self.yields[root].is_seen = true);
        if self.unmounted.as_ref().is_some_and(|it| name::is_below(key, it)) {
            roots.iter().for_each(|&root| self.yields[root].failure = Some(Problem::Unmounted));
            return Ok(());
        } else if kind == Some(None) {
            return self.report(&name, Problem::Socket);
        }
        let is_folder = kind == Some(Some(Kind::Folder));
        let admitted = kind.map_or(Ok(()), |_| self.order.admit(&name, is_folder));
        admitted.map_err(|_| Error::Clash(name::to_path(&name)))?;
        let is_root = |root: &usize| self.roots[*root].key() == key;
        let is_root_link = kind == Some(Some(Kind::Symlink)) && roots.iter().all(is_root);
        let is_link_to_folder =
            is_root_link && roots.iter().all(|&it| self.roots[it].is_link_to_folder());

        let mut row = Row { key: key.into(), is_root: roots.iter().any(is_root), ..Row::default() };
        let (mut earlier, mut had_content) = (None, false);
        if let Some(changes) = &mut self.changes {
            (earlier, had_content) =
                (changes.pass(Some(key), &mut self.index)?, changes.has_below(key));
            row.is_mount_point = seen.as_ref().is_ok_and(Seen::is_mount_point);
            if let Some(earlier) = &earlier {
                let was_mounted = earlier.is_mount_point && (had_content || earlier.is_unmounted);
                row.is_unmounted = was_mounted && is_folder && !row.is_mount_point;
                if earlier.is_root && had_content && roots.is_empty() {
                    changes.emptied.push(key.into());
                }
            }
        }
        let was_known = earlier.is_some();
        let in_chain = earlier.filter(|_| !self.link.is_full());
        let (stored, missed) = match seen {
            _ if row.is_unmounted => (None, Some(Problem::Unmounted)),
            // A folder that has become a link must not take its past with it.
            Ok(_) if is_root_link && had_content => (None, Some(Problem::LinkToFolder)),
            Ok(seen) => match (
                self.entry(&name, &seen, roots.is_empty(), in_chain.as_ref())?,
                seen.contents,
            ) {
                (Err(error), _) => (None, Some(unreadable(error))),
                (Ok((_, stored)), Contents::Unreadable(error)) => {
                    (Some((STALE, stored)), Some(unreadable(error)))
                }
                (Ok(done), Contents::Elsewhere) if seen.folder.holds_as_subvolume(&seen.info) => {
                    (Some(done), Some(Problem::Subvolume))
                }
                (Ok(done), _) => (Some(done), is_link_to_folder.then_some(Problem::LinkToFolder)),
            },
            Err(error) => (None, Some(unreadable(error))),
        };
        for &root in &roots {
            let (gained, is_itself) = (&mut self.yields[root], self.roots[root].key() == key);
            gained.had_content |= is_itself && had_content;
            match &missed {
                None => gained.has_content |= !is_folder || !is_itself,
                Some(problem) => drop(gained.failure.get_or_insert_with(|| copy_of(problem))),
            }
        }
        if let Some(changes) = &mut self.changes {
            remember(changes, row, in_chain, stored);
            missed.iter().for_each(|_| changes.keep_below(key));
        }
        match missed {
            Some(Problem::Unmounted) => {
                self.unmounted = Some(key.into());
                self.report(&name, Problem::Unmounted)
            }
            // The night is right not to have it.
            Some(Problem::Vanished) if !was_known => {
                (self.notify)(Notice::Entry(name::to_path(&name), Problem::Vanished));
                Ok(())
            }
            missed => missed.map_or(Ok(()), |problem| self.report(&name, problem)),
        }
    }

    /// Stores an entry unless its stamp shows that the chain has it. The inner error is the entry's.
    fn entry(
        &mut self,
        name: &[u8],
        seen: &Seen,
        is_above: bool,
        earlier: Option<&Row>,
    ) -> Result<io::Result<(Stamp, Option<Stored>)>, Error> {
        let info = &seen.info;
        let has_other_names = info.kind != FileKind::Folder && info.links > 1;
        let first = self.first_names.get(&info.id);
        let first = first.filter(|first| has_other_names && first.info.is_same_as(info));
        let (mut stamp, is_proof) = match (&mut self.changes, first) {
            (None, _) | (_, Some(FirstName { stamp: STALE, .. })) => (STALE, false),
            (_, Some(first)) => {
                (changes::hash(&first.stamp, name::key(&first.name)), !first.is_stored)
            }
            (Some(changes), None) if is_above => (changes::hash(&changes.stamp(seen).0, b""), true),
            (Some(changes), None) => changes.stamp(seen),
        };
        let (is_first, mut stored) = (has_other_names && first.is_none(), None);
        if !is_proof || earlier.is_none_or(|row| row.stamp != stamp) {
            if !self.packer.is_solid {
                self.store.output.end_part().map_err(Error::Output)?;
            }
            let outcome = match first {
                Some(first) => self.store.hard_link(name, info, &first.name),
                None => self.store.member(
                    name,
                    seen,
                    is_above,
                    self.changes.as_mut().map(|it| (it, earlier)),
                ),
            };
            let stored = match outcome.map_err(Error::writing)? {
                Ok(it) => stored.insert(it),
                Err(error) => return Ok(Err(error)),
            };
            if stored.is_unsettled || stored.problem.is_some() {
                stamp = STALE;
            }
            self.record(name, stored, earlier.is_none())?;
        }
        if is_first {
            let is_stored = stored.as_ref().is_some_and(|it| it.entry.is_some());
            self.first_names
                .insert(info.id, FirstName { name: name.into(), stamp, is_stored, info: *info });
        }
        Ok(Ok((stamp, stored)))
    }

    fn record(&mut self, name: &[u8], stored: &mut Stored, is_new: bool) -> Result<(), Error> {
        if let Some(entry) = &mut stored.entry {
            entry.is_new = is_new && !self.link.is_full();
            if stored.is_partial {
                self.index.note(name::key(name), Role::Partial)?;
            }
            self.index.add(entry)?;
            self.has_patches |= entry.patch.is_some();
            self.packed.entries += 1;
            self.packed.bytes = self.packed.bytes.saturating_add(entry.size);
            if self.packer.is_verbose {
                (self.notify)(Notice::Done(entry.path()));
            }
        }
        stored.problem.take().map_or(Ok(()), |problem| self.report(name, problem))
    }

    /// Refuses a run in which no root gave anything, and names those that patterns left empty.
    fn judge_roots(&mut self, has_excluded: &[bool]) -> Result<(), Error> {
        let (mut any_is_good, mut failures, mut excluded) = (false, Vec::new(), Vec::new());
        for ((gained, root), &has_excluded) in
            std::mem::take(&mut self.yields).into_iter().zip(self.roots).zip(has_excluded)
        {
            if let (
                Yield { had_content: true, has_content: false, failure: None, .. },
                Some(changes),
            ) = (&gained, &mut self.changes)
            {
                changes.emptied.push(root.key().into());
            }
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

    pub fn finish(mut self, has_excluded: &[bool]) -> Result<(Packed, io::Result<()>), Error> {
        self.judge_roots(has_excluded)?;
        if let Some(changes) = &mut self.changes {
            changes.pass(None, &mut self.index)?;
            self.packed.deleted = changes.deleted;
            for key in std::mem::take(&mut changes.emptied) {
                self.report(name::of_key(&key), Problem::Emptied)?;
            }
        }
        let Self { store: Store { output: mut writer, .. }, index, link, mut packed, .. } = self;
        if let Some(place) = &mut packed.place {
            place.has_patches = self.has_patches;
            writer.set_place(*place).map_err(Error::Output)?;
        }
        writer.end_part().map_err(Error::Output)?;
        writer.write_all(&tar::write::CLOSING).map_err(Error::writing)?;
        let salt = self.series.map_or_else(
            || blake3::hash(format!("{:?}", sivcrypt_format::now()).as_bytes()).into(),
            |it| *it.1,
        );
        let (index, id) = index.finish(&link, |bytes| blake3::keyed_hash(&salt, bytes).into());
        writer.finish_with_index(&index).map_err(Error::Output)?;

        let (Some(changes), Some((snapshot, _)), Some(place)) =
            (self.changes, self.series, packed.place)
        else {
            return Ok((packed, Ok(())));
        };
        let first = snapshot.base.map_or(place.number, |base| base.first);
        let base = Base { label: place.label, first, sequence: link.sequence, id };
        Ok((packed, changes.tables.finish((snapshot, base), &changes.rows.bytes)))
    }

    /// An archive of a series keeps a mark of it too.
    fn report(&mut self, name: &[u8], problem: Problem) -> Result<(), Error> {
        let mark = match problem {
            Problem::Socket => None,
            Problem::Changed => Some(Mark::Changed),
            Problem::Emptied => Some(Mark::Emptied),
            _ => Some(Mark::Unreadable),
        };
        (self.notify)(Notice::Entry(name::to_path(name), problem));
        let mark = mark.filter(|_| self.changes.is_some() && name::check(name).is_ok());
        Ok(mark.map_or(Ok(()), |mark| self.index.mark(name::key(name), mark))?)
    }
}

/// Adds a name's row to the next state. What the chain holds of a name that cannot be read stays,
/// and it is tried again.
fn remember(
    changes: &mut Changes,
    mut row: Row,
    in_chain: Option<Row>,
    done: Option<(Stamp, Option<Stored>)>,
) {
    let is_known = in_chain.is_some() || row.is_unmounted;
    let Row { table, is_partial, is_mount_point, .. } = in_chain.unwrap_or_default();
    row.is_mount_point |= row.is_unmounted || is_mount_point && done.is_none();
    match done {
        None if !is_known => {}
        None => changes.carry(Row { table, is_partial, ..row }),
        Some((stamp, None)) => changes.carry(Row { stamp, table, is_partial, ..row }),
        // The chain goes on giving the version before.
        Some((_, Some(Stored { is_partial: true, .. }))) => {
            changes.carry(Row { table, is_partial: true, ..row })
        }
        Some((stamp, Some(stored))) => changes.rows.add(&Row { stamp, table: stored.table, ..row }),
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
        Problem::Unmounted => Problem::Unmounted,
        Problem::Unreadable(error) => {
            Problem::Unreadable(io::Error::new(error.kind(), error.to_string()))
        }
        _ => Problem::Vanished,
    }
}
