use std::path::{Path, PathBuf};

use crate::error::{Error, cannot};
use crate::info::{FileInfo, FileKind};
use crate::location::Location;

/// Lists a tree without following links, even those that appear meanwhile. A folder's entries come
/// in sorted order, and then the contents of each of its subfolders. It keeps no folder open.
#[derive(Debug)]
pub struct Walk {
    /// Each in reverse order.
    entries: Vec<WalkEntry>,
    folders: Vec<(Location, PathBuf)>,
}

/// One name in a tree. A folder that cannot be listed comes a second time, with that error.
#[derive(Debug)]
#[non_exhaustive]
pub struct WalkEntry {
    /// Where to open it.
    pub location: Location,
    /// Its path from the root.
    pub relative: PathBuf,
    /// What it was when its folder was listed.
    pub info: Result<FileInfo, Error>,
}

impl Walk {
    /// The root may be a link, and is not among the entries.
    pub fn new(root: &Path) -> Self {
        Self { entries: Vec::new(), folders: vec![(Location::named(root), PathBuf::new())] }
    }

    fn list(&mut self, location: &Location, relative: &Path) -> Result<(), Error> {
        let folder = location.as_folder().map_err(|error| error.during("list"))?;
        let mut names = folder.names().map_err(cannot("list"))?;
        names.sort_unstable();
        for name in names.iter().rev() {
            let (location, relative) = (location.child(name), relative.join(name));
            let info = folder.info(name).map_err(cannot("open"));
            if info.as_ref().is_ok_and(|info| info.kind == FileKind::Folder) {
                self.folders.push((location.clone(), relative.clone()));
            }
            self.entries.push(WalkEntry { location, relative, info });
        }
        Ok(())
    }
}

impl Iterator for Walk {
    type Item = WalkEntry;

    fn next(&mut self) -> Option<WalkEntry> {
        while self.entries.is_empty() {
            let (location, relative) = self.folders.pop()?;
            if let Err(error) = self.list(&location, &relative) {
                return Some(WalkEntry { location, relative, info: Err(error) });
            }
        }
        self.entries.pop()
    }
}
