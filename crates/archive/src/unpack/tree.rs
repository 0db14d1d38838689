//! Turning members into files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};

use super::stage::{Refusal, Stage};
use crate::entry::{Entry, Kind, Member};
use crate::error::{Error, Notice, Problem};
use crate::name;
use crate::system::facts::Handle;
use crate::system::{self, Owners};
use crate::tar::read::TarReader;

pub(super) type Notify<'a> = &'a mut (dyn FnMut(Notice) + Send);

/// What unpacking did.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Unpacked {
    /// The entries restored.
    pub entries: u64,
    /// The sum of their sizes.
    pub bytes: u64,
}

/// A file that is being written.
struct Open {
    file: File,
    member: Member,
    position: u64,
}

pub(super) struct Tree<'a> {
    /// Before the stage, so that it is closed before that is removed.
    open: Option<Open>,
    stage: Stage,
    owners: Owners,
    replaces: bool,
    syncs: bool,
    /// Their metadata is set last: a mode may forbid filling one, and filling changes its time.
    folders: BTreeMap<Vec<u8>, Member>,
    /// The keys of the entries that were not restored.
    refused: BTreeSet<Vec<u8>>,
    unpacked: Unpacked,
    pub notify: Notify<'a>,
}

impl<'a> Tree<'a> {
    pub fn new(
        stage: Stage,
        owners: Owners,
        replaces: bool,
        syncs: bool,
        notify: Notify<'a>,
    ) -> Self {
        let (folders, refused, unpacked) = Default::default();
        Self { open: None, stage, owners, replaces, syncs, folders, refused, unpacked, notify }
    }

    pub fn report(&mut self, name: &[u8], problem: Problem) {
        (self.notify)(Notice::Entry(name::to_path(name), problem));
    }

    /// A name or a type that the file system does not take costs only its entry.
    fn settle<T>(&mut self, name: &[u8], result: Result<T, Refusal>) -> Result<Option<T>, Error> {
        use ErrorKind::*;
        let error = match result {
            Ok(value) => return Ok(Some(value)),
            Err(Refusal::Run(error)) => return Err(error),
            Err(Refusal::Entry(error)) => error,
        };
        let error = match error.kind() {
            StorageFull | QuotaExceeded | ReadOnlyFilesystem | OutOfMemory => {
                return Err(Error::io("create", self.stage.path_of(name::key(name)), error));
            }
            AlreadyExists => io::Error::new(AlreadyExists, "another entry has that name here"),
            _ => error,
        };
        self.refused.insert(name::key(name).to_vec());
        self.report(name, Problem::NotRestored(error));
        Ok(None)
    }

    /// A folder that was there keeps its metadata, unless replacing is allowed.
    pub fn folder(&mut self, member: Member) -> Result<(), Error> {
        let key = member.entry.key();
        let result = self.stage.folder(key);
        if let Some(is_staged) = self.settle(&member.entry.name, result)? {
            self.unpacked.entries += 1;
            if is_staged || self.replaces || key.is_empty() && self.stage.is_new {
                self.folders.insert(key.to_vec(), member);
            }
        }
        Ok(())
    }

    /// Adds what the index lacks to a folder that was made from it.
    pub fn complete_folder(&mut self, member: Member) {
        if let Some(known) = self.folders.get_mut(member.entry.key()) {
            known.attributes = member.attributes;
        }
    }

    /// Starts a member that is no folder and no hard link.
    /// Restores what is neither a folder nor a hard link.
    pub fn member(&mut self, member: Member, tar: &mut TarReader) -> Result<(), Error> {
        self.begin(member)?;
        tar.data(|offset, bytes| self.data(offset, bytes))?;
        self.end()
    }

    fn begin(&mut self, member: Member) -> Result<(), Error> {
        let entry = &member.entry;
        let place = self.stage.place(entry.key());
        if entry.kind == Kind::File {
            let file = place.and_then(|(at, leaf)| Ok(system::create_private_file(&at, leaf)?));
            let file = self.settle(&entry.name, file)?;
            self.open = file.map(|file| Open { file, member, position: 0 });
            return Ok(());
        }
        let made = place.and_then(|(folder, leaf)| {
            system::create_special(&folder, leaf, entry, &self.owners)?;
            Ok((folder, leaf))
        });
        if let Some((folder, leaf)) = self.settle(&entry.name, made)? {
            self.restore(Handle::Named(&folder, leaf), &member);
            self.unpacked.entries += 1;
        }
        Ok(())
    }

    fn data(&mut self, offset: u64, bytes: &[u8]) -> Result<(), Error> {
        let Some(Open { file, member, position }) = &mut self.open else { return Ok(()) };
        let moved =
            if *position == offset { Ok(offset) } else { file.seek(SeekFrom::Start(offset)) };
        *position = offset + bytes.len() as u64;
        let written = moved.and_then(|_| file.write_all(bytes));
        written.map_err(|error| Error::io("write", self.stage.path_of(member.entry.key()), error))
    }

    fn end(&mut self) -> Result<(), Error> {
        let Some(Open { file, member, position }) = self.open.take() else { return Ok(()) };
        let size = member.entry.size;
        let mut result = if position < size { file.set_len(size) } else { Ok(()) };
        self.restore(Handle::Open(&file), &member);
        if self.syncs && !system::SYNCS_AT_ONCE {
            result = result.and_then(|()| file.sync_all());
        }
        self.unpacked.entries += 1;
        self.unpacked.bytes = self.unpacked.bytes.saturating_add(size);
        let closed = result.and_then(|()| sivcrypt_fs::close(file));
        closed.map_err(|error| Error::io("write", self.stage.path_of(member.entry.key()), error))
    }

    /// Removes a file whose data broke off.
    pub fn abandon(&mut self) -> Result<(), Error> {
        let Some(Open { member, .. }) = self.open.take() else { return Ok(()) };
        let key = member.entry.key();
        match self.stage.staged(key).and_then(|(folder, leaf)| Ok(folder.remove_file(leaf)?)) {
            Ok(()) => Ok(()),
            Err(Refusal::Entry(error)) => Err(Error::io("remove", self.stage.path_of(key), error)),
            Err(Refusal::Run(error)) => Err(error),
        }
    }

    /// Gives a further name to something that this run made. A target that was passed over or
    /// refused is not looked for, since that could find its twin in another case.
    pub fn hard_link(&mut self, entry: &Entry, is_target_selected: bool) -> Result<(), Error> {
        let target = name::key(&entry.target);
        let may_be_there = is_target_selected && !self.refused.contains(target);
        let source = may_be_there.then(|| self.stage.staged(target).ok()).flatten();
        let linked = match source.filter(|(folder, leaf)| folder.symlink_metadata(leaf).is_ok()) {
            Some((source, source_leaf)) => self
                .stage
                .place(entry.key())
                .and_then(|(folder, leaf)| Ok(source.hard_link(source_leaf, &folder, leaf)?)),
            None => {
                let target = entry.target_path();
                Err(io::Error::other(format!("it is a hard link, and {target:?} is not restored"))
                    .into())
            }
        };
        self.unpacked.entries += u64::from(self.settle(&entry.name, linked)?.is_some());
        Ok(())
    }

    fn restore(&mut self, handle: Handle, member: &Member) {
        system::restore(handle, member, &self.owners, &mut |part, error| {
            (self.notify)(Notice::Entry(member.entry.path(), Problem::Metadata(part, error)));
        });
    }

    /// The first sync keeps a power cut from leaving an empty file in the place of a good one.
    pub fn commit(mut self) -> Result<Unpacked, Error> {
        if self.syncs {
            self.stage.sync()?;
        }
        self.stage.commit()?;
        for (key, member) in std::mem::take(&mut self.folders).into_iter().rev() {
            let place = self.stage.named(&key);
            if let Some((folder, leaf)) = self.settle(&member.entry.name, place)? {
                self.restore(Handle::Named(&folder, leaf), &member);
            }
        }
        if self.syncs {
            self.stage.sync()?;
        }
        Ok(self.unpacked)
    }
}
