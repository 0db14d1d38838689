//! Reading the members that a plan wants from one archive, and checking each against the index.

use std::io::Seek;
use std::ops::Range;

use sivcrypt_format::Reader;

use super::plan::Plan;
use super::tree::Tree;
use crate::catalog::Item;
use crate::chain::{Readers, as_damage, of};
use crate::entry::Kind;
use crate::error::{Error, Fault, Notice};
use crate::index::Index;
use crate::tar::read::TarReader;

/// The most that a frame holds. To pass over less is no cheaper than to read it.
const FRAME: u64 = 1 << 20;

pub(super) struct Planned<'r, 'c, 'a> {
    /// The archive's place among those given, and in the chain.
    pub number: usize,
    pub place: u32,
    pub index: &'r Index,
    pub plan: &'r mut Plan<'c>,
    pub tree: &'r mut Tree<'a>,
}

impl Planned<'_, '_, '_> {
    /// A whole read also checks the seek table and the signature's trailer. Salvage starts as one,
    /// and after damage goes on like a selection: with each stretch of frames that is wanted.
    pub fn unpack(&mut self, readers: &mut Readers, whole: bool) -> Result<(), Error> {
        let (number, salvages) = (self.number, readers.salvages);
        if !whole && !salvages && self.next_stretch(0).is_none() {
            return Ok(());
        }
        let archive = readers.open(number)?;
        // If the index was rebuilt, the damage is known.
        let mut is_damage_reported = self.index.id.is_none();
        let mut survive = |planned: &mut Self, error| {
            let fault = as_damage(error, salvages)?;
            if !std::mem::replace(&mut is_damage_reported, true) {
                (planned.tree.notify)(Notice::Damage(number, fault));
            }
            Ok::<_, Error>(())
        };
        if (whole || salvages) && self.index.id.is_some() {
            match self.read_whole(archive) {
                Ok(()) => return Ok(()),
                Err(error) => survive(self, error)?,
            }
        }
        let mut from = 0;
        while let Some((first, last)) = self.next_stretch(from) {
            archive
                .select(self.index.offset(first)..self.index.offset(last + 1))
                .map_err(of(number))?;
            let mut tar = TarReader::new(archive, number, self.index.offset(first));
            from = last + 1;
            if let Err(error) = self.read_rows(&mut tar, first..from) {
                survive(self, error)?;
                // The reader stands after what is lost, unless nothing leads past that.
                let reached = tar.position;
                let Some(next) = archive.stream_position().ok().filter(|&at| at > reached) else {
                    break;
                };
                from = self.index.row_from(next);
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
            && self.is_same_index(archive)?;
        if agrees { Ok(()) } else { Err(Fault::Disagreement.of(self.number)) }
    }

    fn is_same_index(&self, archive: &mut Reader) -> Result<bool, Error> {
        let (mut index, mut hasher) =
            (archive.index().map_err(of(self.number))?, blake3::Hasher::new());
        std::io::copy(&mut index, &mut hasher)
            .map_err(|error| Fault::from(error).of(self.number))?;
        Ok(hasher.finalize() == self.index.hash)
    }

    fn read_rows(&mut self, tar: &mut TarReader, rows: Range<u32>) -> Result<(), Error> {
        for row in rows {
            let (item, mut member) =
                (Item { archive: self.place, row }, tar.expect(&self.index.entry(row))?);
            if !*self.plan.wants(item) || member.entry.patch.is_some() {
                continue;
            } else if member.entry.kind == Kind::Folder {
                self.tree.folder(&member)?;
            } else {
                member.entry.name = self.plan.alias(item).unwrap_or(member.entry.name);
                self.tree.member(&member, tar)?;
            }
            *self.plan.wants(item) = false;
        }
        Ok(())
    }

    /// The first and the last of the next wanted records with no unneeded frame between them.
    /// Without a seek table each read starts at the beginning, so there is then only one.
    fn next_stretch(&self, from: u32) -> Option<(u32, u32)> {
        let wanted = &self.plan.wanted[self.place as usize];
        let mut rows = (from..wanted.len() as u32)
            .filter(|&row| wanted[row as usize] && !self.index.is_patch(row));
        let first = rows.next()?;
        let mut last = first;
        for row in rows {
            let is_near =
                self.index.offset(row) / FRAME <= self.index.offset(last + 1).div_ceil(FRAME);
            if !is_near && self.index.id.is_some() {
                break;
            }
            last = row;
        }
        Some((first, last))
    }
}
