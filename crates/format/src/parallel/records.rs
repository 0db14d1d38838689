//! A log's records. Where full ones follow each other they lie like segments, and take all cores.

use std::io::{self, IoSlice, Read, Write};
use std::ops::{ControlFlow, Range};

use memchr::memmem;

use super::batch::{BATCH_SEGMENTS, Batch};
use super::input::{BatchInput, Feed};
use super::seal::{self, State};
use super::workers::{self, Item, Stages};
use crate::base::error::Error;
use crate::base::limits::MAGIC;
use crate::base::threads::Threads;
use crate::encoding::stored::Stored;
use crate::io::measured::Measured;
use crate::io::transfer;
use crate::stream::findings::Findings;
use crate::stream::log::run::RunOpener;
use crate::stream::log::scanner::{Ahead, LogScanner};
use crate::stream::log::writer::{Chain, RunWriter};
use crate::stream::pieces::{EVERYTHING, Next, Output, Pieces, share_within};
use crate::wire::layout::{Layout, TAG_SIZE, Tag};
use crate::wire::log::{FULL_RECORD, MAX_RECORD, PREFIX_LEN, record_len, record_prefix};

/// After this many full records, more are likely enough to start threads for.
const STREAK: usize = 48;

/// Adds all of `input` to a run.
pub(crate) fn write<W: Write + Send>(
    run: &mut RunWriter<W>,
    mut input: impl Read + Send,
    threads: Threads,
) -> Result<(), Error> {
    let mut count = 0;
    while run.fill_from(&mut input)? {
        count += 1;
        if let Some((chain, output)) = run.unsigned_chain().filter(|_| count == STREAK) {
            return seal_rest(chain, &mut input, output, threads);
        }
    }
    Ok(())
}

fn seal_rest(
    Chain { cipher, offset, last, .. }: &mut Chain,
    input: &mut (dyn Read + Send),
    output: Output,
    threads: Threads,
) -> Result<(), Error> {
    let (layout, first, mut tag) = (Layout::bare(0, MAX_RECORD, false), *offset, *last);
    let mut feed = Feed::new(layout, 0)?;
    let work = |mut linked: Option<Item<State>>, mut fresh: Option<Item<State>>| {
        let numbered = seal::segments(&mut fresh)
            .map(|((index, data), it)| ((first + index * FULL_RECORD as u64, data), it));
        cipher.finish_and_hash(seal::segments(&mut linked), numbered);
    };
    let mut link =
        |batch: &mut Batch, state: &mut State| seal::link(cipher, &mut tag, (batch, state));
    let mut deliver = |batch: &mut Batch, _: &mut State| {
        let (sealed, mut prefixes) = (batch.sealed(), [[0; PREFIX_LEN]; BATCH_SEGMENTS]);
        let mut pieces = Vec::with_capacity(2 * BATCH_SEGMENTS);
        // An empty record would finish the run.
        for (record, prefix) in sealed.iter().filter(|it| it.len() > TAG_SIZE).zip(&mut prefixes) {
            let (data, tag) = record.split_at(record.len() - TAG_SIZE);
            *prefix = record_prefix(last, data.len() as u16);
            last.copy_from_slice(tag);
            *offset += (PREFIX_LEN + record.len()) as u64;
            pieces.extend([IoSlice::new(prefix), *record]);
        }
        transfer::write_all(output, &mut pieces).map(ControlFlow::Continue)
    };
    let stages = Stages { work: &work, link: Some(&mut link), deliver: &mut deliver, memory: 0 };
    workers::run(&BatchInput::from_stream(input, &mut feed, layout, u64::MAX), stages, threads)
}

/// Writes the plaintext of the good, full records that come next, and counts them in `passed`, with
/// the last one's tag. Whatever else may come is left to the scanner.
fn open_full(
    (file, ahead): (&Measured, Ahead),
    passed: &mut (u64, Tag),
    output: Output,
    threads: Threads,
) -> Result<(), Error> {
    let layout = Layout::bare(ahead.offset, FULL_RECORD, true);
    let work = |batch: &mut Batch, good: &mut usize| {
        let mut before = if batch.first_index == 0 { ahead.before } else { batch.previous_tag };
        let opens = |(index, record): (u64, &mut [u8])| {
            let opens = record.len() == FULL_RECORD
                && record_len(&before, record) == Some(MAX_RECORD)
                && !may_hold_a_magic(record, file.as_it_was(layout.offset(index + 1)))
                && ahead.cipher.opens(
                    ahead.nonce + index * FULL_RECORD as u64,
                    &before,
                    &mut record[PREFIX_LEN..],
                );
            before = record.last_chunk().copied().unwrap_or_default();
            opens
        };
        *good = batch.segments(0).map(opens).take_while(|&opens| opens).count();
    };
    workers::each(&BatchInput::from_file(file, layout, EVERYTHING), threads, work, |batch, good| {
        let mut pieces = [IoSlice::new(&[]); BATCH_SEGMENTS];
        for (place, piece) in pieces[..*good].iter_mut().enumerate() {
            let (plaintext, tag) = batch.slot(place)[PREFIX_LEN..FULL_RECORD].split_at(MAX_RECORD);
            *piece = IoSlice::new(plaintext);
            passed.0 += 1;
            passed.1.copy_from_slice(tag);
        }
        transfer::write_all(output, &mut pieces)?;
        Ok(if *good == batch.count { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })
}

/// A record in which another run begins is torn, even if it verifies.
fn may_hold_a_magic(record: &[u8], mut following: impl Read) -> bool {
    let goes_on = |len: usize| {
        let rest = &mut [0; MAGIC.len()][len..];
        following.read_exact(rest).is_err() || MAGIC.ends_with(rest)
    };
    memmem::find(record, &MAGIC).is_some()
        || (1..MAGIC.len()).find(|&len| record.ends_with(&MAGIC[..len])).is_some_and(goes_on)
}

/// A log's plaintext. Any range is read through from the start.
pub(crate) struct Records<'a> {
    pub stored: Stored<'a>,
    opener: RunOpener,
    salvages: bool,
    threads: Threads,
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
            threads: opener.keyring.allowance.threads,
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

    fn drain(&mut self, output: Output) -> Result<(), Error> {
        while self.write_next(output)? {
            let is_wanted =
                self.wanted.start <= self.scanner.findings.reached && self.wanted.end == u64::MAX;
            let next = self.stored.as_file().filter(|_| is_wanted).zip(self.scanner.ahead(STREAK));
            if let Some(next) = next {
                let mut passed = (0, next.1.before);
                let result = open_full(next, &mut passed, output, self.threads);
                self.scanner.skip(passed.0, passed.1);
                self.written += passed.0 * MAX_RECORD as u64;
                result?;
            }
        }
        Ok(())
    }

    fn findings(&self) -> Findings {
        let mut findings = Findings { written: self.written, ..self.scanner.findings.clone() };
        // A gap before the range counts, since it shifts every offset after it.
        findings.gaps.retain(|gap| gap.offset < self.wanted.end);
        findings.signature_verified &= findings.reached < self.wanted.end;
        findings
    }
}
