//! Windows keeps times here, and no owners, modes, attributes or holes.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::ops::Range;

use super::folder::Folder;
use crate::info::system_time;

/// A file of any kind, for its metadata.
#[derive(Clone, Copy, Debug)]
pub enum Node<'a> {
    /// An open file or folder.
    Open(&'a File),
    /// A name in a folder. If it is a link, that is the link itself.
    Named(&'a Folder, &'a OsStr),
}

impl Node<'_> {
    /// There are none.
    pub fn attributes(self) -> io::Result<Vec<(Vec<u8>, Vec<u8>)>> {
        Ok(Vec::new())
    }

    /// Does nothing.
    pub fn set_attribute(self, _attribute: &[u8], _value: Option<&[u8]>) -> io::Result<()> {
        Ok(())
    }

    /// Does nothing.
    pub fn set_owner(self, _user: Option<u32>, _group: u32) -> io::Result<()> {
        Ok(())
    }

    /// Does nothing.
    pub fn set_mode(self, _mode: u32) -> io::Result<()> {
        Ok(())
    }

    /// Sets its modification time.
    pub fn set_modified(self, time: (i64, u32)) -> io::Result<()> {
        let time = system_time(time).ok_or(ErrorKind::InvalidInput)?;
        match self {
            Self::Open(file) => file.set_modified(time),
            Self::Named(folder, name) => folder.open_for_times(name)?.set_modified(time),
        }
    }
}

/// It cannot tell.
pub fn next_data(_file: &File, _offset: u64) -> io::Result<Option<Range<u64>>> {
    Err(ErrorKind::Unsupported.into())
}
