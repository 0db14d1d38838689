//! Inputs and outputs that are as awkward as the rules allow, and that can fail.

use std::io::{self, ErrorKind, IoSliceMut, Read, Write};
use std::sync::Mutex;
use std::time::Duration;

use sivcrypt_format::ReadAt;
use sivcrypt_tests::Rng;

/// Moves a random number of bytes a call, is interrupted, and dawdles.
pub struct Unreliable {
    pub bytes: Vec<u8>,
    position: usize,
    rng: Mutex<Rng>,
    most: usize,
    fails_at: Option<usize>,
}

impl Unreliable {
    pub fn new(bytes: &[u8], seed: u64, most: usize) -> Self {
        Self {
            bytes: bytes.into(),
            position: 0,
            rng: Rng::with_seed(seed).into(),
            most,
            fails_at: None,
        }
    }

    /// Every call at this offset fails.
    pub fn failing_at(self, fails_at: Option<usize>) -> Self {
        Self { fails_at, ..self }
    }

    fn allowance(&self, position: usize) -> io::Result<usize> {
        let (mood, len) = {
            let mut rng = self.rng.lock().unwrap();
            (rng.u8(..32), rng.usize(1..=self.most))
        };
        match mood {
            0 | 1 => return Err(ErrorKind::Interrupted.into()),
            2 if self.most > 1000 => std::thread::sleep(Duration::from_micros(len as u64 % 400)),
            _ => {}
        }
        match self.fails_at.and_then(|offset| offset.checked_sub(position)) {
            Some(0) => Err(io::Error::other("injected")),
            Some(before) => Ok(len.min(before)),
            None => Ok(len),
        }
    }
}

impl ReadAt for Unreliable {
    fn size(&self) -> io::Result<u64> {
        Ok(self.bytes.len() as u64)
    }

    fn read_at(&self, buffers: &mut [IoSliceMut<'_>], offset: u64) -> io::Result<usize> {
        let rest = &self.bytes[offset as usize..];
        (&rest[..rest.len().min(self.allowance(offset as usize)?)]).read_vectored(buffers)
    }
}

impl Read for Unreliable {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_vectored(&mut [IoSliceMut::new(buffer)])
    }

    fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        self.read_at(buffers, self.position as u64).inspect(|count| self.position += count)
    }
}

impl Write for Unreliable {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.write(&bytes[..bytes.len().min(self.allowance(self.bytes.len())?)])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
