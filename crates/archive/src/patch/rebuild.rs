//! Getting files out of a chain, from the newest archive back. Each archive is opened once, and each
//! byte is written once, however many nights have patched it.

use std::collections::BTreeMap;
use std::io;

use sivcrypt_format::ErrorKind;
use zeroize::Zeroizing;

use super::content::ContentHash;
use crate::catalog::{Catalog, Item};
use crate::chain::{Readers, of};
use crate::entry::{Entry, Member};
use crate::error::{Error, Fault};
use crate::name;
use crate::tar::read::TarReader;
use crate::tar::step::Step;

/// Where files come together, in no order. Each is known by its place among the jobs.
pub(crate) trait Canvas {
    fn describe(&mut self, file: usize, member: &Member) -> Result<(), Error>;

    /// Says where `get` finds these bytes.
    fn put(&mut self, file: usize, offset: u64, bytes: &[u8]) -> Result<u64, Error>;

    fn get(&mut self, file: usize, at: u64, buffer: &mut [u8]) -> Result<(), Error>;
}

/// Bytes of a file, and where they are: in an earlier version, or on the canvas.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub offset: u64,
    pub len: u64,
    pub at: u64,
}

/// Joins the piece to the last, if it continues that.
fn push(pieces: &mut Vec<Piece>, piece: Piece) -> io::Result<()> {
    match pieces.last_mut() {
        Some(last) if (last.offset + last.len, last.at + last.len) == (piece.offset, piece.at) => {
            last.len += piece.len
        }
        _ => pieces.try_reserve(1).map(|()| pieces.push(piece))?,
    }
    Ok(())
}

fn sort(pieces: &mut Vec<Piece>, key: impl Fn(&Piece) -> u64) {
    pieces.sort_unstable_by_key(key);
    pieces.dedup_by(|next, last| {
        let continues = (last.offset + last.len, last.at + last.len) == (next.offset, next.at);
        last.len += if continues { next.len } else { 0 };
        continues
    });
}

/// One file on its way.
pub(crate) struct Job {
    pub top: Item,
    /// Archives before this place in the chain are not read.
    floor: u32,
    /// The version that `wanted` are ranges of.
    pub base: Item,
    pub wanted: Vec<Piece>,
    pub written: Vec<Piece>,
    /// While a version is read: how many of `wanted` are past, and what its own base must give.
    passed: usize,
    next: Vec<Piece>,
    /// In a salvage, the versions that it has come through. After a failure, those that share it.
    pub lineage: Vec<Item>,
    pub failure: Option<Error>,
}

impl Job {
    pub fn new(top: Item, floor: u32, catalog: &Catalog) -> Self {
        let whole = Piece { offset: 0, len: catalog.entry(top).size, at: 0 };
        let (wanted, (written, passed, next, lineage, failure)) =
            (Vec::from_iter((whole.len > 0).then_some(whole)), Default::default());
        Self { top, floor, base: top, wanted, written, passed, next, lineage, failure }
    }

    fn take(
        &mut self,
        file: usize,
        (start, step): (u64, Step),
        canvas: &mut dyn Canvas,
    ) -> Result<(), Error> {
        let end = start + step.len();
        while let Some(&wanted) = self.wanted.get(self.passed).filter(|it| it.at < end) {
            let (first, last) = (wanted.at.max(start), (wanted.at + wanted.len).min(end));
            if first < last {
                let (offset, len, within) =
                    (wanted.offset + (first - wanted.at), last - first, first - start);
                match step {
                    Step::Hole(_) => Ok(()),
                    Step::Copy { from, .. } => {
                        push(&mut self.next, Piece { offset, len, at: from + within })
                    }
                    Step::New(bytes) => {
                        let at =
                            canvas.put(file, offset, &bytes[within as usize..][..len as usize])?;
                        push(&mut self.written, Piece { offset, len, at })
                    }
                }
                .map_err(|error| Error::io("rebuild a file", "", error))?;
            }
            if wanted.at + wanted.len > end {
                break;
            }
            self.passed += 1;
        }
        Ok(())
    }

    /// For when a version has been read: moves on to its base.
    fn descend(&mut self, read: &Entry, catalog: &Catalog) -> Result<(), Error> {
        (self.wanted, self.passed) = (std::mem::take(&mut self.next), 0);
        sort(&mut self.wanted, |piece| piece.at);
        let (Some(patch), Some(last)) = (&read.patch, self.wanted.last()) else { return Ok(()) };
        let wrong = |why| Fault::BadPatch(read.path(), why).of(catalog.number(self.base));
        let key = if patch.base.is_empty() { read.key() } else { name::key(&patch.base) };
        let (base, _) =
            catalog.file_before(key, self.base).ok_or_else(|| wrong("its base is missing"))?;
        if last.at + last.len > catalog.entry(base).size {
            return Err(wrong("it reaches past its base"));
        }
        self.base = base;
        Ok(())
    }

    /// Shows what was written, in order.
    pub fn show(
        &self,
        file: usize,
        canvas: &mut dyn Canvas,
        mut take: impl FnMut(u64, &[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let longest = self.written.iter().map(|piece| piece.len).max().unwrap_or(0).min(256 << 10);
        let mut buffer = Zeroizing::new(vec![0; longest as usize]);
        for piece in &self.written {
            for done in (0..piece.len).step_by(buffer.len()) {
                let bytes = &mut buffer[..(piece.len - done).min(longest) as usize];
                canvas.get(file, piece.at + done, bytes)?;
                take(piece.offset + done, bytes)?;
            }
        }
        Ok(())
    }

    fn check(
        &mut self,
        file: usize,
        catalog: &Catalog,
        canvas: &mut dyn Canvas,
    ) -> Result<(), Error> {
        sort(&mut self.written, |piece| piece.offset);
        let entry = catalog.entry(self.top);
        let Some(patch) =
            entry.patch.as_ref().filter(|_| self.wanted.is_empty() && self.failure.is_none())
        else {
            return Ok(());
        };
        let mut hash = ContentHash::new();
        self.show(file, canvas, |offset, bytes| {
            hash.add(offset, bytes);
            Ok(())
        })?;
        if hash.finish(entry.size) == patch.hash {
            return Ok(());
        }
        // Wrong bytes came across a gap, so they are in every version since.
        let crossing = self.lineage.windows(2).position(|it| catalog.has_gap_between(it[1], it[0]));
        self.lineage.truncate(crossing.unwrap_or(0) + 1);
        Err(Fault::BadPatch(entry.path(), "it does not give the file that was packed")
            .of(catalog.number(self.top)))
    }

    /// Outside a salvage, one failure ends all.
    fn settle(&mut self, result: Result<(), Error>, salvages: bool) -> Result<(), Error> {
        match result {
            Err(error) if salvages && error.kind() == ErrorKind::Damaged => {
                self.failure = Some(error)
            }
            result => result?,
        }
        Ok(())
    }
}

/// Brings each job to its end or its floor. What has reached its end has been checked.
pub(crate) fn rebuild(
    (catalog, readers): (&Catalog, &mut Readers),
    jobs: &mut [Job],
    canvas: &mut dyn Canvas,
) -> Result<(), Error> {
    let (mut waiting, salvages) = (BTreeMap::<Item, Vec<usize>>::new(), readers.salvages);
    jobs.iter().enumerate().for_each(|(file, job)| waiting.entry(job.top).or_default().push(file));
    while let Some((&Item { archive, .. }, _)) = waiting.last_key_value() {
        let mut due = waiting.split_off(&Item { archive, row: 0 });
        while let Some((&first, _)) = due.first_key_value() {
            let (index, number) = (catalog.index(first), catalog.number(first));
            let adjacent =
                due.keys().zip(first.row..).take_while(|(item, row)| item.row == *row).count()
                    as u32;
            let (reader, start) = (readers.open(number)?, index.offset(first.row));
            reader.select(start..index.offset(first.row + adjacent)).map_err(of(number))?;
            let mut tar = TarReader::new(reader, number, start);
            for _ in 0..adjacent {
                let Some((item, files)) = due.pop_first() else { break };
                let entry = catalog.entry(item);
                let member = tar.expect_showing(&entry, &mut |offset, step| {
                    files.iter().try_for_each(|&file| jobs[file].take(file, (offset, step), canvas))
                });
                let member = match member {
                    Err(error) if salvages && error.kind() == ErrorKind::Damaged => None,
                    member => Some(member?),
                };
                for &file in &files {
                    let job = &mut jobs[file];
                    job.lineage.extend(salvages.then_some(item));
                    let has_its_bytes = item != job.top && job.passed == job.wanted.len();
                    let result = match &member {
                        Some(member) if item == job.top => canvas.describe(file, member),
                        None if !has_its_bytes => {
                            Err(Fault::BadPatch(entry.path(), "it is damaged").of(number))
                        }
                        _ => Ok(()),
                    };
                    let result = result.and_then(|()| job.descend(&entry, catalog));
                    job.settle(result, salvages)?;
                    if job.failure.is_none()
                        && !job.wanted.is_empty()
                        && job.base.archive >= job.floor
                    {
                        waiting.entry(job.base).or_default().push(file);
                    }
                }
                if member.is_none() {
                    break;
                }
            }
        }
    }
    jobs.iter_mut().enumerate().try_for_each(|(file, job)| {
        let result = job.check(file, catalog, canvas);
        job.settle(result, salvages)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces<const N: usize>(numbers: [[u64; 3]; N]) -> Vec<Piece> {
        numbers.map(|[offset, len, at]| Piece { offset, len, at }).into()
    }

    fn numbers(pieces: &[Piece]) -> Vec<[u64; 3]> {
        pieces.iter().map(|it| [it.offset, it.len, it.at]).collect()
    }

    #[test]
    fn pieces_join_only_if_both_places_continue() {
        for (next, expected) in [
            ([5, 1, 7], vec![[2, 4, 4]]),
            ([6, 1, 7], vec![[2, 3, 4], [6, 1, 7]]),
            ([5, 1, 12], vec![[2, 3, 4], [5, 1, 12]]),
        ] {
            let (mut pushed, mut sorted) = (pieces([[2, 3, 4]]), pieces([next, [2, 3, 4]]));
            push(&mut pushed, sorted[0]).unwrap();
            sort(&mut sorted, |piece| piece.at);
            assert_eq!([numbers(&pushed), numbers(&sorted)], [expected.clone(), expected]);
        }
    }

    struct Untouched;

    impl Canvas for Untouched {
        fn describe(&mut self, _: usize, _: &Member) -> Result<(), Error> {
            unreachable!()
        }

        fn put(&mut self, _: usize, _: u64, _: &[u8]) -> Result<u64, Error> {
            unreachable!()
        }

        fn get(&mut self, _: usize, _: u64, _: &mut [u8]) -> Result<(), Error> {
            unreachable!()
        }
    }

    /// A salvage then needs no more of this version.
    #[test]
    fn a_piece_is_past_with_its_last_byte_and_takes_nothing_of_the_next_step() {
        for (step, expected) in [
            ((0, Step::Copy { from: 100, len: 10 }), &[[0, 6, 104]][..]),
            ((10, Step::New(b"after a hole")), &[]),
        ] {
            let (top, wanted) = (Item { archive: 0, row: 0 }, pieces([[0, 6, 4]]));
            let (floor, written, passed, next, lineage, failure) = Default::default();
            let mut job =
                Job { top, floor, base: top, wanted, written, passed, next, lineage, failure };
            job.take(0, step, &mut Untouched).unwrap();
            assert_eq!((&numbers(&job.next)[..], job.passed), (expected, 1));
        }
    }
}
