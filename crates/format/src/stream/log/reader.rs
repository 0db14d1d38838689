use std::io;
use std::ops::Range;

use super::run::RunOpener;
use super::scanner::LogScanner;
use crate::base::error::Error;
use crate::encoding::stored::Stored;
use crate::stream::findings::Findings;
use crate::stream::pieces::{EVERYTHING, Next, Pieces, share_within};

/// A log's plaintext. Any range is read through from the start.
pub(crate) struct Records<'a> {
    pub stored: Stored<'a>,
    opener: RunOpener,
    salvages: bool,
    scanner: LogScanner,
    has_begun: bool,
    wanted: Range<u64>,
    piece: Range<usize>,
    written: u64,
}

impl<'a> Records<'a> {
    pub fn new(stored: Stored<'a>, opener: RunOpener, salvages: bool) -> Result<Self, Error> {
        let (scanner, wanted) = (LogScanner::new(opener.clone(), salvages)?, EVERYTHING);
        Ok(Self {
            stored,
            opener,
            salvages,
            scanner,
            has_begun: false,
            wanted,
            piece: 0..0,
            written: 0,
        })
    }
}

impl Pieces for Records<'_> {
    fn verified_len(&mut self) -> Result<u64, Error> {
        self.stored.as_file().ok_or(Error::NotSeekable)?;
        self.select(EVERYTHING)?;
        self.drain(&mut io::sink()).map(|()| self.written)
    }

    fn select(&mut self, wanted: Range<u64>) -> Result<(), Error> {
        if self.has_begun {
            self.stored.as_file().ok_or(Error::NotSeekable)?;
            self.scanner = LogScanner::new(self.opener.clone(), self.salvages)?;
        }
        (self.wanted, self.has_begun, self.piece, self.written) = (wanted, false, 0..0, 0);
        Ok(())
    }

    fn advance(&mut self) -> Result<Next, Error> {
        (self.has_begun, self.piece) = (true, 0..0);
        if self.scanner.findings.reached >= self.wanted.end {
            return Ok(Next::End);
        }
        // A file is read up to the size that it had, since its writer may still be at work.
        let next = match self.stored.as_file() {
            Some(file) => self.scanner.advance(&mut file.as_it_was(self.scanner.consumed())),
            None => self.scanner.advance(&mut self.stored),
        }?;
        let end = self.scanner.findings.reached;
        self.piece = share_within(end - self.scanner.plaintext().len() as u64..end, &self.wanted);
        self.written += self.piece.len() as u64;
        Ok(next)
    }

    fn piece(&self) -> &[u8] {
        &self.scanner.plaintext()[self.piece.clone()]
    }

    fn findings(&self) -> Findings {
        let mut findings = Findings { written: self.written, ..self.scanner.findings.clone() };
        // A gap before the range counts, since it shifts every offset after it.
        findings.gaps.retain(|gap| gap.offset < self.wanted.end);
        findings.signature_verified &= findings.reached < self.wanted.end;
        findings
    }
}
