//! Passes over a container that is a log.

use std::io::{self, IoSlice, Read, Write};
use std::ops::Range;

use sivcrypt_core::Backend;

use super::container::AfterHeader;
use crate::base::error::Error;
use crate::io::transfer;
use crate::keys::keyring::Keyring;
use crate::stream::findings::Findings;
use crate::stream::log::run::Depth;
use crate::stream::log::scanner::{LogScanner, Progress};

/// Each run has a header of its own, so the credentials are needed all the way.
pub(super) struct LogPass {
    pub keyring: Keyring,
    pub backend: Backend,
    pub depth: Depth,
}

impl LogPass {
    /// A file is read up to the size that it had, since its writer may still be at work.
    pub fn run(
        &self,
        log: &mut AfterHeader,
        wanted: Range<u64>,
        salvages: bool,
        output: &mut dyn Write,
    ) -> Result<Findings, Error> {
        let input: Box<dyn Read> = match log.as_file() {
            Some(file) => Box::new(file.as_it_was(0)),
            None => Box::new(log),
        };
        let mut scanner =
            LogScanner::new(input, self.keyring.clone(), self.backend, self.depth, salvages)?;
        let mut written = 0;
        while scanner.findings.reached < wanted.end {
            match scanner.advance()? {
                Progress::Plaintext => {}
                Progress::Idle => return Err(Error::reading(io::ErrorKind::WouldBlock.into())),
                Progress::End => break,
            }
            let (plaintext, end) = (scanner.plaintext(), scanner.findings.reached);
            let start = end - plaintext.len() as u64;
            let within = |offset: u64| (offset.clamp(start, end) - start) as usize;
            let share = &plaintext[within(wanted.start)..within(wanted.end)];
            transfer::write_all(output, &mut [IoSlice::new(share)])?;
            written += share.len() as u64;
        }
        transfer::flush(output)?;
        let mut findings = Findings { written, ..scanner.findings };
        // A gap before the range counts, since it shifts every offset after it.
        findings.gaps.retain(|gap| gap.offset < wanted.end);
        findings.signature_verified &= findings.reached < wanted.end;
        Ok(findings)
    }

    pub fn whole(&self, log: &mut AfterHeader, salvages: bool) -> Result<Findings, Error> {
        self.run(log, 0..u64::MAX, salvages, &mut io::sink())
    }
}
