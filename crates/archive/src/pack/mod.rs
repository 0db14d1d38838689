//! Writing an archive.

mod changes;
mod filter;
mod store;
mod walk;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sivcrypt_format::Writer;

use self::changes::Changes;
use self::filter::Filter;
use self::store::{Outcome, Store};
use self::walk::{Found, Walk};
use crate::entry::{Kind, Link};
use crate::error::{Error, Notice, Problem};
use crate::index::{self, Role};
use crate::name::{self, Order};
use crate::pattern::Pattern;
use crate::snapshot::{STALE, Snapshot, Stamp};
use crate::system::facts::{Facts, FileId};
use crate::tar;

/// What goes into an archive.
#[derive(Clone, Debug)]
#[must_use]
pub struct Packer {
    paths: Vec<PathBuf>,
    filter: Filter,
    keeps_snapshot: bool,
    earlier: Option<Snapshot>,
}

/// What packing did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Packed {
    /// The archive's place in its chain; 0 is a full archive.
    pub sequence: u64,
    /// The entries stored.
    pub entries: u64,
    /// The sum of their sizes.
    pub bytes: u64,
    /// The names that are gone since the last snapshot.
    pub deleted: u64,
    /// The state for the next increment, if [`Packer::snapshot`] asked for it.
    pub snapshot: Option<Snapshot>,
}

impl Packer {
    /// Takes files and folders, which must exist. Symbolic links are stored, not followed.
    pub fn new(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Result<Self, Error> {
        let paths: Vec<PathBuf> = paths.into_iter().map(Into::into).collect();
        for path in &paths {
            path.symlink_metadata().map_err(|error| Error::io("open", path, error))?;
        }
        Ok(Self { paths, filter: Filter::default(), keeps_snapshot: false, earlier: None })
    }

    /// Leaves out each name that matches a shell pattern, and all below it. The pattern may match
    /// just the name's last components, unless it starts with `/` or `./`.
    pub fn exclude(mut self, pattern: impl AsRef<OsStr>) -> Self {
        self.filter.patterns.push(Pattern::new(pattern.as_ref()));
        self
    }

    /// Leaves out one file, such as the output or a seed. It need not exist yet.
    pub fn leave_out(mut self, path: impl AsRef<Path>) -> Self {
        self.filter.spared.add_path(path.as_ref());
        self
    }

    /// Leaves out a file that is open, under any name.
    pub fn leave_out_open(mut self, file: &File) -> Self {
        self.filter.spared.add_file(file);
        self
    }

    /// Stores a folder on which another file system is mounted, but not what it holds.
    pub fn one_file_system(mut self, one_file_system: bool) -> Self {
        self.filter.one_file_system = one_file_system;
        self
    }

    /// Stores only what changed since `earlier`, or all if there is none, and makes the next state.
    /// A file that changed is stored whole.
    pub fn snapshot(self, earlier: Option<Snapshot>) -> Self {
        Self { keeps_snapshot: true, earlier, ..self }
    }

    /// Writes the archive, and finishes the writer, whose encryptor must have
    /// [frames](sivcrypt_format::EncryptorBuilder::compress).
    ///
    /// A file that changes, vanishes or cannot be read goes to `notify`, and is no error.
    pub fn pack<W: Write>(
        &self,
        writer: Writer<W>,
        mut notify: impl FnMut(Notice),
    ) -> Result<Packed, Error> {
        let link = self.earlier.as_ref().map_or_else(Link::default, |earlier| earlier.next);
        let mut run = Run {
            store: Store::new(writer),
            index: index::Builder::new(),
            changes: Changes::new(self.earlier.as_ref()),
            keeps_snapshot: self.keeps_snapshot,
            order: Order::default(),
            first_names: BTreeMap::new(),
            packed: Packed { sequence: link.sequence, ..Packed::default() },
            notify: &mut notify,
        };
        run.store.output.write_all(&tar::write::opening(&link)).map_err(output_error)?;
        let mut walk = Walk::new(&self.paths, &self.filter);
        while let Some(found) = walk.next()? {
            run.take(found)?;
        }
        run.changes.pass(None, &mut run.index)?;

        let Run { store: Store { output: mut writer, .. }, index, changes, packed, .. } = run;
        writer.write_all(&tar::write::CLOSING).map_err(output_error)?;
        let salt = format!("{} {:?}", blake3::hash(&changes.next.bytes), SystemTime::now());
        let (index, id) = index.finish(&link, salt.as_bytes());
        writer.finish_with_index(&index).map_err(Error::Output)?;
        let snapshot = self.keeps_snapshot.then(|| changes.next.finish(link.sequence, id));
        Ok(Packed { deleted: changes.deleted, snapshot, ..packed })
    }
}

fn output_error(error: io::Error) -> Error {
    Error::Output(error.downcast().unwrap_or_else(|it| sivcrypt_format::Error::Write(it.into())))
}

struct Run<'a, W> {
    store: Store<W>,
    index: index::Builder,
    changes: Changes<'a>,
    keeps_snapshot: bool,
    order: Order,
    /// For each file with several names: the first of them, and its stamp.
    first_names: BTreeMap<FileId, (Vec<u8>, Stamp)>,
    packed: Packed,
    notify: &'a mut dyn FnMut(Notice),
}

impl<W: Write> Run<'_, W> {
    fn take(&mut self, mut found: Found) -> Result<(), Error> {
        let (facts, kind) = match std::mem::replace(&mut found.facts, Ok(Facts::default())) {
            Ok(facts @ Facts { kind: Some(kind), .. }) => (facts, kind),
            Ok(_) => {
                self.report(&found, Problem::Socket);
                return Ok(());
            }
            Err(error) => {
                let earlier = self.changes.pass(Some(found.key()), &mut self.index)?;
                self.give_up(&found, earlier, error);
                return Ok(());
            }
        };
        let admitted = self.order.admit(&found.name, kind == Kind::Folder);
        admitted.map_err(|_| Error::Clash(name::to_path(&found.name)))?;
        let earlier = self.changes.pass(Some(found.key()), &mut self.index)?;

        let has_other_names = kind != Kind::Folder && facts.links > 1;
        let first = self.first_names.get(&facts.id).filter(|_| has_other_names).cloned();
        let mut stamp = match &first {
            _ if !self.keeps_snapshot => STALE,
            Some((_, STALE)) => STALE,
            Some((name, stamp)) => changes::hash(stamp, name::key(name)),
            None => changes::stamp(&facts),
        };
        if stamp == STALE || earlier != Some(stamp) {
            if self.keeps_snapshot && kind == Kind::File && !changes::settle(&facts) {
                stamp = STALE;
            }
            let outcome = match &first {
                Some((name, _)) => self.store.hard_link(&found, &facts, name),
                None => self.store.member(&found, &facts, kind),
            };
            let (entry, problem) = match outcome.map_err(output_error)? {
                Outcome::Stored(entry, problem) => (entry, problem),
                Outcome::Partial(entry, problem) => {
                    self.index.note(found.key(), Role::Partial)?;
                    (entry, Some(problem))
                }
                Outcome::Failed(error) => {
                    self.give_up(&found, earlier, error);
                    return Ok(());
                }
            };
            self.index.add(&entry)?;
            self.packed.entries += 1;
            self.packed.bytes = self.packed.bytes.saturating_add(entry.size);
            if let Some(problem) = problem {
                stamp = STALE;
                self.report(&found, problem);
            }
        }

        if let Some(Err(error)) = found.opened.take() {
            stamp = STALE;
            self.changes.keep_below(found.key());
            self.report(&found, unreadable(error));
        }
        if self.keeps_snapshot {
            self.changes.next.add(found.key(), &stamp);
        }
        if has_other_names && first.is_none() {
            self.first_names.insert(facts.id, (found.name, stamp));
        }
        Ok(())
    }

    /// What the chain holds of a name that cannot be read stays, and it is tried again.
    fn give_up(&mut self, found: &Found, earlier: Option<Stamp>, error: io::Error) {
        if earlier.is_some() {
            self.changes.next.add(found.key(), &STALE);
        }
        self.changes.keep_below(found.key());
        self.report(found, unreadable(error));
    }

    fn report(&mut self, found: &Found, problem: Problem) {
        (self.notify)(Notice::Entry(name::to_path(&found.name), problem));
    }
}

fn unreadable(error: io::Error) -> Problem {
    match error.kind() {
        io::ErrorKind::NotFound => Problem::Vanished,
        _ => Problem::Unreadable(error),
    }
}
