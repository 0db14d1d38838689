//! What a container says of itself to someone with no key.

use std::io;

use super::container::Container;
use super::log_pass::LogPass;
use crate::base::error::Error;
use crate::stream::findings::Findings;
use crate::stream::log::run::Depth;
use crate::wire::layout::Layout;

impl Container<'_> {
    /// The plaintext length that the container's size implies, or if it
    /// [has frames](crate::Header::has_frames), their length. A stream is read to its end.
    pub fn claimed_len(mut self) -> Result<u64, Error> {
        self.require_header()?;
        if self.header.is_log() {
            return Ok(self.survey_log()?.written);
        }
        let start = self.header.size();
        Layout::after_header(start, self.header.params).claimed_len(match self.rest.as_file() {
            Some(file) => file.size,
            None => start + io::copy(&mut self.rest, &mut io::sink()).map_err(Error::reading)?,
        })
    }

    /// Reads a log through with no key, for the runs, the length and the gaps that it claims.
    pub fn survey_log(mut self) -> Result<Findings, Error> {
        if !self.header.is_log() {
            return Err(Error::NotALog);
        }
        let (keyring, backend) = Default::default();
        LogPass { keyring, backend, depth: Depth::Checksums }.whole(&mut self.rest, true)
    }
}
