//! Unpacking one archive as it comes, with its index last.

use sivcrypt_format::Reader;

use super::selection::{Passed, Selection};
use super::tree::Tree;
use crate::catalog::Catalog;
use crate::entry::Kind;
use crate::error::{Error, Fault};
use crate::read;

pub(super) fn unpack(
    archive: &mut Reader,
    selection: &Selection,
    tree: &mut Tree,
) -> Result<Catalog, Error> {
    let mut passed = Passed::new();
    let catalog = read::read_through(archive, |link, member, tar| {
        if !link.is_full() {
            return Err(Fault::Gap { sequence: link.sequence, missing: 0 }.of(0));
        }
        let Some(above) = selection.take(&member.entry, &mut passed, || tree.hold(&member))? else {
            return Ok(());
        };
        above
            .into_iter()
            .try_for_each(|ticket| tree.held(ticket).and_then(|folder| tree.folder(&folder)))?;
        match member.entry.kind {
            Kind::Folder => tree.folder(&member),
            Kind::HardLink => {
                tree.hard_link(&member.entry, selection.has(&member.entry.target, false))
            }
            _ => tree.member(&member, tar),
        }
    })?;
    selection.check_all_matched()?;
    for (item, problem) in
        catalog.tree().filter_map(|(item, quality)| Some((item, quality.problem()?)))
    {
        let name = catalog.entry(item).name;
        if selection.has(&name, false) {
            tree.report(&name, problem);
        }
    }
    Ok(catalog)
}
