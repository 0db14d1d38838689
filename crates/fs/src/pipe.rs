use std::borrow::Borrow;
use std::fs::File;
use std::io::{self, ErrorKind, IoSliceMut, Read};

use sivcrypt_format::MAX_CREDENTIAL_FILE;
use zeroize::Zeroizing;

use crate::{shutdown, sys};

/// Reads a pipe or a device, blocking or not. A wait is cut into short ones, each of which ends in
/// [`ErrorKind::Interrupted`], so that a failure on another thread is noticed.
#[derive(Debug)]
pub struct PipeReader<F = File>(F);

impl<F: Borrow<File>> PipeReader<F> {
    /// Also enlarges the pipe, where that can be done.
    pub fn new(file: F) -> Self {
        sys::linux::grow_pipe(file.borrow());
        Self(file)
    }
}

impl<F: Borrow<File>> Read for PipeReader<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_vectored(&mut [IoSliceMut::new(buffer)])
    }

    fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        let mut file: &File = self.0.borrow();
        if !sys::file::wait_to_read(file) {
            return Err(ErrorKind::Interrupted.into());
        }
        let result = file.read_vectored(buffers);
        // Ctrl-C ends the program that feeds us too, which must not pass for the end of the input.
        shutdown::halt_if_begun();
        result.map_err(|error| match error.kind() {
            ErrorKind::WouldBlock => ErrorKind::Interrupted.into(),
            _ => error,
        })
    }
}

/// Reads a credential file or pipe, and leaves no copy in memory. It stops one byte past
/// [`MAX_CREDENTIAL_FILE`], which is enough for a parser to refuse.
pub fn read_credential(file: &File) -> io::Result<Zeroizing<Vec<u8>>> {
    let mut input = PipeReader(file);
    let (mut bytes, mut len) = (Zeroizing::new(vec![0; 512]), 0);
    while len <= MAX_CREDENTIAL_FILE {
        if len == bytes.len() {
            // Grown by hand, so that the old memory is wiped.
            let mut larger = Zeroizing::new(vec![0; (16 * len).min(MAX_CREDENTIAL_FILE + 1)]);
            larger[..len].copy_from_slice(&bytes);
            bytes = larger;
        }
        match input.read(&mut bytes[len..]) {
            Ok(0) => break,
            Ok(count) => len += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    bytes.truncate(len);
    Ok(bytes)
}
