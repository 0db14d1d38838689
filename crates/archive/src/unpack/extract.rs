//! One file's content, to any output.

use std::io::{self, Read, Write};

use super::selection::Selection;
use crate::catalog::Catalog;
use crate::chain::{Readers, of};
use crate::entry::Kind;
use crate::error::{Error, Notice};
use crate::patch::scratch::Scratch;
use crate::tar::read::TarReader;

pub(super) fn extract(
    (catalog, readers): (&Catalog, &mut Readers),
    selection: &Selection,
    output: &mut dyn Write,
    notify: &mut dyn FnMut(Notice),
) -> Result<u64, Error> {
    let entries = catalog.tree().map(|(item, quality)| (item, quality, catalog.entry(item)));
    let mut chosen =
        entries.filter(|(.., entry)| selection.has(&entry.name, entry.kind == Kind::Folder));
    let (first, others) = (chosen.next(), chosen.count());
    selection.check_all_matched()?;
    let (item, quality, named) = first.filter(|_| others == 0).ok_or(Error::NotOneFile)?;
    let (item, quality) = catalog.content(item, quality)?;
    let (entry, index, number) = (catalog.entry(item), catalog.index(item), catalog.number(item));
    if entry.kind != Kind::File {
        return Err(Error::NotOneFile);
    }
    let mut position = 0;
    let mut put = |offset: u64, bytes: &[u8]| {
        let hole = offset - std::mem::replace(&mut position, offset + bytes.len() as u64);
        let written =
            io::copy(&mut io::repeat(0).take(hole), output).and_then(|_| output.write_all(bytes));
        written.map_err(|error| Error::Output(sivcrypt_format::Error::Write(error.into())))
    };
    if entry.patch.is_some() {
        let (mut scratch, jobs) =
            Scratch::fill((catalog, readers), &[(item, 0)], &std::env::temp_dir())?;
        jobs[0].show(0, &mut scratch, &mut put)?;
    } else {
        let (archive, start) = (readers.open(number)?, index.offset(item.row));
        archive.select(start..index.offset(item.row + 1)).map_err(of(number))?;
        let mut tar = TarReader::new(archive, number, start);
        tar.expect(&entry)?;
        while let Some((offset, bytes)) = tar.data()? {
            put(offset, bytes)?;
        }
    }
    put(entry.size, &[])?;
    quality.problem().into_iter().for_each(|problem| notify(Notice::Entry(named.path(), problem)));
    Ok(entry.size)
}
