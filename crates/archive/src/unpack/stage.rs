//! Building a tree out of sight, and then giving it its names.
//!
//! Each folder of the destination that gets new entries first gets a private *stage*, in which
//! they are made under their own names. So a rename never crosses file systems, and a new tree
//! takes a single one. Every step goes from a folder's handle by one component, and follows no link.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cap_fs_ext::DirExt;
use cap_std::ambient_authority;
use cap_std::fs::{Dir, Metadata};
use sivcrypt_fs::shutdown::{self, Cleanup};

use crate::error::Error;
use crate::spared::Spared;
use crate::system::facts::FileId;
use crate::{name, system};

/// Why an entry has no place.
pub(super) enum Refusal {
    /// The others may still have one.
    Entry(io::Error),
    Run(Error),
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Entry(error)
    }
}

/// A folder on the way to the last entry.
struct Level {
    key: Vec<u8>,
    folder: Arc<Dir>,
    is_staged: bool,
}

/// What is wanted of a name.
#[derive(Clone, Copy, PartialEq)]
enum Want {
    /// A folder that the archive has.
    Folder,
    /// A folder that the archive only has names below.
    Passage,
    /// A folder that must be there.
    Existing,
}

pub(super) struct Stage {
    path: PathBuf,
    replaces: bool,
    spared: Spared,
    levels: Vec<Level>,
    stages: Arc<Stages>,
    /// Where case is ignored, several keys can lead to one host.
    host_ids: BTreeSet<FileId>,
    /// Removes the stages after a failure or a signal. It comes after the handles into them.
    cleanup: Option<Cleanup>,
    /// Whether the destination itself is ours, to fill and to remove.
    pub is_new: bool,
}

/// The stages of a run.
struct Stages {
    /// The name of each.
    leaf: PathBuf,
    /// The folders that have one.
    hosts: Mutex<BTreeSet<Vec<u8>>>,
}

impl Stage {
    pub fn new(path: &Path, replaces: bool, spared: Spared) -> Result<Self, Error> {
        let is_new = !path.exists();
        let folder = std::fs::create_dir_all(path)
            .and_then(|()| Dir::open_ambient_dir(path, ambient_authority()))
            .map_err(|error| Error::io("open", path, error))?;
        let folder = Arc::new(folder);
        let stages =
            Arc::new(Stages { leaf: shutdown::temporary_name().into(), hosts: Mutex::default() });
        let (own, destination, new_path) =
            (stages.clone(), folder.clone(), is_new.then(|| path.to_owned()));
        let cleanup = Cleanup::new(move || {
            own.remove(&destination);
            drop(destination);
            let _ = new_path.map(std::fs::remove_dir);
        });
        Ok(Self {
            path: path.into(),
            replaces,
            spared,
            stages,
            host_ids: BTreeSet::new(),
            levels: vec![Level { key: Vec::new(), folder, is_staged: false }],
            cleanup: Some(cleanup),
            is_new,
        })
    }

    pub fn path_of(&self, key: &[u8]) -> PathBuf {
        if key.is_empty() { self.path.clone() } else { self.path.join(name::to_path(key)) }
    }

    /// Makes a folder unless it is there, and says whether it is staged.
    pub fn folder(&mut self, key: &[u8]) -> Result<bool, Refusal> {
        shutdown::halt_if_begun();
        Ok(self.descend(key, Want::Folder)?.is_staged)
    }

    /// The staged folder in which to make something that is no folder, and its name there.
    pub fn place<'k>(&mut self, key: &'k [u8]) -> Result<(Arc<Dir>, &'k Path), Refusal> {
        shutdown::halt_if_begun();
        let (parent, leaf) = name::split(key);
        let leaf = system::component(leaf)?;
        let level = self.descend(parent, Want::Passage)?;
        let folder = level.folder.clone();
        if level.is_staged {
            return Ok((folder, leaf));
        }
        if let Some(existing) = absent_as_none(folder.symlink_metadata(leaf))? {
            self.check_replaceable(key, &folder, leaf, &existing)?;
            if existing.is_dir() && folder.open_dir_nofollow(leaf)?.entries()?.next().is_some() {
                return Err(Refusal::Run(Error::InTheWay(self.path_of(key))));
            }
        }
        Ok((self.stage_in(parent, &folder)?, leaf))
    }

    /// Where something that this run made lies, if it does. It is never what was there before.
    pub fn staged<'k>(&mut self, key: &'k [u8]) -> Result<(Arc<Dir>, &'k Path), Refusal> {
        let (parent, leaf) = name::split(key);
        let level = self.descend(parent, Want::Existing)?;
        let (mut folder, is_staged) = (level.folder.clone(), level.is_staged);
        if !is_staged {
            folder = Arc::new(folder.open_dir_nofollow(&self.stages.leaf)?);
        }
        Ok((folder, system::component(leaf)?))
    }

    /// After the commit: the folder that holds a name, and the name there.
    pub fn named<'k>(&mut self, key: &'k [u8]) -> Result<(Arc<Dir>, &'k Path), Refusal> {
        let (parent, leaf) = name::split(key);
        let leaf = if key.is_empty() { Path::new(".") } else { system::component(leaf)? };
        Ok((self.descend(parent, Want::Existing)?.folder.clone(), leaf))
    }

    fn descend(&mut self, key: &[u8], want: Want) -> Result<&Level, Refusal> {
        let on_the_way = |level: &Level| level.key == key || name::is_below(key, &level.key);
        while self.levels.pop_if(|level| !on_the_way(level)).is_some() {}
        loop {
            let parent = self.levels.last().expect("the destination is on every way");
            let Some(leaf) = name::components(&key[parent.key.len()..]).next() else { break };
            let len = parent.key.len() + usize::from(!parent.key.is_empty()) + leaf.len();
            let want = if want == Want::Folder && len < key.len() { Want::Passage } else { want };
            let (folder, is_staged) = (parent.folder.clone(), parent.is_staged);
            let level = self.enter(&key[..len], folder, is_staged, want)?;
            self.levels.push(level);
        }
        Ok(self.levels.last().expect("the destination is on every way"))
    }

    fn enter(
        &mut self,
        key: &[u8],
        mut parent: Arc<Dir>,
        is_staged: bool,
        want: Want,
    ) -> Result<Level, Refusal> {
        let (parent_key, leaf) = name::split(key);
        let leaf = system::component(leaf)?;
        let level = |parent: &Dir, is_staged| {
            let folder = Arc::new(parent.open_dir_nofollow(leaf)?);
            Ok(Level { key: key.to_vec(), folder, is_staged })
        };
        if !is_staged {
            match absent_as_none(parent.symlink_metadata(leaf))? {
                Some(existing) if existing.is_dir() => {
                    // A file whose name differs only in case is about to take its place.
                    if self.replaces && self.has_staged(&parent, leaf) {
                        return Err(io::Error::from(ErrorKind::AlreadyExists).into());
                    }
                    return level(&parent, false);
                }
                Some(existing) if want == Want::Folder => {
                    self.check_replaceable(key, &parent, leaf, &existing)?
                }
                // A link such as `/lib` must not turn into a folder for one file's sake.
                Some(_) if !parent.exists(self.stages.leaf.join(leaf)) => {
                    return Err(Refusal::Run(Error::InTheWay(self.path_of(key))));
                }
                _ => {}
            }
            parent = match want {
                Want::Existing => Arc::new(parent.open_dir_nofollow(&self.stages.leaf)?),
                _ => self.stage_in(parent_key, &parent)?,
            };
        }
        let made = match want {
            Want::Folder => system::create_private_folder(&parent, leaf),
            Want::Passage => parent.create_dir(leaf),
            Want::Existing => Ok(()),
        };
        match made {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error.into()),
            _ => level(&parent, true),
        }
    }

    fn has_staged(&self, host: &Dir, leaf: &Path) -> bool {
        host.symlink_metadata(self.stages.leaf.join(leaf)).is_ok()
    }

    fn check_replaceable(
        &self,
        key: &[u8],
        folder: &Dir,
        leaf: &Path,
        existing: &Metadata,
    ) -> Result<(), Refusal> {
        if !self.replaces {
            Err(Refusal::Run(Error::Exists(self.path_of(key))))
        } else if self.spared.has_entry(folder, leaf, existing) {
            Err(io::Error::other("it would replace a file that this run reads").into())
        } else {
            Ok(())
        }
    }

    fn stage_in(&mut self, key: &[u8], host: &Dir) -> Result<Arc<Dir>, Refusal> {
        let stage =
            self.make_stage(key, host).and_then(|()| host.open_dir_nofollow(&self.stages.leaf));
        let failed = |error| Refusal::Run(Error::io("write in it", self.path_of(key), error));
        stage.map(Arc::new).map_err(failed)
    }

    fn make_stage(&mut self, key: &[u8], host: &Dir) -> io::Result<()> {
        let mut hosts = self.stages.hosts();
        if !hosts.contains(key) {
            let is_known = !self.host_ids.insert(system::facts(&host.dir_metadata()?).id);
            match system::create_private_folder(host, &self.stages.leaf) {
                Err(error) if is_known && error.kind() == ErrorKind::AlreadyExists => {}
                made => made.map(|()| hosts.insert(key.to_vec())).map(drop)?,
            }
        }
        Ok(())
    }

    fn host(&mut self, key: &[u8]) -> io::Result<Arc<Dir>> {
        match self.descend(key, Want::Existing) {
            Ok(level) => Ok(level.folder.clone()),
            Err(Refusal::Entry(error)) => Err(error),
            Err(Refusal::Run(error)) => Err(io::Error::other(error)),
        }
    }

    /// Puts all that was written on stable storage.
    pub fn sync(&mut self) -> Result<(), Error> {
        let mut synced = BTreeSet::new();
        let hosts = self.stages.hosts().clone();
        for key in hosts {
            let result = self.host(&key).and_then(|host| {
                let is_new = synced.insert(system::facts(&host.dir_metadata()?).id.0);
                if is_new || !system::SYNCS_AT_ONCE { system::sync_folder(&host) } else { Ok(()) }
            });
            result.map_err(|error| Error::File(self.path_of(&key), sivcrypt_fs::Error::Sync(error)))?;
        }
        Ok(())
    }

    /// Moves everything to its name. If that fails, the stages stay, since a file system may have
    /// removed an old file before it refused the new one.
    pub fn commit(&mut self) -> Result<(), Error> {
        self.cleanup.take().map_or(Ok(()), |cleanup| cleanup.cancel_for(|| self.move_all()))
    }

    fn move_all(&mut self) -> Result<(), Error> {
        self.levels.truncate(1);
        let hosts = self.stages.hosts().clone();
        for key in hosts {
            let stage_path = self.path_of(&key).join(&self.stages.leaf);
            let failed = |error| Error::io("move what it holds into place", &stage_path, error);
            let host = self.host(&key).map_err(failed)?;
            let stage = host.open_dir_nofollow(&self.stages.leaf).map_err(failed)?;
            let leaves = stage.entries().and_then(|entries| {
                entries.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()
            });
            let mut leaves = leaves.map_err(failed)?;
            // Windows gives a long name a short one such as `LONGNA~1`, unless that is taken.
            if cfg!(windows) {
                leaves.sort_by_key(|leaf| !leaf.as_encoded_bytes().contains(&b'~'));
            }
            for leaf in leaves {
                self.move_out(&stage, &host, Path::new(&leaf)).map_err(failed)?;
            }
            drop(stage);
            host.remove_dir(&self.stages.leaf).map_err(failed)?;
        }
        Ok(())
    }

    fn move_out(&self, stage: &Dir, host: &Dir, leaf: &Path) -> io::Result<()> {
        match absent_as_none(host.symlink_metadata(leaf))? {
            Some(_) if !self.replaces => return Err(ErrorKind::AlreadyExists.into()),
            Some(existing) if existing.is_dir() => host.remove_dir(leaf)?,
            Some(_) if stage.symlink_metadata(leaf)?.is_dir() => {
                host.remove_file_or_symlink(leaf)?
            }
            _ => {}
        }
        stage.rename(leaf, host, leaf)
    }
}

impl Stages {
    fn hosts(&self) -> MutexGuard<'_, BTreeSet<Vec<u8>>> {
        self.hosts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// After a signal, the other thread may still make one entry.
    fn remove(&self, destination: &Dir) {
        for key in self.hosts().iter() {
            let remove = || system::remove_tree(destination, &name::to_path(key).join(&self.leaf));
            let _ = remove().or_else(|_| remove());
        }
    }
}

fn absent_as_none<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
