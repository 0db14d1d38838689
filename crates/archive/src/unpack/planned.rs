//! Reading the members that a plan wants from one archive, and checking each against the index.

use std::io;

use sivcrypt_format::Indexed;

use super::plan::Plan;
use super::tree::Tree;
use crate::catalog::Item;
use crate::entry::{Kind, Member};
use crate::error::{Error, Fault, Notice};
use crate::index::Index;
use crate::read::{as_damage, explain};
use crate::tar::read::{Scanner, Visitor};

const FRAME: u64 = Indexed::FRAME_SIZE as u64;

pub(super) struct Planned<'r, 'a> {
    /// The archive's place among those given.
    pub number: usize,
    pub index: &'r Index,
    /// The member that comes next, or is being read.
    pub item: Item,
    pub plan: &'r mut Plan,
    pub tree: &'r mut Tree<'a>,
}

impl Planned<'_, '_> {
    /// A whole read also checks the seek table and the signature's trailer. Salvage starts as one,
    /// and after damage goes on like a selection: with each stretch of frames that is wanted.
    pub fn unpack(
        &mut self,
        archive: &mut Indexed,
        whole: bool,
        salvages: bool,
    ) -> Result<(), Error> {
        // If the index was rebuilt, the damage is known.
        let mut is_damage_reported = self.index.id.is_none();
        let mut survive = |planned: &mut Self, error| {
            let fault = as_damage(error, salvages)?;
            if !std::mem::replace(&mut is_damage_reported, true) {
                (planned.tree.notify)(Notice::Damage(planned.number, fault));
            }
            planned.tree.abandon()
        };
        if whole && self.index.id.is_some() {
            match self.read_whole(archive) {
                Ok(()) => return Ok(()),
                Err(error) => survive(self, error)?,
            }
        }
        let mut from = 0;
        while let Some((first, last)) = self.next_stretch(from) {
            let (number, range) = (self.number, self.start_of(first)..self.end_of(last));
            self.item.row = first as u32;
            let mut scanner = Scanner::new(number, range.start, &mut *self);
            let result = archive.read_range(range, &mut scanner);
            let reached = scanner.position;
            from = match explain(result, number, &mut scanner.failure, None) {
                Ok(()) if self.item.row as usize == last + 1 => last + 1,
                Ok(()) => return Err(Fault::Disagreement.of(number)),
                Err(error) => {
                    survive(self, error)?;
                    let records = &self.index.rows[..self.index.record_count];
                    records.partition_point(|row| row.offset / FRAME <= reached / FRAME)
                }
            };
        }
        Ok(())
    }

    fn read_whole(&mut self, archive: &mut Indexed) -> Result<(), Error> {
        let (number, index) = (self.number, self.index);
        let (mut scanner, mut second_index) = (Scanner::new(number, 0, self), Same(&index.bytes));
        let result = archive.decrypt(&mut scanner, &mut second_index);
        explain(result, number, &mut scanner.failure, None)?;
        let agrees = scanner.is_closed()
            && scanner.link == Some(index.link)
            && scanner.visitor.item.row as usize == index.record_count
            && second_index.0.is_empty();
        if agrees { Ok(()) } else { Err(Fault::Disagreement.of(number)) }
    }

    /// The first and the last of the next wanted records with no unneeded frame between them.
    /// Without a seek table each read starts at the beginning, so there is then only one.
    fn next_stretch(&self, from: usize) -> Option<(usize, usize)> {
        let wanted = &self.plan.wanted[self.item.archive as usize];
        let mut rows = (from..wanted.len()).filter(|&row| wanted[row]);
        let first = rows.next()?;
        let mut last = first;
        for row in rows {
            let is_near = self.start_of(row) / FRAME <= self.end_of(last).div_ceil(FRAME);
            if !is_near && self.index.id.is_some() {
                break;
            }
            last = row;
        }
        Some((first, last))
    }

    fn start_of(&self, row: usize) -> u64 {
        self.index.rows[row].offset
    }

    fn end_of(&self, row: usize) -> u64 {
        self.start_of(row) + self.index.entry(&self.index.rows[row]).span
    }
}

impl Visitor for &mut Planned<'_, '_> {
    fn begin(&mut self, mut member: Member) -> Result<(), Error> {
        let record = self.index.rows[..self.index.record_count].get(self.item.row as usize);
        if record.is_none_or(|record| self.index.entry(record) != member.entry) {
            return Err(Fault::Disagreement.of(self.number));
        }
        if member.entry.kind == Kind::Folder {
            if *self.plan.wants(self.item) {
                self.tree.complete_folder(member);
            }
        } else if *self.plan.wants(self.item) {
            if let Some(alias) = self.plan.aliases.get(&self.item) {
                member.entry.name.clone_from(alias);
            }
            self.tree.begin(member)?;
        }
        Ok(())
    }

    fn data(&mut self, offset: u64, bytes: &[u8]) -> Result<(), Error> {
        self.tree.data(offset, bytes)
    }

    fn end(&mut self) -> Result<(), Error> {
        *self.plan.wants(self.item) = false;
        self.item.row += 1;
        self.tree.end()
    }
}

/// What is left of an index that must come again.
struct Same<'a>(&'a [u8]);

impl io::Write for Same<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 = self.0.strip_prefix(bytes).ok_or_else(|| io::Error::other("the index changed"))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
