//! Unpacking one archive as it comes, with its index last.

use sivcrypt_format::Indexed;

use super::selection::Selection;
use super::tree::Tree;
use crate::catalog::{Catalog, Quality};
use crate::entry::{Kind, Member};
use crate::error::{Error, Fault, Problem};
use crate::name;
use crate::read::{self, Audit};
use crate::tar::read::{Scanner, Visitor};

struct Streamed<'r, 'a, 's> {
    audit: Audit,
    selection: Selection<'s>,
    tree: &'r mut Tree<'a>,
}

pub(super) fn unpack(
    archive: &mut Indexed,
    selection: Selection,
    tree: &mut Tree,
) -> Result<(), Error> {
    let mut scanner = Scanner::new(0, 0, Streamed { audit: Audit::new(0), selection, tree });
    let catalog = Catalog::new(vec![(0, read::read_through(archive, &mut scanner)?)])?;
    let Streamed { selection, tree, .. } = scanner.visitor;
    selection.check_all_matched()?;
    for (item, quality) in catalog.tree() {
        if quality == Quality::Partial && selection.has(catalog.key(item)) {
            tree.report(&catalog.entry(item).name, Problem::Partial);
        }
    }
    Ok(())
}

impl AsRef<Audit> for Streamed<'_, '_, '_> {
    fn as_ref(&self) -> &Audit {
        &self.audit
    }
}

impl Visitor for Streamed<'_, '_, '_> {
    fn open(&mut self, sequence: u64) -> Result<(), Error> {
        if sequence == 0 { Ok(()) } else { Err(Fault::Gap { sequence, missing: 0 }.of(0)) }
    }

    fn begin(&mut self, member: Member) -> Result<(), Error> {
        self.audit.add(&member.entry)?;
        let Some(folders) = self.selection.take(&member) else { return Ok(()) };
        folders.into_iter().try_for_each(|folder| self.tree.folder(folder))?;
        match member.entry.kind {
            Kind::Folder => self.tree.folder(member),
            Kind::HardLink => {
                let is_target_selected = self.selection.has(name::key(&member.entry.target));
                self.tree.hard_link(&member.entry, is_target_selected)
            }
            _ => self.tree.begin(member),
        }
    }

    fn data(&mut self, offset: u64, bytes: &[u8]) -> Result<(), Error> {
        self.tree.data(offset, bytes)
    }

    fn end(&mut self) -> Result<(), Error> {
        self.tree.end()
    }
}
