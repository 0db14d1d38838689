//! The private folders in which a run builds: one in each folder of the destination that gets new
//! entries, its *host*. So a rename never crosses file systems, and a new tree takes a single one.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sivcrypt_fs::shutdown::{self, Cleanup};
use sivcrypt_fs::{Access, Descent, FileId, FileKind, Folder, Node, TreeSync, Walk};

use super::metadata::remove_acls;
use crate::error::Error;
use crate::name;

/// A commit must not run out of memory half way.
const MOVED_AT_ONCE: usize = if cfg!(windows) { usize::MAX } else { 2048 };

#[derive(Clone)]
struct Host {
    key: Box<[u8]>,
    /// What it had, if that kept its owner from writing in it.
    mode: Option<u32>,
}

/// What the clean-up needs.
struct Shared {
    destination: Arc<Folder>,
    /// The name of each stage.
    leaf: OsString,
    hosts: Mutex<Vec<Host>>,
    is_committed: AtomicBool,
}

pub(super) struct Stages {
    path: PathBuf,
    shared: Arc<Shared>,
    known: BTreeSet<[u8; 16]>,
    /// Where case is ignored, several keys can lead to one host.
    host_ids: BTreeSet<FileId>,
    /// There is none if nothing is to be synced.
    sync: Option<TreeSync>,
    /// Whether a host's file system cannot be synced as a whole.
    pub syncs_each: bool,
    /// The folders that were made for the destination, itself included.
    pub new_folders: usize,
}

impl Stages {
    /// The clean-up removes the stages, after a commit, a failure or a signal.
    pub fn new(path: &Path, syncs: bool) -> Result<(Self, Cleanup), Error> {
        let new_folders =
            path.ancestors().take_while(|it| !Path::new(".").join(it).exists()).count();
        let destination = std::fs::create_dir_all(path).and_then(|()| Folder::open(path));
        let destination = Arc::new(destination.map_err(|error| Error::io("open", path, error))?);
        let (hosts, is_committed, known, host_ids) = Default::default();
        let shared =
            Arc::new(Shared { destination, leaf: shutdown::temporary_name(), hosts, is_committed });
        let (own, new_path) = (shared.clone(), (new_folders > 0).then(|| path.to_owned()));
        let cleanup = Cleanup::new(move || {
            own.remove_all();
            let _ = new_path
                .filter(|_| !own.is_committed.load(Ordering::SeqCst))
                .map(std::fs::remove_dir);
        });
        let sync = syncs.then(TreeSync::default);
        Ok((
            Self {
                path: path.into(),
                shared,
                known,
                host_ids,
                sync,
                syncs_each: false,
                new_folders,
            },
            cleanup,
        ))
    }

    pub fn descent(&self) -> Descent {
        Descent::new(self.shared.destination.clone())
    }

    pub fn leaf(&self) -> &OsString {
        &self.shared.leaf
    }

    pub fn path_of(&self, key: &[u8]) -> PathBuf {
        if key.is_empty() { self.path.clone() } else { self.path.join(name::to_path(key)) }
    }

    /// Makes the stage in `host`, unless that is there.
    pub fn make(&mut self, key: &[u8], host: &Folder) -> io::Result<()> {
        if self.known.contains(&name::digest(key)) {
            return Ok(());
        }
        self.prepare_sync(host)?;
        let (info, mut record, leaf) =
            (host.info(".".as_ref())?, Host { key: key.into(), mode: None }, &self.shared.leaf);
        let is_known = !self.host_ids.insert(info.id);
        let mut hosts = self.shared.hosts();
        hosts.try_reserve(1)?;
        let mut made = host.create_subfolder(leaf, Access::Private);
        if made.as_ref().is_err_and(|it| it.kind() == ErrorKind::PermissionDenied)
            && info.mode & 0o200 == 0
            && set_mode(host, info.mode | 0o200).is_ok()
        {
            (record.mode, made) = (Some(info.mode), host.create_subfolder(leaf, Access::Private));
            if made.is_err() {
                set_mode(host, info.mode)?;
            }
        }
        match made {
            Err(error) if is_known && error.kind() == ErrorKind::AlreadyExists => {}
            made => hosts.push(made.map(|()| record)?),
        }
        drop(hosts);
        remove_acls(Node::Open(&host.subfolder(leaf)?.open_itself()?))?;
        self.known.insert(name::digest(key));
        Ok(())
    }

    pub fn has_any(&self) -> bool {
        !self.known.is_empty()
    }

    /// Fails if the destination takes nothing at all.
    pub fn check_writable(&mut self) -> Result<(), Error> {
        let destination = self.shared.destination.clone();
        self.make(b"", &destination).map_err(|error| Error::io("write in it", &self.path, error))
    }

    /// For a folder in which, or about which, something is going to change.
    pub fn prepare_sync(&mut self, folder: &Folder) -> io::Result<()> {
        self.syncs_each |= !self.sync.as_mut().map_or(Ok(true), |sync| sync.covers(folder))?;
        Ok(())
    }

    /// Puts what the stages hold on stable storage. Files that need it were synced as they ended.
    pub fn sync_staged(&self) -> Result<(), Error> {
        self.sync_hosts(|host| {
            let mut walk = Walk::starting_in(host.clone());
            TreeSync::alone(&walk.enter(self.leaf())?.open_itself()?)?;
            while let Some(leaf) = walk.next_name() {
                if walk.folder()?.info(&leaf)?.kind == FileKind::Folder {
                    TreeSync::alone(&walk.enter(&leaf)?.open_itself()?)?;
                }
            }
            Ok(())
        })
    }

    /// Puts the new names on stable storage.
    pub fn sync_named(&self) -> Result<(), Error> {
        let sync = |folder: &Folder| match folder.open_itself() {
            // A drop box can be written, but not opened.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(()),
            opened => TreeSync::alone(&opened?),
        };
        for parent in
            self.path.ancestors().skip(1).take(self.new_folders).filter(|_| self.sync.is_some())
        {
            sync(&Folder::at(parent)).map_err(|error| self.sync_error(b"", error))?;
        }
        self.sync_hosts(|host| sync(host))
    }

    fn sync_hosts(&self, sync: impl Fn(&Arc<Folder>) -> io::Result<()>) -> Result<(), Error> {
        let mut descent = self.descent();
        for Host { key, .. } in self.shared.each_host().filter(|_| self.syncs_each) {
            go_to(&mut descent, &key)
                .and_then(|host| sync(&host))
                .map_err(|error| self.sync_error(&key, error))?;
        }
        self.sync
            .as_ref()
            .map_or(Ok(()), TreeSync::finish)
            .map_err(|error| self.sync_error(b"", error))
    }

    pub fn sync_error(&self, key: &[u8], error: io::Error) -> Error {
        Error::File(self.path_of(key), sivcrypt_fs::Error::Sync(error))
    }

    /// Moves everything to its name, and gives the keys that would not go.
    pub fn move_all(&self, replaces: bool) -> Vec<(Vec<u8>, io::Error)> {
        let (mut descent, mut failures) = (self.descent(), Vec::new());
        self.shared.is_committed.store(true, Ordering::SeqCst);
        for Host { key, .. } in self.shared.each_host() {
            let mut empty = || {
                let host = go_to(&mut descent, &key)?;
                let (stage, mut stuck) = (host.subfolder(self.leaf())?, BTreeSet::new());
                loop {
                    let left = stage
                        .listing()?
                        .filter(|leaf| !leaf.as_ref().is_ok_and(|it| stuck.contains(it)));
                    let mut leaves = left.take(MOVED_AT_ONCE).collect::<io::Result<Vec<_>>>()?;
                    if leaves.is_empty() {
                        return Ok(());
                    }
                    // Windows gives a long name a short one such as `LONGNA~1`, unless that is taken.
                    leaves.sort_unstable_by_key(|leaf| !leaf.as_encoded_bytes().contains(&b'~'));
                    for leaf in leaves {
                        if let Err(error) = move_out(&stage, &host, &leaf, replaces) {
                            failures.push((name::join(&key, &leaf), error));
                            stuck.insert(leaf);
                        }
                    }
                }
            };
            let failure = empty().err();
            failures.extend(failure.map(|error| (key.into(), error)));
        }
        failures
    }
}

pub(super) fn go_to(descent: &mut Descent, key: &[u8]) -> io::Result<Arc<Folder>> {
    descent.go_to(&name::components(key).map(name::for_system).collect::<io::Result<Vec<_>>>()?)
}

pub(super) fn absent_as_none<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

fn set_mode(folder: &Folder, mode: u32) -> io::Result<()> {
    Node::Open(&folder.open_itself()?).set_mode(mode)
}

fn move_out(stage: &Folder, host: &Folder, leaf: &OsString, replaces: bool) -> io::Result<()> {
    match absent_as_none(host.info(leaf))? {
        Some(_) if !replaces => return Err(ErrorKind::AlreadyExists.into()),
        Some(existing) if existing.kind == FileKind::Folder => host.remove_folder(leaf)?,
        Some(_) if stage.info(leaf)?.kind == FileKind::Folder => host.remove(leaf)?,
        _ => {}
    }
    stage.rename(leaf, host, leaf)
}

impl Shared {
    fn hosts(&self) -> MutexGuard<'_, Vec<Host>> {
        self.hosts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn each_host(&self) -> impl Iterator<Item = Host> {
        (0..).map_while(|number| self.hosts().get(number).cloned())
    }

    fn remove_all(&self) {
        let mut descent = Descent::new(self.destination.clone());
        for Host { key, mode } in self.each_host() {
            let Ok(host) = go_to(&mut descent, &key) else { continue };
            // After a signal, the other thread may still make one entry.
            let remove =
                || host.remove_folder(&self.leaf).or_else(|_| host.remove_tree(&self.leaf));
            let _ = remove().or_else(|_| remove());
            let _ = mode.map(|mode| set_mode(&host, mode));
        }
    }
}
