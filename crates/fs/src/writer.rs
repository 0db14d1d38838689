use std::borrow::Borrow;
use std::fs::File;
use std::io::{self, ErrorKind, IoSlice, Write};

use crate::sys;

/// Write-back starts after each step, and at most the window stays unwritten.
const STEP: u64 = 8 << 20;
const WINDOW: u64 = 8 * STEP;

/// Writes to a file of any kind, with no buffer. It waits for one that does not block.
#[derive(Debug)]
pub struct FileWriter<F> {
    file: F,
    write_back: Option<WriteBack>,
}

/// Offsets in the file.
#[derive(Debug)]
struct WriteBack {
    first: u64,
    started: u64,
    written: u64,
}

impl<F: Borrow<File>> FileWriter<F> {
    /// Writes at the file's position.
    pub fn new(file: F) -> Self {
        Self { file, write_back: None }
    }

    /// Sends data on to the disk as it comes, so that the final sync is short and its pages do
    /// not pile up in the cache. `offset` is where writing starts.
    pub(crate) fn writing_back(file: F, offset: u64) -> Self {
        Self {
            file,
            write_back: Some(WriteBack { first: offset, started: offset, written: offset }),
        }
    }

    pub(crate) fn file(&self) -> &File {
        self.file.borrow()
    }
}

impl<F: Borrow<File>> Write for FileWriter<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_vectored(&[IoSlice::new(bytes)])
    }

    fn write_vectored(&mut self, pieces: &[IoSlice<'_>]) -> io::Result<usize> {
        let mut file = self.file.borrow();
        let count = loop {
            match file.write_vectored(pieces) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    sys::file::wait_to_write(file)
                }
                result => break result?,
            };
        };
        if let Some(WriteBack { first, started, written }) = &mut self.write_back {
            *written += count as u64;
            if *written - *started >= STEP {
                // Whole steps only: a page that is still being filled would be written twice.
                let end = *written / STEP * STEP;
                let old = (*started > WINDOW).then(|| *started - WINDOW..end - WINDOW);
                sys::linux::write_back(file, *started..end, old.clone())?;
                old.iter()
                    .for_each(|old| sys::linux::forget(file, &(old.start.max(*first)..old.end)));
                *started = end;
            }
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Closes a file that was written. NFS and FUSE may report a failed write only then.
pub fn close(file: File) -> io::Result<()> {
    sys::file::finish_writing(&file)
}
