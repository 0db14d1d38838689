use std::io::{self, Read};

use sivcrypt_core::Backend;

use super::run::Depth;
use super::scanner::{LogScanner, Progress};
use crate::base::error::Error;
use crate::keys::keyring::Keyring;

/// Hands out a log's plaintext in pieces of any size.
pub(crate) struct RecordReader<R> {
    pub scanner: LogScanner<R>,
    taken: usize,
}

impl<R: Read> RecordReader<R> {
    pub fn new(input: R, keyring: &Keyring, backend: Backend) -> Result<Self, Error> {
        let scanner = LogScanner::new(input, keyring.clone(), backend, Depth::Plaintext, false)?;
        Ok(Self { scanner, taken: 0 })
    }

    pub fn position(&self) -> u64 {
        self.scanner.findings.reached - (self.scanner.plaintext().len() - self.taken) as u64
    }

    /// An input that would block is an error that can be tried again.
    pub fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Error> {
        if self.taken == self.scanner.plaintext().len() {
            self.taken = 0;
            match self.scanner.advance()? {
                Progress::Plaintext => {}
                Progress::Idle => return Err(Error::reading(io::ErrorKind::WouldBlock.into())),
                Progress::End => {
                    let findings = &self.scanner.findings;
                    return findings.require_no_gaps(findings.reached).map(|_| 0);
                }
            }
        }
        let rest = &self.scanner.plaintext()[self.taken..];
        let count = rest.len().min(buffer.len());
        buffer[..count].copy_from_slice(&rest[..count]);
        self.taken += count;
        Ok(count)
    }
}
