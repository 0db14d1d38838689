//! Finding each entry its place, out of sight. Every step goes from a folder's handle by one
//! component, and follows no link.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::sync::Arc;

use sivcrypt_fs::{Access, Descent, FileInfo, FileKind, Folder, Protected, shutdown};

use super::stages::{Stages, absent_as_none};
use crate::error::Error;
use crate::name;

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

/// What is wanted of a name.
#[derive(Clone, Copy, PartialEq)]
enum Want {
    /// A folder that the archive has.
    Folder,
    /// A folder that it has only for what lies below, and that replaces nothing.
    Above,
    /// The same, but its metadata is unknown.
    Passage,
    /// A folder that must be there.
    Existing,
}

pub(super) struct Site<'a> {
    /// It follows `way`, and enters a stage before the first folder that is staged.
    descent: Descent,
    /// The components of the folder that was used last.
    way: Vec<Vec<u8>>,
    staged_from: Option<usize>,
    pub stages: Stages,
    replaces: bool,
    protected: &'a Protected,
}

impl<'a> Site<'a> {
    pub fn new(stages: Stages, replaces: bool, protected: &'a Protected) -> Self {
        Self {
            descent: stages.descent(),
            way: Vec::new(),
            staged_from: None,
            stages,
            replaces,
            protected,
        }
    }

    /// Makes a folder unless it is there, and says whether it is staged.
    pub fn folder(&mut self, key: &[u8], is_above: bool) -> Result<bool, Refusal> {
        shutdown::halt_if_begun();
        self.descend(key, if is_above { Want::Above } else { Want::Folder })?;
        Ok(self.staged_from.is_some())
    }

    /// The staged folder in which to make something that is no folder, and its name there.
    pub fn place<'k>(&mut self, key: &'k [u8]) -> Result<(Arc<Folder>, &'k OsStr), Refusal> {
        shutdown::halt_if_begun();
        let (parent, leaf) = name::split(key);
        let (leaf, folder) = (name::for_system(leaf)?, self.descend(parent, Want::Passage)?);
        if self.staged_from.is_some() {
            return Ok((folder, leaf));
        }
        if let Some(existing) = absent_as_none(folder.info(leaf))? {
            self.check_replaceable(key, &folder, leaf, &existing)?;
            if existing.kind == FileKind::Folder
                && folder.subfolder(leaf)?.listing()?.next().is_some()
            {
                return Err(self.in_the_way(key, "a folder that is not empty is in the way"));
            }
        }
        self.stages.make(parent, &folder)?;
        Ok((folder.subfolder(self.stages.leaf())?.into(), leaf))
    }

    /// Where something that this run made lies, if it does. It is never what was there before.
    pub fn staged<'k>(&mut self, key: &'k [u8]) -> Result<(Arc<Folder>, &'k OsStr), Refusal> {
        let (parent, leaf) = name::split(key);
        let mut folder = self.descend(parent, Want::Existing)?;
        if self.staged_from.is_none() {
            folder = folder.subfolder(self.stages.leaf())?.into();
        }
        Ok((folder, name::for_system(leaf)?))
    }

    /// Closes all that it has open in the stages.
    pub fn leave(&mut self) {
        self.go_up_to(0);
    }

    fn go_up_to(&mut self, depth: usize) {
        self.way.truncate(depth);
        self.staged_from.take_if(|first| *first >= depth);
        self.descent.go_up_to(depth + usize::from(self.staged_from.is_some()));
    }

    fn descend(&mut self, key: &[u8], want: Want) -> Result<Arc<Folder>, Refusal> {
        self.go_up_to(
            self.way.iter().zip(name::components(key)).take_while(|(old, new)| old == new).count(),
        );
        let mut len = self.way.iter().map(|leaf| leaf.len() + 1).sum();
        while let Some(leaf) = name::components(key.get(len..).unwrap_or_default()).next() {
            len += leaf.len() + 1;
            let is_last = len > key.len();
            self.enter(
                &key[..len - 1],
                if is_last || want == Want::Existing { want } else { Want::Passage },
            )?;
            self.way.push(leaf.into());
        }
        Ok(self.descent.folder()?)
    }

    fn enter(&mut self, key: &[u8], want: Want) -> Result<(), Refusal> {
        let (parent_key, leaf) = name::split(key);
        let (leaf, mut parent) = (name::for_system(leaf)?, self.descent.folder()?);
        if self.staged_from.is_none() {
            let is_staged =
                || parent.subfolder(self.stages.leaf()).and_then(|stage| stage.info(leaf)).is_ok();
            match absent_as_none(parent.info(leaf))? {
                // A file whose name differs only in case is about to take its place.
                Some(existing)
                    if existing.kind == FileKind::Folder && self.replaces && is_staged() =>
                {
                    return Err(io::Error::from(ErrorKind::AlreadyExists).into());
                }
                Some(existing) if existing.kind == FileKind::Folder => {
                    return Ok(self.descent.go_into(leaf).map(drop)?);
                }
                Some(existing) if want == Want::Folder => {
                    self.check_replaceable(key, &parent, leaf, &existing)?
                }
                // A link such as `/lib` must not turn into a folder for one file's sake.
                Some(_) if !is_staged() => {
                    return Err(self.in_the_way(key, "a link or a file is in the way"));
                }
                _ => {}
            }
            if want != Want::Existing {
                self.stages.make(parent_key, &parent)?;
            }
            (parent, self.staged_from) =
                (self.descent.go_into(self.stages.leaf())?, Some(self.way.len()));
        }
        let made = match want {
            Want::Folder | Want::Above => parent.create_subfolder(leaf, Access::Private),
            Want::Passage => parent.create_subfolder(leaf, Access::Usual),
            Want::Existing => Ok(()),
        };
        match made {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error.into()),
            _ => Ok(self.descent.go_into(leaf).map(drop)?),
        }
    }

    /// A run that replaces nothing changes nothing once it has met something.
    fn in_the_way(&self, key: &[u8], what: &str) -> Refusal {
        match self.replaces {
            true => io::Error::other(what).into(),
            false => Refusal::Run(Error::InTheWay(self.stages.path_of(key))),
        }
    }

    fn check_replaceable(
        &self,
        key: &[u8],
        folder: &Folder,
        leaf: &OsStr,
        existing: &FileInfo,
    ) -> Result<(), Refusal> {
        // Its name may be spelled in another way. A further hard link can go.
        let is_only_name = cfg!(windows) || existing.links == 1;
        if !self.replaces {
            Err(Refusal::Run(Error::Exists(self.stages.path_of(key))))
        } else if self.protected.has_name(folder, leaf)
            || is_only_name && self.protected.has_file(existing)
        {
            Err(io::Error::other("it would replace a file that this run reads").into())
        } else {
            Ok(())
        }
    }
}
