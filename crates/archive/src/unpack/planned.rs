//! Reading the members that a plan wants from one archive, and checking each against the index.

use std::io::Seek;
use std::ops::Range;

use sivcrypt_format::Reader;

use super::plan::Plan;
use super::tree::Tree;
use crate::catalog::Item;
use crate::entry::Kind;
use crate::error::{Error, Fault, Notice};
use crate::index::Index;
use crate::read::{as_damage, of};
use crate::tar::read::TarReader;

/// The most that a frame holds. To pass over less is no cheaper than to read it.
const FRAME: u64 = 1 << 20;

pub(super) struct Planned<'r, 'a> {
    /// The archive's place among those given, and in the chain.
    pub number: usize,
    pub place: u32,
    pub index: &'r Index,
    pub plan: &'r mut Plan,
    pub tree: &'r mut Tree<'a>,
}

impl Planned<'_, '_> {
    /// A whole read also checks the seek table and the signature's trailer. Salvage starts as one,
    /// and after damage goes on like a selection: with each stretch of frames that is wanted.
    pub fn unpack(&mut self, archive: &mut Reader, whole: bool) -> Result<(), Error> {
        let (number, salvages) = (self.number, archive.salvages());
        // If the index was rebuilt, the damage is known.
        let mut is_damage_reported = self.index.id.is_none();
        let mut survive = |planned: &mut Self, error| {
            let fault = as_damage(error, salvages)?;
            if !std::mem::replace(&mut is_damage_reported, true) {
                (planned.tree.notify)(Notice::Damage(number, fault));
            }
            planned.tree.abandon()
        };
        if (whole || salvages) && self.index.id.is_some() {
            match self.read_whole(archive) {
                Ok(()) => return Ok(()),
                Err(error) => survive(self, error)?,
            }
        }
        let mut from = 0;
        while let Some((first, last)) = self.next_stretch(from) {
            archive.select(self.start_of(first)..self.end_of(last)).map_err(of(number))?;
            let mut tar = TarReader::new(archive, number, self.start_of(first));
            from = last + 1;
            if let Err(error) = self.read_rows(&mut tar, first..from) {
                survive(self, error)?;
                // The reader stands after what is lost, unless nothing leads past that.
                let reached = tar.position;
                let Some(next) = archive.stream_position().ok().filter(|&at| at > reached) else {
                    break;
                };
                from = self.index.rows[..self.index.record_count]
                    .partition_point(|row| row.offset < next);
            }
        }
        Ok(())
    }

    fn read_whole(&mut self, archive: &mut Reader) -> Result<(), Error> {
        archive.keep_index();
        archive.select(0..u64::MAX).map_err(of(self.number))?;
        let mut tar = TarReader::new(archive, self.number, 0);
        let agrees = tar.opening()? == self.index.link
            && self
                .read_rows(&mut tar, 0..self.index.record_count)
                .and_then(|()| tar.next())?
                .is_none()
            && archive.index().map_err(of(self.number))? == self.index.bytes;
        if agrees { Ok(()) } else { Err(Fault::Disagreement.of(self.number)) }
    }

    fn read_rows(&mut self, tar: &mut TarReader, rows: Range<usize>) -> Result<(), Error> {
        for row in rows {
            let (item, record) =
                (Item { archive: self.place, row: row as u32 }, &self.index.rows[row]);
            let member = tar.next()?.filter(|member| member.entry == self.index.entry(record));
            let mut member = member.ok_or_else(|| Fault::Disagreement.of(self.number))?;
            if !*self.plan.wants(item) {
                continue;
            } else if member.entry.kind == Kind::Folder {
                self.tree.complete_folder(member);
            } else {
                if let Some(alias) = self.plan.aliases.get(&item) {
                    member.entry.name.clone_from(alias);
                }
                self.tree.member(member, tar)?;
            }
            *self.plan.wants(item) = false;
        }
        Ok(())
    }

    /// The first and the last of the next wanted records with no unneeded frame between them.
    /// Without a seek table each read starts at the beginning, so there is then only one.
    fn next_stretch(&self, from: usize) -> Option<(usize, usize)> {
        let wanted = &self.plan.wanted[self.place as usize];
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
