//! Writing an archive.

mod changes;
pub(crate) mod options;
mod packing;
mod roots;
mod store;
mod walk;

use std::io::Write;

use sivcrypt_format::Writer;

use self::options::{Packed, Packer};
use self::packing::Packing;
use self::roots::Root;
use self::walk::{Filter, Trees};
use crate::error::{Error, Notice};
use crate::pattern::Matcher;

impl Packer {
    /// Writes the archive, and finishes the writer, whose encryptor must have
    /// [frames](sivcrypt_format::EncryptorBuilder::compress).
    ///
    /// A file that changes, vanishes or cannot be read goes to `notify`, and is no error.
    pub fn pack<W: Write>(
        &self,
        writer: Writer<W>,
        mut notify: impl FnMut(Notice),
    ) -> Result<Packed, Error> {
        let (roots, matcher) =
            (Root::all(&self.base, &self.paths), Matcher::excluding(&self.patterns)?);
        roots::refuse_misplaced(&matcher, &roots)?;
        let filter = Filter {
            matcher: &matcher,
            protected: &self.protected,
            one_file_system: self.one_file_system,
        };
        let (mut trees, mut packing) =
            (Trees::new(&roots, filter), Packing::start(self, &roots, writer, &mut notify)?);
        while let Some(found) = trees.next()? {
            packing.take(found)?;
        }
        let packed = packing.finish(&trees.has_excluded)?;
        for pattern in matcher.unmatched().filter(|pattern| pattern.line.is_none()) {
            notify(Notice::Unmatched(pattern.given.clone()));
        }
        Ok(packed)
    }
}
