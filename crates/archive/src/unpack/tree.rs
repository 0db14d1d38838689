//! Turning members into files.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};

use sivcrypt_fs::shutdown::Cleanup;
use sivcrypt_fs::{Access, FileInfo, FileKind, Folder, Node, TreeSync};

use super::ledger::{Ledger, Ticket};
use super::metadata::Restorer;
use super::options::{Unpacked, Unpacker};
use super::selection::stripped;
use super::site::{Refusal, Site};
use super::stages::Stages;
use crate::entry::{Entry, Kind, Member};
use crate::error::{Error, Notice, Problem};
use crate::name;
use crate::tar::read::TarReader;

/// A folder whose metadata is set last: a mode may forbid filling it, and filling changes its time.
pub(super) struct Waiting {
    pub ticket: Ticket,
    pub depth: u16,
    pub is_staged: bool,
}

/// The fields are dropped in their order, so all is closed before the stages are removed.
pub(super) struct Tree<'a> {
    pub options: &'a Unpacker,
    pub site: Site<'a>,
    pub ledger: Ledger,
    pub cleanup: Option<Cleanup>,
    pub restorer: Restorer,
    pub waiting: Vec<Waiting>,
    /// Digests of the archive's keys that were not restored.
    refused: BTreeSet<[u8; 16]>,
    /// A file on each file system that is not synced as a whole, by its name in the archive.
    pub witnesses: BTreeMap<u64, Vec<u8>>,
    pub unpacked: Unpacked,
    pub notify: &'a mut dyn FnMut(Notice),
}

/// Why a file's data did not arrive.
enum Mishap {
    Archive(Error),
    File(io::Error),
}

impl<'a> Tree<'a> {
    pub fn new(
        options: &'a Unpacker,
        destination: &std::path::Path,
        is_trusted: bool,
        notify: &'a mut dyn FnMut(Notice),
    ) -> Result<Self, Error> {
        let restorer = Restorer::new(!options.numeric_owner, is_trusted);
        let (stages, cleanup) = Stages::new(destination, !options.skips_sync)?;
        let (site, (waiting, refused, witnesses, unpacked)) =
            (Site::new(stages, options.replaces, &options.protected), Default::default());
        Ok(Self {
            options,
            site,
            ledger: Ledger::new(destination),
            cleanup: Some(cleanup),
            restorer,
            waiting,
            refused,
            witnesses,
            unpacked,
            notify,
        })
    }

    pub fn report(&mut self, name: &[u8], problem: Problem) {
        (self.notify)(Notice::Entry(name::to_path(name), problem));
    }

    /// Where an entry goes, unless it is stripped away, or it or a folder above it was refused.
    fn key_for<'n>(&self, name: &'n [u8]) -> Option<&'n [u8]> {
        stripped(name, self.options.strips).filter(|_| !lies_in(&self.refused, name::key(name)))
    }

    fn refuse(&mut self, name: &[u8], problem: Problem) {
        self.refused.insert(name::digest(name::key(name)));
        self.report(name, problem);
    }

    pub fn has_refused(&self) -> bool {
        !self.refused.is_empty()
    }

    /// A name or a type that the file system does not take costs only its entry.
    fn settle<T>(&mut self, name: &[u8], result: Result<T, Refusal>) -> Result<Option<T>, Error> {
        let error = match result {
            Ok(value) => return Ok(Some(value)),
            Err(Refusal::Run(error)) => return Err(error),
            Err(Refusal::Entry(error)) if sivcrypt_fs::is_shortage(&error) => {
                return Err(self.failure("create", name, error));
            }
            Err(Refusal::Entry(error)) if error.kind() == ErrorKind::AlreadyExists => {
                io::Error::new(ErrorKind::AlreadyExists, "another entry has that name here")
            }
            Err(Refusal::Entry(error)) => error,
        };
        self.refuse(name, Problem::NotRestored(error));
        Ok(None)
    }

    pub fn failure(&self, action: &'static str, name: &[u8], error: io::Error) -> Error {
        Error::io(
            action,
            self.site.stages.path_of(stripped(name, self.options.strips).unwrap_or_default()),
            error,
        )
    }

    fn count(&mut self, entry: &Entry) {
        self.unpacked.entries += 1;
        self.unpacked.bytes = self.unpacked.bytes.saturating_add(entry.size);
        if self.options.is_verbose {
            (self.notify)(Notice::Done(entry.path()));
        }
    }

    /// Makes a folder unless it is there, and says whether it is staged.
    pub fn make_folder(&mut self, entry: &Entry) -> Result<Option<bool>, Error> {
        let Some(key) = self.key_for(&entry.name) else { return Ok(None) };
        let result = self.site.folder(key, entry.is_above);
        self.settle(&entry.name, result)
    }

    /// Keeps a folder that may never be needed.
    pub fn hold(&mut self, member: &Member) -> Result<Ticket, Error> {
        self.ledger.put(member).map_err(|error| self.failure("write", b".", error))
    }

    pub fn held(&mut self, ticket: Ticket) -> Result<Member, Error> {
        self.ledger.get(ticket).map_err(|error| self.failure("read", b".", error))
    }

    pub fn folder(&mut self, member: &Member) -> Result<(), Error> {
        let entry = &member.entry;
        let Some(is_staged) = self.make_folder(entry)? else { return Ok(()) };
        if is_staged || self.options.replaces && !entry.is_above || entry.key().is_empty() {
            let depth = name::components(entry.key()).count() as u16;
            self.waiting
                .try_reserve(1)
                .map_err(|error| self.failure("create", &entry.name, error.into()))?;
            let ticket = self.hold(member)?;
            self.waiting.push(Waiting { ticket, depth, is_staged });
        }
        self.count(entry);
        Ok(())
    }

    /// Restores what is neither a folder nor a hard link.
    pub fn member(&mut self, member: &Member, tar: &mut TarReader) -> Result<(), Error> {
        let entry = &member.entry;
        let Some(key) = self.key_for(&entry.name) else { return Ok(()) };
        if entry.kind.is_device() && self.restorer.is_root && !self.restorer.is_trusted {
            self.refuse(&entry.name, Problem::Untrusted("the device is"));
            return Ok(());
        }
        let made = self
            .site
            .place(key)
            .and_then(|(folder, leaf)| Ok((self.create(&folder, leaf, entry)?, folder, leaf)));
        let Some((file, folder, leaf)) = self.settle(&entry.name, made)? else { return Ok(()) };
        let Some(file) = file else {
            self.restore(Node::Named(&folder, leaf), member, false);
            self.count(entry);
            return Ok(());
        };
        match fill(&file, entry.size, tar) {
            Ok(()) => self.close(file, member),
            Err(mishap) => self.abandon(file, entry, mishap),
        }
    }

    /// Makes a file of holes, for its data to come in any order. Says whether it is there.
    pub fn reserve(&mut self, entry: &Entry) -> Result<bool, Error> {
        let Some(key) = self.key_for(&entry.name) else { return Ok(false) };
        let made = self
            .site
            .place(key)
            .and_then(|(folder, leaf)| Ok(folder.create_file(leaf, Access::Private)?));
        let Some(file) = self.settle(&entry.name, made)? else { return Ok(false) };
        match file.set_len(entry.size) {
            Ok(()) => Ok(true),
            Err(error) => self.abandon(file, entry, Mishap::File(error)).map(|()| false),
        }
    }

    /// Does something to a file that this run has made.
    pub fn with_staged<T>(
        &mut self,
        (action, name): (&'static str, &[u8]),
        work: impl FnOnce(&Folder, &OsStr) -> io::Result<T>,
    ) -> Result<T, Error> {
        let staged = self.site.staged(stripped(name, self.options.strips).unwrap_or_default());
        staged.and_then(|(folder, leaf)| Ok(work(&folder, leaf)?)).map_err(
            |refusal| match refusal {
                Refusal::Entry(error) => self.failure(action, name, error),
                Refusal::Run(error) => error,
            },
        )
    }

    /// A file that is too large for its disk costs only itself.
    fn abandon(&mut self, file: File, entry: &Entry, mishap: Mishap) -> Result<(), Error> {
        let is_too_large = |error: &io::Error| match error.kind() {
            ErrorKind::FileTooLarge | ErrorKind::InvalidInput => true,
            ErrorKind::StorageFull => {
                sivcrypt_fs::capacity(&file).is_some_and(|room| (1..entry.size).contains(&room))
            }
            _ => false,
        };
        let result = match mishap {
            Mishap::File(error) if is_too_large(&error) => Ok(error),
            Mishap::File(error) => Err(self.failure("write", &entry.name, error)),
            Mishap::Archive(error) => Err(error),
        };
        drop(file);
        self.with_staged(("remove", &entry.name), Folder::remove)?;
        result.map(|error| self.refuse(&entry.name, Problem::NotRestored(error)))
    }

    /// Gives a regular file open.
    fn create(&self, folder: &Folder, leaf: &OsStr, entry: &Entry) -> io::Result<Option<File>> {
        let kind = match entry.kind {
            Kind::File => return folder.create_file(leaf, Access::Private).map(Some),
            Kind::Symlink => return folder.create_link(leaf, &entry.target).map(|()| None),
            Kind::Fifo => FileKind::Fifo,
            _ if !self.restorer.is_root => {
                return Err(io::Error::new(
                    ErrorKind::PermissionDenied,
                    "only root restores devices",
                ));
            }
            Kind::BlockDevice => FileKind::BlockDevice,
            _ => FileKind::CharacterDevice,
        };
        folder.create_special(leaf, kind, entry.device).map(|()| None)
    }

    pub fn close(&mut self, file: File, member: &Member) -> Result<(), Error> {
        self.restore(Node::Open(&file), member, false);
        if self.site.stages.syncs_each {
            TreeSync::alone(&file)
                .map_err(|error| self.site.stages.sync_error(member.entry.key(), error))?;
            if let Some(info) = FileInfo::of(&file).ok().filter(|it| it.mode & 0o400 != 0) {
                self.witnesses.entry(info.id.device).or_insert_with(|| member.entry.name.clone());
            }
        }
        sivcrypt_fs::close(file)
            .map_err(|error| self.failure("write", &member.entry.name, error))?;
        self.count(&member.entry);
        Ok(())
    }

    /// Gives a further name to something that this run made. A target that was passed over or
    /// refused is not looked for, since that could find its twin in another case.
    pub fn hard_link(&mut self, entry: &Entry, is_target_selected: bool) -> Result<(), Error> {
        let Some(key) = self.key_for(&entry.name) else { return Ok(()) };
        let target = self.key_for(&entry.target).filter(|_| is_target_selected);
        let source = target.and_then(|target| self.site.staged(target).ok());
        let linked = match source.filter(|(folder, leaf)| folder.info(leaf).is_ok()) {
            Some((source, from)) => {
                self.site.place(key).and_then(|(folder, to)| Ok(source.link(from, &folder, to)?))
            }
            None => Err(io::Error::other(format!(
                "it is a hard link, and {:?} is not restored",
                entry.target_path()
            ))
            .into()),
        };
        self.settle(&entry.name, linked)?.into_iter().for_each(|()| self.count(entry));
        Ok(())
    }

    pub fn restore(&mut self, node: Node, member: &Member, may_have_acls: bool) {
        for problem in self.restorer.restore(node, member, may_have_acls) {
            self.report(&member.entry.name, problem);
        }
    }
}

/// Whether a key, or a folder above it, is among some digests.
pub(super) fn lies_in(digests: &BTreeSet<[u8; 16]>, key: &[u8]) -> bool {
    let (mut hasher, mut separator) = (blake3::Hasher::new(), &b""[..]);
    !digests.is_empty()
        && name::components(key).any(|leaf| {
            let hash =
                hasher.update(std::mem::replace(&mut separator, b"/")).update(leaf).finalize();
            digests.contains(&hash.as_bytes()[..16])
        })
}

fn fill(mut file: &File, size: u64, tar: &mut TarReader) -> Result<(), Mishap> {
    let mut position = 0;
    while let Some((offset, bytes)) = tar.data().map_err(Mishap::Archive)? {
        let moved =
            if position == offset { Ok(offset) } else { file.seek(SeekFrom::Start(offset)) };
        moved.and_then(|_| file.write_all(bytes)).map_err(Mishap::File)?;
        position = offset + bytes.len() as u64;
    }
    if position < size { file.set_len(size).map_err(Mishap::File) } else { Ok(()) }
}
