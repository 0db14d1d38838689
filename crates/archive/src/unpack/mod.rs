//! Restoring a tree.

mod commit;
mod extract;
mod ledger;
mod metadata;
pub(crate) mod options;
mod patched;
mod plan;
mod planned;
mod selection;
mod site;
mod stages;
mod streamed;
mod tree;

use std::io::Write;
use std::path::Path;

use self::options::{Unpacked, Unpacker};
use self::plan::Plan;
use self::planned::Planned;
use self::selection::Selection;
use self::tree::Tree;
use crate::chain::{Archive, Readers};
use crate::error::{Error, Notice};
use crate::pattern::Pattern;

impl Unpacker {
    /// Restores the tree as of the newest of a full archive and its increments, given in any
    /// order. The destination is made if need be.
    ///
    /// An entry that cannot be restored, or not exactly, goes to `notify`, and is no error. So does
    /// damage, in an input that is to be [salvaged](sivcrypt_format::Input::salvage).
    pub fn unpack<'a>(
        &self,
        archives: impl IntoIterator<Item = impl Into<Archive<'a>>>,
        destination: impl AsRef<Path>,
        mut notify: impl FnMut(Notice),
    ) -> Result<Unpacked, Error> {
        let mut readers = Readers::new(archives);
        let is_trusted = self.trusts || readers.are_from_known_writers();
        let is_streamed =
            !self.only.iter().any(Pattern::may_be_exact) && readers.is_one_stream()?;
        let catalog = (!is_streamed).then(|| readers.catalog(&mut notify)).transpose()?;
        let selection = Selection::new(self, catalog.as_ref())?;
        let mut tree = Tree::new(self, destination.as_ref(), is_trusted, &mut notify)?;
        let catalog = match catalog {
            None => streamed::unpack(readers.open(0)?, &selection, &mut tree)?,
            Some(catalog) => {
                let mut plan = Plan::new(&catalog, &selection, &mut tree, readers.salvages)?;
                selection.check_all_matched()?;
                // Patches are read by themselves, and much of what they replace is never needed.
                let is_whole =
                    self.only.is_empty() && !catalog.indexes.iter().any(|it| it.1.has_patches);
                for (place, (number, index)) in (0..).zip(&catalog.indexes) {
                    Planned { number: *number, place, index, plan: &mut plan, tree: &mut tree }
                        .unpack(&mut readers, is_whole)?;
                }
                patched::unpack((&catalog, &mut readers), &mut plan, &mut tree)?;
                plan.finish(&mut tree).map(|()| catalog)?
            }
        };
        let unmatched =
            selection.excluded.unmatched().map(|pattern| Notice::Unmatched(pattern.given.clone()));
        readers.mended().into_iter().chain(unmatched).for_each(&mut *tree.notify);
        selection.marks(&catalog).for_each(&mut *tree.notify);
        tree.commit(&catalog)
    }

    /// Writes the content of the one regular file that is selected, and gives its length.
    pub fn extract<'a>(
        &self,
        archives: impl IntoIterator<Item = impl Into<Archive<'a>>>,
        mut output: impl Write,
        mut notify: impl FnMut(Notice),
    ) -> Result<u64, Error> {
        let mut readers = Readers::new(archives);
        let catalog = readers.catalog(&mut notify)?;
        let selection = Selection::new(self, Some(&catalog))?;
        let len = extract::extract((&catalog, &mut readers), &selection, &mut output, &mut notify)?;
        readers.mended().into_iter().chain(selection.marks(&catalog)).for_each(notify);
        Ok(len)
    }
}
