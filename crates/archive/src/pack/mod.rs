//! Writing an archive.

mod ahead;
mod changes;
mod content;
pub(crate) mod options;
mod packing;
mod roots;
mod store;
mod tables;
mod walk;

use std::io::{self, Write};

use sivcrypt_format::Writer;

use self::ahead::Ahead;
use self::options::{Continuation, Packed, Packer};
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
        self.run(writer, None, &mut notify).map(|(packed, _)| packed)
    }

    /// The same, but stores only what changed since the state's base, if it has one. The archive is
    /// whole even if the next state, whose result comes second, could not be written.
    pub fn pack_next<W: Write>(
        &self,
        writer: Writer<W>,
        continuation: Continuation,
        mut notify: impl FnMut(Notice),
    ) -> Result<(Packed, io::Result<()>), Error> {
        self.run(writer, Some(continuation), &mut notify)
    }

    fn run<W: Write>(
        &self,
        writer: Writer<W>,
        continuation: Option<Continuation>,
        notify: &mut dyn FnMut(Notice),
    ) -> Result<(Packed, io::Result<()>), Error> {
        let (roots, matcher) =
            (Root::all(&self.base, &self.paths), Matcher::excluding(&self.patterns)?);
        roots::refuse_misplaced(&matcher, &roots)?;
        let filter = Filter {
            matcher: &matcher,
            protected: &self.protected,
            one_file_system: self.one_file_system,
            own_prefix: self.own_prefix.as_deref(),
        };
        let (mut trees, mut packing) = (
            Trees::new(&roots, filter),
            Packing::start(self, &roots, (writer, continuation), notify)?,
        );
        std::thread::scope(|scope| {
            let mut ahead = Ahead::new(scope);
            while let Some(found) = ahead.next(&mut trees)? {
                packing.take(found)?;
                if packing.has_waited() {
                    ahead.start();
                }
            }
            Ok::<_, Error>(())
        })?;
        let packed = packing.finish(&trees.has_excluded)?;
        for pattern in matcher.unmatched().filter(|pattern| pattern.line.is_none()) {
            notify(Notice::Unmatched(pattern.given.clone()));
        }
        Ok(packed)
    }
}
