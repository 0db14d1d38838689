//! One file's content, to any output.

use std::io::{self, Read, Write};

use sivcrypt_format::Reader;

use super::selection::Selection;
use crate::catalog::Catalog;
use crate::entry::Kind;
use crate::error::{Error, Fault, Notice};
use crate::read::of;
use crate::tar::read::TarReader;

pub(super) fn extract(
    (catalog, archives): (&Catalog, &mut [Reader]),
    selection: &Selection,
    output: &mut dyn Write,
    notify: &mut dyn FnMut(Notice),
) -> Result<u64, Error> {
    let entries = catalog.tree().map(|(item, quality)| (item, quality, catalog.entry(item)));
    let mut chosen =
        entries.filter(|(.., entry)| selection.has(&entry.name, entry.kind == Kind::Folder));
    let (first, others) = (chosen.next(), chosen.count());
    selection.check_all_matched()?;
    let (mut item, mut quality, named) = first.filter(|_| others == 0).ok_or(Error::NotOneFile)?;
    if named.kind == Kind::HardLink {
        let lost = Fault::Malformed("a hard link has no target").of(catalog.number(item));
        (item, quality) = catalog.source(item, &named).ok_or(lost)?;
    }
    let (entry, index, number) = (catalog.entry(item), catalog.index(item), catalog.number(item));
    if entry.kind != Kind::File {
        return Err(Error::NotOneFile);
    }
    let archive = &mut archives[number];
    archive.select(index.offset(item.row)..index.offset(item.row + 1)).map_err(of(number))?;
    let (mut tar, mut position) = (TarReader::new(archive, number, index.offset(item.row)), 0);
    tar.expect(&entry)?;
    let mut put = |offset: u64, bytes: &[u8]| {
        let hole = offset - std::mem::replace(&mut position, offset + bytes.len() as u64);
        let written =
            io::copy(&mut io::repeat(0).take(hole), output).and_then(|_| output.write_all(bytes));
        written.map_err(|error| Error::Output(sivcrypt_format::Error::Write(error.into())))
    };
    while let Some((offset, bytes)) = tar.data()? {
        put(offset, bytes)?;
    }
    put(entry.size, &[])?;
    quality.problem().into_iter().for_each(|problem| notify(Notice::Entry(named.path(), problem)));
    Ok(entry.size)
}
