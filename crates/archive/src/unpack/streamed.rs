//! Unpacking one archive as it comes, with its index last.

use sivcrypt_format::Reader;

use super::selection::Selection;
use super::tree::Tree;
use crate::catalog::Quality;
use crate::entry::Kind;
use crate::error::{Error, Fault, Problem};
use crate::{name, read};

pub(super) fn unpack(
    archive: &mut Reader,
    mut selection: Selection,
    tree: &mut Tree,
) -> Result<(), Error> {
    let catalog = read::read_through(archive, |link, member, tar| {
        if link.sequence > 0 {
            return Err(Fault::Gap { sequence: link.sequence, missing: 0 }.of(0));
        }
        let Some(folders) = selection.take(&member) else { return Ok(()) };
        folders.into_iter().try_for_each(|folder| tree.folder(folder))?;
        match member.entry.kind {
            Kind::Folder => tree.folder(member),
            Kind::HardLink => {
                tree.hard_link(&member.entry, selection.has(name::key(&member.entry.target)))
            }
            _ => tree.member(member, tar),
        }
    })?;
    selection.check_all_matched()?;
    for (item, quality) in catalog.tree() {
        if quality == Quality::Partial && selection.has(catalog.key(item)) {
            tree.report(&catalog.entry(item).name, Problem::Partial);
        }
    }
    Ok(())
}
