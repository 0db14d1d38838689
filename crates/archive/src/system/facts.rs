//! Files as every system has them.

use std::fs::File;
use std::io;
use std::path::Path;

use cap_fs_ext::{
    FollowSymlinks, OpenOptionsFollowExt, OpenOptionsMaybeDirExt, OpenOptionsSyncExt,
};
use cap_std::fs::{Dir, OpenOptions};

use crate::entry::Kind;

/// A file system's number, and a file's number in it.
pub(crate) type FileId = (u64, u64);

/// A file's metadata.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Facts {
    /// A socket has none.
    pub kind: Option<Kind>,
    pub id: FileId,
    pub links: u64,
    pub mode: u32,
    pub uid: u32,
    pub gid: u32,
    pub size: u64,
    pub modified: (i64, u32),
    /// When the content or the metadata last changed.
    pub changed: (i64, u32),
    pub device: (u32, u32),
    pub may_have_holes: bool,
}

/// A file whose metadata is read or set. A name is never followed if it is a link.
#[derive(Clone, Copy)]
pub(crate) enum Handle<'a> {
    Open(&'a File),
    Named(&'a Dir, &'a Path),
}

/// Opens a file or folder. It follows no link, and does not wait if a FIFO took the name.
pub(crate) fn open(folder: &Dir, leaf: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.read(true).maybe_dir(true).nonblock(true).follow(FollowSymlinks::No);
    Ok(folder.open_with(leaf, &options)?.into_std())
}
