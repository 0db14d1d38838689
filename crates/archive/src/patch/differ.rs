//! Finding the blocks of a base in a file, in one pass.

use std::io::{self, Write};

use super::content::ContentHash;
use super::lookup::{BATCH, Lookup};
use super::rolling::Rolling;
use super::table::{Summer, Table, halves};
use crate::entry::{Member, Patch};
use crate::tar::patch::PatchWriter;
use crate::tar::step::Step;

/// Crafted bytes can make checksums collide. This bounds the work that they cause in one block.
const FALSE_ALARMS: u32 = 4;

pub(crate) struct Differ {
    pub base: Table,
    /// Made when a block is first not where it was.
    lookup: Option<Lookup>,
    /// The format lets no block be copied twice.
    is_used: Vec<bool>,
    /// The block after the last one that was found.
    following: Option<u32>,
    /// The bytes that are where they were, or `None` once any are not.
    unmoved: Option<u64>,
    hash: ContentHash,
    writer: PatchWriter,
}

impl Differ {
    pub fn new(base: Table) -> Self {
        let (is_used, hash, writer) =
            (vec![false; base.count as usize], ContentHash::new(), PatchWriter::new());
        Self { base, lookup: None, is_used, following: None, unmoved: Some(0), hash, writer }
    }

    /// How far it must see ahead.
    pub fn reach(&self) -> usize {
        2 * self.base.block as usize
    }

    /// Takes bytes that `summer` has had, and says how many. It leaves less than its reach, and
    /// nothing at an extent's end.
    pub fn take(
        &mut self,
        (start, bytes, is_end): (u64, &[u8], bool),
        summer: &Summer,
        output: &mut impl Write,
    ) -> io::Result<usize> {
        let (mut done, mut at) = (0, 0);
        while at < bytes.len() && (is_end || bytes.len() - at >= self.reach()) {
            let (skipped, found) = self.find(start + at as u64, &bytes[at..], summer);
            at += skipped;
            if let Some(number) = found {
                let range = self.base.range(number);
                let copy = Step::Copy { from: range.start, len: range.end - range.start };
                self.put(start + done as u64, Step::New(&bytes[done..at]), output)?;
                self.put(start + at as u64, copy, output)?;
                self.is_used[number as usize] = true;
                self.following = Some(number + 1).filter(|&next| next < self.base.count);
                at += copy.len() as usize;
                done = at;
            }
        }
        self.hash.add(start, &bytes[..at]);
        self.put(start + done as u64, Step::New(&bytes[done..at]), output).map(|()| at)
    }

    fn put(&mut self, offset: u64, step: Step, output: &mut impl Write) -> io::Result<()> {
        let is_unmoved =
            step.len() == 0 || matches!(step, Step::Copy { from, .. } if from == offset);
        self.unmoved = self.unmoved.filter(|_| is_unmoved).map(|len| len + step.len());
        self.writer.put(offset, step, output)
    }

    /// Says how many bytes are new, and which block comes after them.
    fn find(&mut self, offset: u64, bytes: &[u8], summer: &Summer) -> (usize, Option<u32>) {
        let aligned =
            self.base.first_from(offset).filter(|&it| self.base.range(it).start == offset);
        let mut expected =
            aligned.into_iter().chain(self.following.filter(|&it| Some(it) != aligned));
        if let Some(number) = expected.find(|&it| self.is_at(it, offset, bytes, summer)) {
            return (0, Some(number));
        }
        // Rolling stops where the next block was, since only there is an odd or repeated one found.
        let block = self.base.block as usize;
        let next = self
            .base
            .first_from(offset + 1)
            .map_or(u64::MAX, |it| self.base.range(it).start - offset);
        let limit = next.min(block.min(bytes.len()) as u64) as usize;
        let Some((first, ahead)) = bytes.split_at_checked(block) else { return (limit, None) };
        let lookup = self.lookup.take().unwrap_or_else(|| Lookup::of(&self.base));
        let (count, mut rolling) = (limit.min(ahead.len() + 1), Rolling::of(first));
        let (mut alarms, mut found) = (0, (limit, None));
        'rolling: for start in (0..count).step_by(BATCH) {
            let weaks = &mut [0; BATCH][..BATCH.min(count - start)];
            // The last position of all has no byte after it.
            let rolls = first[start..].iter().zip(&ahead[start..]).take(weaks.len());
            let rolled = rolls.len();
            for (weak, (&leaving, &entering)) in weaks.iter_mut().zip(rolls) {
                *weak = rolling.value();
                rolling = rolling.rolled(leaving, entering, block as u32);
            }
            weaks[rolled..].fill(rolling.value());
            for (at, number) in
                lookup.find(weaks, &self.base).filter(|it| !self.is_used[it.1 as usize])
            {
                if self.is_at(number, offset + (start + at) as u64, &bytes[start + at..], summer) {
                    found = (start + at, Some(number));
                }
                alarms += 1;
                if found.1.is_some() || alarms == FALSE_ALARMS {
                    break 'rolling;
                }
            }
        }
        self.lookup = Some(lookup);
        found
    }

    fn is_at(&self, number: u32, offset: u64, bytes: &[u8], summer: &Summer) -> bool {
        let (range, sum) = (self.base.range(number), self.base.sum(number));
        let len = range.end - range.start;
        let Some(bytes) = bytes.get(..len as usize).filter(|_| !self.is_used[number as usize])
        else {
            return false;
        };
        match summer.known(&(offset..offset + len)) {
            Some(known) => known == sum,
            None => {
                Rolling::of(bytes).value() == sum.weak
                    && halves(blake3::hash(bytes))[0] == sum.strong
            }
        }
    }

    /// Whether a file of this size has just the base's bytes and holes, and nothing has gone out.
    pub fn is_same(&self, size: u64) -> bool {
        self.writer.span == 0 && size == self.base.size && self.unmoved == Some(self.base.data_len)
    }

    /// `base` is a key, or empty for the file's own.
    pub fn finish(
        self,
        member: &mut Member,
        base: Vec<u8>,
        output: &mut impl Write,
    ) -> io::Result<()> {
        member.entry.patch = Some(Patch { base, hash: self.hash.finish(member.entry.size) }.into());
        self.writer.finish(member, output)
    }
}
