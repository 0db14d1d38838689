use std::io::{self, Read};

use super::decryptor::Decryptor;
use crate::base::error::Error;
use crate::base::gap::Gap;
use crate::stream::log::reader::RecordReader;

/// Reads all runs of a log in order, and returns only verified bytes.
///
/// If there were gaps, [`Error::IncompleteLog`] stands in place of the end of file. An input that
/// reports [`io::ErrorKind::WouldBlock`] can be followed as it grows: that error is passed on once
/// every whole record has been, and reading can then go on. Any other error is final.
pub struct LogReader<R>(RecordReader<R>);

impl Decryptor {
    /// Reads a log from its first byte. It takes a torn start, but no armor or repair data.
    pub fn log_reader<R: Read>(&self, input: R) -> Result<LogReader<R>, Error> {
        RecordReader::new(input, &self.keyring, self.backend).map(LogReader)
    }
}

impl<R> LogReader<R> {
    /// The gaps that have been found so far.
    pub fn gaps(&self) -> &[Gap] {
        self.0.scanner.findings.gaps()
    }
}

impl<R: Read> Read for LogReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.0.read(buffer)?)
    }
}
