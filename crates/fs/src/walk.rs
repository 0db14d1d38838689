use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::descent::Descent;
use crate::error::{Error, cannot};
use crate::info::{FileInfo, FileKind};
use crate::location::Location;
use crate::sys::folder::Folder;
use crate::sys::linux;

/// Goes through a tree in tar's order: names ascend as bytes, and what a folder holds comes right
/// after it. It follows no link, even one that appears meanwhile, and works at any depth.
///
/// It looks at no name by itself, so that the caller can pass over a mount that hangs.
#[derive(Debug)]
pub struct Walk {
    descent: Descent,
    /// For each folder entered, the names still to come. The next is last.
    left: Vec<Vec<OsString>>,
}

/// One name in a tree. A folder that cannot be listed comes a second time, with that error.
#[derive(Debug)]
#[non_exhaustive]
pub struct WalkEntry {
    /// Where to open it.
    pub location: Location,
    /// Its path from the root.
    pub relative: PathBuf,
    /// What it was when the walk came to it.
    pub info: Result<FileInfo, Error>,
}

impl Walk {
    /// Has no names until it [enters](Self::enter) one of the folder's, or `.`.
    pub fn starting_in(folder: Arc<Folder>) -> Self {
        Self { descent: Descent::new(folder), left: Vec::new() }
    }

    /// Lists a subfolder of [`folder`](Self::folder), whose names then come next.
    pub fn enter(&mut self, name: &OsStr) -> io::Result<Arc<Folder>> {
        let folder = self.descent.go_into(name)?;
        let names = folder.listing().and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let mut names = names.inspect_err(|_| self.descent.go_up_to(self.left.len()))?;
        names.sort_unstable_by(|a, b| b.as_encoded_bytes().cmp(a.as_encoded_bytes()));
        self.left.push(names);
        Ok(folder)
    }

    /// The next name in the folders that were entered.
    pub fn next_name(&mut self) -> Option<OsString> {
        while self.left.pop_if(|names| names.is_empty()).is_some() {}
        self.descent.go_up_to(self.left.len());
        self.left.last_mut()?.pop()
    }

    /// The folder that holds the last name.
    pub fn folder(&mut self) -> io::Result<Arc<Folder>> {
        self.descent.folder()
    }

    /// How many entered folders lie above the last name.
    pub fn depth(&self) -> usize {
        self.left.len()
    }

    /// Everything below `root`, which may be a link, and is not among the entries.
    #[allow(clippy::new_ret_no_self)]
    pub fn new(root: &Path) -> impl Iterator<Item = WalkEntry> {
        let mut walk = Self::starting_in(Folder::at(root).into());
        let entry = move |relative: PathBuf, info| {
            let is_root = relative.as_os_str().is_empty();
            let location =
                if is_root { Location::named(root) } else { Location::below(root, &relative) };
            WalkEntry { location, relative, info }
        };
        let mut unlisted =
            walk.enter(".".as_ref()).err().map(|it| entry(PathBuf::new(), Err(cannot("list")(it))));
        std::iter::from_fn(move || {
            if unlisted.is_some() {
                return unlisted.take();
            }
            let name = walk.next_name()?;
            let relative: PathBuf = walk.descent.names()[1..].iter().chain([&name]).collect();
            let info = walk.folder().and_then(|folder| folder.info(&name)).map_err(cannot("open"));
            if info.as_ref().is_ok_and(|info| info.kind == FileKind::Folder)
                && let Err(error) = walk.enter(&name)
            {
                unlisted = Some(entry(relative.clone(), Err(cannot("list")(error))));
            }
            Some(entry(relative, info))
        })
    }
}

impl Folder {
    /// Whether a folder in it that is on another device is only another btrfs subvolume.
    pub fn holds_as_subvolume(&self, inner: &FileInfo) -> bool {
        const TOP_OF_SUBVOLUME: u64 = 256;
        inner.id.inode == TOP_OF_SUBVOLUME
            && self.open_itself().is_ok_and(|it| linux::is_btrfs(&it))
    }

    /// Removes a subfolder with all that it holds, as far as it can.
    pub fn remove_tree(self: &Arc<Self>, name: &OsStr) -> io::Result<()> {
        /// Memory may have run out, so a folder is not listed whole.
        const BATCH: usize = 256;
        let mut descent = Descent::new(self.clone());
        descent.go_into(name)?;
        // Names that would not go, by depth: Windows removes no folder that is open.
        let (mut stuck, mut failure) = (vec![0], None);
        while let Some(&skipped) = stuck.last() {
            let folder = descent.folder()?;
            let names =
                folder.listing()?.skip(skipped).take(BATCH).collect::<io::Result<Vec<_>>>()?;
            let mut inner = None;
            for name in &names {
                if folder.remove(name).or_else(|_| folder.remove_folder(name)).is_err() {
                    inner = Some(name);
                    break;
                }
            }
            drop(folder);
            // Descriptors may have run out too.
            descent.close_all_but_last();
            let result = match inner {
                Some(name) => descent.go_into(name).map(|_| stuck.push(0)),
                None if !names.is_empty() => Ok(()),
                None => {
                    let name = descent.names()[stuck.len() - 1].clone();
                    stuck.pop();
                    descent.go_up_to(stuck.len());
                    descent.folder()?.remove_folder(&name)
                }
            };
            if let Err(error) = result {
                stuck.last_mut().into_iter().for_each(|count| *count += 1);
                failure.get_or_insert(error);
            }
        }
        failure.map_or(Ok(()), Err)
    }
}
