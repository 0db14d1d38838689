//! Files that are neither packed nor replaced, such as the output, a seed or a key.

use std::ffi::OsString;
use std::fs::File;
use std::path::Path;

use cap_std::ambient_authority;
use cap_std::fs::{Dir, Metadata};

use crate::system;
use crate::system::facts::{Facts, FileId};

/// Each is known by its place as well, since it may be made or replaced during the run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Spared {
    files: Vec<FileId>,
    places: Vec<(FileId, OsString)>,
}

impl Spared {
    pub fn add_file(&mut self, file: &File) {
        let metadata = Metadata::from_file(file).ok().filter(Metadata::is_file);
        self.files.extend(metadata.map(|metadata| system::facts(&metadata).id));
    }

    pub fn add_path(&mut self, path: &Path) {
        let path = path.canonicalize().unwrap_or_else(|_| Path::new(".").join(path));
        if let (Some(parent), Some(leaf)) = (path.parent(), path.file_name())
            && let Ok(folder) = Dir::open_ambient_dir(parent, ambient_authority())
        {
            self.places.extend(id_of(&folder).map(|id| (id, leaf.into())));
            let metadata = folder.symlink_metadata(leaf).ok().filter(Metadata::is_file);
            self.files.extend(metadata.map(|metadata| system::facts(&metadata).id));
        }
    }

    pub fn has_file(&self, id: FileId) -> bool {
        self.files.contains(&id)
    }

    /// Also finds one under another spelling of its name: in another case, or in Windows's short
    /// form. On Unix, a file with several names is taken to be spared under only the one given.
    pub fn has_entry(&self, folder: &Dir, leaf: &Path, found: &Metadata) -> bool {
        let Facts { id, links, .. } = system::facts(found);
        self.has_place(folder, leaf) || (cfg!(windows) || links == 1) && self.has_file(id)
    }

    pub fn has_place(&self, folder: &Dir, leaf: &Path) -> bool {
        self.places.iter().any(|(id, known)| known == leaf && id_of(folder) == Some(*id))
    }
}

fn id_of(folder: &Dir) -> Option<FileId> {
    folder.dir_metadata().ok().map(|metadata| system::facts(&metadata).id)
}
