//! Several trees, walked from folder handles as one, in the order of their names.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use cap_std::ambient_authority;
use cap_std::fs::{Dir, Metadata};

use super::filter::Filter;
use crate::entry::Kind;
use crate::error::Error;
use crate::name;
use crate::system;
use crate::system::facts::{self, Facts};

/// A name that the walk came to.
pub(super) struct Found {
    pub name: Vec<u8>,
    pub folder: Rc<Dir>,
    pub leaf: PathBuf,
    pub facts: io::Result<Facts>,
    /// A folder's own handle, or why what it holds is unknown.
    pub opened: Option<io::Result<File>>,
}

impl Found {
    pub fn key(&self) -> &[u8] {
        name::key(&self.name)
    }
}

struct Level {
    name: Vec<u8>,
    folder: Rc<Dir>,
    /// The next is last.
    leaves: Vec<OsString>,
}

/// The walk below one of the paths given.
struct Branch {
    next: Found,
    levels: Vec<Level>,
}

pub(super) struct Walk<'a> {
    filter: &'a Filter,
    /// The next is last. Each is opened only when the walk comes to its name.
    roots: Vec<(Vec<u8>, &'a Path)>,
    branches: Vec<Branch>,
}

impl<'a> Walk<'a> {
    pub fn new(paths: &'a [PathBuf], filter: &'a Filter) -> Self {
        let mut roots: Vec<_> = paths.iter().map(|path| (name::of_path(path), &**path)).collect();
        roots.sort_by(|(a, _), (b, _)| name::compare(name::key(b), name::key(a)));
        Self { filter, roots, branches: Vec::new() }
    }

    /// Paths that overlap give each name once.
    pub fn next(&mut self) -> Result<Option<Found>, Error> {
        loop {
            self.branches.sort_by(|a, b| name::compare(b.next.key(), a.next.key()));
            let first = self.branches.last().map(|branch| branch.next.key());
            let is_due = |(name, _): &mut (Vec<u8>, &Path)| {
                first.is_none_or(|first| name::compare(name::key(name), first).is_le())
            };
            match self.roots.pop_if(is_due) {
                Some((name, path)) => self.start(name, path)?,
                None => break,
            }
        }
        let Some(branch) = self.branches.pop() else { return Ok(None) };
        let (found, mut rest) = (branch.next, vec![branch.levels]);
        while let Some(twin) = self.branches.pop_if(|branch| branch.next.key() == found.key()) {
            if matches!((&found.facts, &twin.next.facts), (Ok(a), Ok(b)) if a.id != b.id) {
                return Err(Error::Clash(name::to_path(&found.name)));
            }
            rest.push(twin.levels);
        }
        rest.into_iter().for_each(|levels| self.advance(levels));
        Ok(Some(found))
    }

    fn start(&mut self, name: Vec<u8>, path: &Path) -> Result<(), Error> {
        let is_folder = path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
        let (folder, leaf) = match (path.parent(), path.file_name()) {
            (Some(parent), Some(leaf)) if !is_folder => (Path::new(".").join(parent), leaf.into()),
            _ => (path.into(), PathBuf::from(".")),
        };
        let folder = Dir::open_ambient_dir(folder, ambient_authority())
            .map_err(|error| Error::io("open", path, error))?;
        let mut levels = Vec::new();
        if let Some(next) = self.visit(name, Rc::new(folder), leaf, None, &mut levels) {
            self.branches.push(Branch { next, levels });
        }
        Ok(())
    }

    fn advance(&mut self, mut levels: Vec<Level>) {
        while let Some(level) = levels.last_mut() {
            let Some(leaf) = level.leaves.pop() else {
                levels.pop();
                continue;
            };
            let (name, folder) = (name::join(&level.name, &leaf), level.folder.clone());
            let parent = Some(&*folder).filter(|_| self.filter.one_file_system);
            if let Some(next) = self.visit(name, folder.clone(), leaf.into(), parent, &mut levels) {
                return self.branches.push(Branch { next, levels });
            }
        }
    }

    /// A folder adds a level, unless it is on another file system than `stay_with`.
    fn visit(
        &self,
        name: Vec<u8>,
        folder: Rc<Dir>,
        leaf: PathBuf,
        stay_with: Option<&Dir>,
        levels: &mut Vec<Level>,
    ) -> Option<Found> {
        if self.filter.excludes_name(name::key(&name), &folder, &leaf) {
            return None;
        }
        let facts = name::check_limits(&name)
            .map_err(io::Error::other)
            .and_then(|()| folder.symlink_metadata(&leaf))
            .map(|metadata| system::facts(&metadata));
        let mut opened = None;
        match &facts {
            Ok(facts) if self.filter.excludes_file(facts) => return None,
            Ok(facts) if facts.kind == Some(Kind::Folder) => {
                let outer = stay_with.and_then(|parent| parent.dir_metadata().ok());
                if outer.is_none_or(|outer| system::facts(&outer).id.0 == facts.id.0) {
                    opened = Some(list(&name, &folder, &leaf).map(|(file, level)| {
                        levels.push(level);
                        file
                    }));
                }
            }
            _ => {}
        }
        let name = if name.is_empty() { b".".to_vec() } else { name };
        Some(Found { name, folder, leaf, facts, opened })
    }
}

fn list(name: &[u8], parent: &Dir, leaf: &Path) -> io::Result<(File, Level)> {
    let file = facts::open(parent, leaf)?;
    if !Metadata::from_file(&file)?.is_dir() {
        return Err(io::ErrorKind::NotADirectory.into());
    }
    let folder = Dir::from_std_file(file.try_clone()?);
    let leaves = folder.entries()?.map(|entry| Ok(entry?.file_name()));
    let mut leaves = leaves.collect::<io::Result<Vec<_>>>()?;
    leaves.sort_unstable_by(|a, b| b.as_encoded_bytes().cmp(a.as_encoded_bytes()));
    Ok((file, Level { name: name.to_vec(), folder: Rc::new(folder), leaves }))
}
