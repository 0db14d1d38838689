//! Restoring a tree.

mod commit;
mod extract;
mod ledger;
mod metadata;
pub(crate) mod options;
mod plan;
mod planned;
mod selection;
mod site;
mod stages;
mod streamed;
mod tree;

use std::io::Write;
use std::path::Path;

use sivcrypt_format::{Reader, Unlocked};

use self::options::{Unpacked, Unpacker};
use self::plan::Plan;
use self::planned::Planned;
use self::selection::Selection;
use self::tree::Tree;
use crate::error::{Error, Notice};
use crate::pattern::Pattern;
use crate::read::{self, Sources};

impl Unpacker {
    /// Restores the tree as of the newest of a full archive and its increments, given in any
    /// order. The destination is made if need be.
    ///
    /// An entry that cannot be restored, or not exactly, goes to `notify`, and is no error. So does
    /// damage, in an input that is to be [salvaged](sivcrypt_format::Input::salvage).
    pub fn unpack<'a>(
        &self,
        archives: impl IntoIterator<Item = Unlocked<'a>>,
        destination: impl AsRef<Path>,
        mut notify: impl FnMut(Notice),
    ) -> Result<Unpacked, Error> {
        // Nothing gets its name before its archive has ended.
        let archives = Vec::from_iter(archives.into_iter().map(|archive| archive.withheld(true)));
        let is_trusted = self.trusts || archives.iter().all(Unlocked::is_from_a_known_writer);
        let needs_catalog = self.only.iter().any(Pattern::may_be_exact);
        let Sources { mut archives, catalog } =
            Sources::open(archives, needs_catalog, &mut notify)?;
        let selection = Selection::new(self, catalog.as_ref())?;
        let mut tree = Tree::new(self, destination.as_ref(), is_trusted, &mut notify)?;
        let catalog = match catalog {
            None => streamed::unpack(&mut archives[0], &selection, &mut tree)?,
            Some(catalog) => {
                let mut plan = Plan::new(
                    &catalog,
                    &selection,
                    &mut tree,
                    archives.iter().any(Reader::salvages),
                )?;
                selection.check_all_matched()?;
                for (place, (number, index)) in (0..).zip(&catalog.indexes) {
                    Planned { number: *number, place, index, plan: &mut plan, tree: &mut tree }
                        .unpack(&mut archives[*number], self.only.is_empty())?;
                }
                plan.finish(&mut tree).map(|()| catalog)?
            }
        };
        let unmatched =
            selection.excluded.unmatched().map(|pattern| Notice::Unmatched(pattern.given.clone()));
        read::mended(&archives).chain(unmatched).for_each(&mut *tree.notify);
        drop(archives);
        tree.commit(&catalog)
    }

    /// Writes the content of the one regular file that is selected, and gives its length.
    pub fn extract<'a>(
        &self,
        archives: impl IntoIterator<Item = Unlocked<'a>>,
        mut output: impl Write,
        mut notify: impl FnMut(Notice),
    ) -> Result<u64, Error> {
        let Sources { mut archives, catalog } = Sources::open(archives, true, &mut notify)?;
        let (selection, catalog) =
            (Selection::new(self, catalog.as_ref())?, catalog.ok_or(Error::NotOneFile)?);
        let len =
            extract::extract((&catalog, &mut archives), &selection, &mut output, &mut notify)?;
        read::mended(&archives).for_each(notify);
        Ok(len)
    }
}
