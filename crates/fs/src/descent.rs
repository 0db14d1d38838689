use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::io;
use std::sync::Arc;

use crate::sys::folder::Folder;

/// How many folders below the top are kept open.
const MOST_OPEN: usize = 8;

/// A way down from a folder, one name at a time and through no link. Only its last folders are
/// kept open, and the others are found again from the top, so depth costs no descriptors.
#[derive(Debug)]
pub struct Descent {
    top: Arc<Folder>,
    names: Vec<OsString>,
    /// The folders of the last names.
    open: VecDeque<Arc<Folder>>,
}

impl Descent {
    /// Starts at `top`.
    pub fn new(top: Arc<Folder>) -> Self {
        Self { top, names: Vec::new(), open: VecDeque::new() }
    }

    /// Goes to the folder that these names lead to from the top.
    pub fn go_to(&mut self, names: &[&OsStr]) -> io::Result<Arc<Folder>> {
        self.go_up_to(self.names.iter().zip(names).take_while(|(old, new)| old == *new).count());
        for name in &names[self.names.len()..] {
            self.go_into(name)?;
        }
        self.folder()
    }

    pub(crate) fn names(&self) -> &[OsString] {
        &self.names
    }

    /// Goes back to the folder that many names below the top.
    pub fn go_up_to(&mut self, depth: usize) {
        self.open.truncate(self.open.len().saturating_sub(self.names.len() - depth));
        self.names.truncate(depth);
    }

    pub(crate) fn close_all_but_last(&mut self) {
        self.open.drain(..self.open.len().saturating_sub(1));
    }

    /// Goes one folder down.
    pub fn go_into(&mut self, name: &OsStr) -> io::Result<Arc<Folder>> {
        let inner = self.folder()?.subfolder(name)?;
        self.names.push(name.into());
        Ok(keep(&mut self.open, inner))
    }

    /// The folder that it has come to.
    pub fn folder(&mut self) -> io::Result<Arc<Folder>> {
        if let Some(last) = self.open.back() {
            return Ok(last.clone());
        }
        let (mut open, mut folder) = (VecDeque::new(), self.top.clone());
        for name in &self.names {
            folder = keep(&mut open, folder.subfolder(name)?);
        }
        self.open = open;
        Ok(folder)
    }
}

fn keep(open: &mut VecDeque<Arc<Folder>>, folder: Folder) -> Arc<Folder> {
    if open.len() == MOST_OPEN {
        open.pop_front();
    }
    let folder = Arc::new(folder);
    open.push_back(folder.clone());
    folder
}
