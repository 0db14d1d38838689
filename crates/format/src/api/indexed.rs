use std::fs::File;
use std::io::Write;
use std::ops::Range;

use super::unlocked::Unlocked;
use crate::base::error::Error;
use crate::frames::layout::FRAME_SIZE;
use crate::stream::findings::Findings;
use crate::stream::release::OnDamage;

/// A container with frames, as a reader of archives needs it: its index, and any number of ranges.
/// What an index means is left to `sivcrypt-archive`.
///
/// ```
/// use std::io::Write;
/// use sivcrypt_format::{Container, Decryptor, Encryptor, Input, Key};
///
/// let key = Key::generate()?;
/// let mut writer = Encryptor::builder().key(key.clone()).compress(3).build()?.writer(Vec::new())?;
/// writer.write_all(b"one two")?;
/// let file = writer.finish_with_index(b"0 4")?;
///
/// let unlocked = Decryptor::new().key(key).unlock(Container::open(Input::positioned(&file[..]))?)?;
/// let (mut indexed, mut index, mut second) = (unlocked.indexed()?, Vec::new(), Vec::new());
/// indexed.read_index(&mut index)?;
/// indexed.read_range(4..7, &mut second)?;
/// assert_eq!((&index[..], &second[..]), (&b"0 4"[..], &b"two"[..]));
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Indexed<'a> {
    unlocked: Unlocked<'a>,
    on_damage: OnDamage,
}

impl<'a> Unlocked<'a> {
    /// Fails unless the file [has frames](Self::has_frames). A [`range`](Self::range) does not count.
    pub fn indexed(self) -> Result<Indexed<'a>, Error> {
        if self.has_frames() {
            Ok(Indexed { unlocked: self.without_range(), on_damage: OnDamage::Fail })
        } else {
            Err(Error::NoFrames)
        }
    }
}

impl Indexed<'_> {
    /// Plaintext is read, and lost to damage, in pieces of this size.
    pub const FRAME_SIZE: usize = FRAME_SIZE;

    /// Lets the index and ranges be read despite a damaged header, or bytes after the end.
    #[must_use]
    pub fn salvaging(self) -> Self {
        Self { on_damage: OnDamage::Salvage, ..self }
    }

    /// If not, the only read that works is a single whole one.
    pub fn is_seekable(&self) -> bool {
        self.unlocked.is_seekable()
    }

    /// Whether the file has a signature, whose trailer only a whole read checks.
    pub fn is_signed(&self) -> bool {
        self.unlocked.key.signature.is_some()
    }

    /// See [`Unlocked::spool`].
    pub fn spool(&mut self, file: File) -> Result<(), Error> {
        self.unlocked.spool(file)
    }

    /// Writes the index, which is empty unless the file is an archive.
    pub fn read_index(&mut self, mut output: impl Write + Send) -> Result<(), Error> {
        self.check_header()?;
        self.unlocked.with_frames(self.on_damage, |mut frames| frames.read_index(&mut output))
    }

    /// Writes a range of the plaintext. After damage, all before the frame that it is in has been written.
    pub fn read_range(
        &mut self,
        range: Range<u64>,
        mut output: impl Write + Send,
    ) -> Result<(), Error> {
        self.check_header()?;
        self.unlocked
            .with_frames(self.on_damage, |mut frames| frames.read_range(range, &mut output))
    }

    /// [`Unlocked::decrypt`], which also writes the index.
    pub fn decrypt(
        &mut self,
        mut output: impl Write + Send,
        mut index: impl Write + Send,
    ) -> Result<(), Error> {
        self.unlocked.container.require_header()?;
        self.unlocked.run(OnDamage::Fail, &mut output, &mut index).map(drop)
    }

    /// [`Unlocked::verify`], which also writes the plaintext and the index, up to any damage.
    pub fn verify(
        self,
        mut output: impl Write + Send,
        mut index: impl Write + Send,
    ) -> Result<Findings, Error> {
        self.unlocked.verify_into(&mut output, &mut index)
    }

    fn check_header(&self) -> Result<(), Error> {
        match self.on_damage {
            OnDamage::Salvage => Ok(()),
            _ => self.unlocked.container.require_header(),
        }
    }
}
