//! One archive in the place of the last few of a chain.

use std::io::{self, Read, Write};
use std::path::Path;

use sivcrypt_format::{Place, Writer};

use crate::catalog::{Catalog, Item, Quality};
use crate::chain::{Archive, Readers, of};
use crate::entry::{Entry, Kind, Link, Member};
use crate::error::{Error, Fault};
use crate::index::{self, Role};
use crate::name;
use crate::patch::rebuild::{Job, Piece};
use crate::patch::scratch::Scratch;
use crate::tar::patch::PatchWriter;
use crate::tar::read::TarReader;
use crate::tar::step::Step;
use crate::tar::write;

/// An entry of the new archive.
struct Taken {
    named: Item,
    /// It differs for a hard link whose target has moved on, which becomes a file.
    content: Item,
}

/// Writes an archive that gives just what the newest of `chain` does, and has its id, but builds on
/// only the `kept` oldest. Files come together in `folder`, encrypted and with no name.
pub fn merge<'a>(
    (chain, kept): (Vec<Archive<'a>>, u32),
    place: Place,
    mut writer: Writer<impl Write>,
    folder: &Path,
) -> Result<(), Error> {
    let mut readers = Readers::new(chain);
    let catalog = &readers.catalog(&mut drop)?;
    let (Some(newest), Some((number, oldest))) =
        (catalog.newest(), catalog.indexes.get(kept as usize))
    else {
        return Err(Fault::Stranger.of(0));
    };
    let parent = catalog.indexes[..kept as usize].last().and_then(|(_, index)| index.id);
    let link = Link { sequence: newest.link.sequence, parent: parent.unwrap_or_default() };
    let mut index = index::Builder::new();
    let taken = choose(catalog, kept, &mut index)?;
    newest.marks().try_for_each(|(key, mark)| index.mark(&key, mark))?;

    // The oldest archive is mostly the largest, and its members come in the order that is needed.
    let is_direct = |it: &Taken| {
        it.named == it.content && it.named.archive == kept && !oldest.is_patch(it.named.row)
    };
    let floor = |it: &Taken| if it.named == it.content { kept } else { 0 };
    let others =
        Vec::from_iter(taken.iter().filter(|it| !is_direct(it)).map(|it| (it.content, floor(it))));
    let (mut scratch, jobs) = Scratch::fill((catalog, &mut readers), &others, folder)?;
    let has_patches = jobs.iter().any(|job| !job.wanted.is_empty());
    writer.set_place(Place { has_patches, ..place }).map_err(Error::Output)?;
    writer.write_all(&write::opening(&link)).map_err(Error::writing)?;

    let reader = readers.open(*number)?;
    reader.select(oldest.offset(0)..oldest.offset(oldest.record_count)).map_err(of(*number))?;
    let (mut tar, mut next_row) = (TarReader::new(reader, *number, oldest.offset(0)), 0);
    let mut jobs = jobs.into_iter().enumerate();
    for it in &taken {
        writer.end_part().map_err(Error::Output)?;
        let mut entry = match (!is_direct(it)).then(|| jobs.next()).flatten() {
            Some((file, job)) => {
                let mut member = scratch.member(file)?;
                member.entry.name = catalog.entry(it.named).name;
                write_rebuilt((file, job), &mut scratch, member, catalog, &mut writer)?
            }
            None => {
                let passed = std::mem::replace(&mut next_row, it.named.row + 1)..it.named.row;
                passed.into_iter().try_for_each(|row| tar.expect(&oldest.entry(row)).map(drop))?;
                copy_member(tar.expect(&oldest.entry(it.named.row))?, &mut tar, &mut writer)?
            }
        };
        entry.is_new = kept > 0 && catalog.find(entry.key(), kept - 1).is_none();
        index.add(&entry)?;
    }
    writer.end_part().map_err(Error::Output)?;
    writer.write_all(&write::CLOSING).map_err(Error::writing)?;
    let (index, _) = index.finish(&link, |_| newest.id.unwrap_or_default());
    writer.finish_with_index(&index).map(drop).map_err(Error::Output)
}

/// Gives what is to be stored, and makes the notes.
fn choose(catalog: &Catalog, kept: u32, index: &mut index::Builder) -> Result<Vec<Taken>, Error> {
    let mut taken = Vec::new();
    for (row, chosen) in catalog.names().filter(|(row, _)| row.archive >= kept) {
        let key = catalog.key(row);
        let before = kept.checked_sub(1).and_then(|place| catalog.find(&key, place));
        let Some((named, quality)) = chosen else {
            before.map_or(Ok(()), |_| index.note(&key, Role::Deleted))?;
            continue;
        };
        if named.archive < kept {
            continue;
        }
        let (source, quality) = catalog.content(named, quality)?;
        let target_now = catalog.find(&catalog.key(source), u32::MAX).map(|it| it.0);
        let content = if target_now == Some(source) { named } else { source };
        // With the note, it would give way to a file that was deleted in between.
        let would_give_way = before.is_some_and(|(it, was)| {
            was != Quality::Partial && catalog.entry(it).kind == Kind::File
        });
        let is_partial = quality == Quality::Partial && content == source && !would_give_way;
        if is_partial {
            index.note(&key, Role::Partial)?;
        }
        taken.push(Taken { named, content });
    }
    Ok(taken)
}

fn copy_member(
    mut member: Member,
    tar: &mut TarReader,
    output: &mut impl Write,
) -> Result<Entry, Error> {
    let extents = tar.extents();
    output.write_all(&write::headers(&mut member, &extents)?).map_err(Error::writing)?;
    while let Some((_, bytes)) = tar.data()? {
        output.write_all(bytes).map_err(Error::writing)?;
    }
    output.write_all(write::padding(write::data_len(&extents))).map_err(Error::writing)?;
    Ok(member.entry)
}

/// A file that needs nothing of the kept archives is stored whole.
fn write_rebuilt(
    (file, mut job): (usize, Job),
    scratch: &mut Scratch,
    mut member: Member,
    catalog: &Catalog,
    output: &mut impl Write,
) -> Result<Entry, Error> {
    let Some(mut patch) = member.entry.patch.take().filter(|_| !job.wanted.is_empty()) else {
        return write_whole((file, &job), scratch, member, output);
    };
    patch.base = Some(catalog.key(job.base))
        .filter(|it| it != name::key(&member.entry.name))
        .unwrap_or_default();
    member.entry.patch = Some(patch);
    let mut copies = std::mem::take(&mut job.wanted);
    copies.sort_unstable_by_key(|piece| std::cmp::Reverse(piece.offset));
    let mut writer = PatchWriter::new();
    let mut put = |offset: u64, bytes: &[u8]| {
        while let Some(Piece { offset, len, at }) = copies.pop_if(|piece| piece.offset < offset) {
            writer.put(offset, Step::Copy { from: at, len }, output).map_err(Error::writing)?;
        }
        writer.put(offset, Step::New(bytes), output).map_err(Error::writing)
    };
    job.show(file, scratch, &mut put)?;
    put(member.entry.size, &[])?;
    writer.finish(&mut member, output).map(|()| member.entry).map_err(Error::writing)
}

fn write_whole(
    (file, job): (usize, &Job),
    scratch: &mut Scratch,
    mut member: Member,
    output: &mut impl Write,
) -> Result<Entry, Error> {
    let mut pieces = job.written.iter().map(|it| it.offset..it.offset + it.len);
    let extents =
        write::extents(member.entry.size, |from| Ok::<_, Error>(pieces.find(|it| it.end > from)))?;
    let len = write::data_len(&extents);
    member.is_sparse = len < member.entry.size;
    output.write_all(&write::headers(&mut member, &extents)?).map_err(Error::writing)?;
    // Extents are whole blocks, so they can take in some of a hole.
    let (mut left, mut passed, mut written) = (&extents[..], 0, 0);
    let mut put = |at: u64, bytes: &[u8]| {
        let zeros = at - std::mem::replace(&mut written, at + bytes.len() as u64);
        let result =
            io::copy(&mut io::repeat(0).take(zeros), output).and_then(|_| output.write_all(bytes));
        result.map_err(Error::writing)
    };
    job.show(file, scratch, |offset, bytes| {
        while left[0].end <= offset {
            (passed, left) = (passed + write::data_len(&left[..1]), &left[1..]);
        }
        put(passed + (offset - left[0].start), bytes)
    })?;
    put(len, write::padding(len)).map(|()| member.entry)
}
