use std::io::Write;
use std::sync::Arc;

use super::sealer::Sealer;
use crate::base::buffer::Buffer;
use crate::base::error::Error;
use crate::encoding::encoded::Encoded;
use crate::keys::derivation::KeyMaker;
use crate::wire::layout::SEGMENT_SIZE;
use crate::wire::params::Flag;
use crate::wire::position::{Place, Position};

/// Gathers bytes into segments, and seals each as it fills. It must not be used after an error.
pub(crate) struct SegmentWriter<W> {
    keys: Arc<KeyMaker>,
    output: Encoded<W>,
    /// There is none until the first segment is known.
    sealer: Option<Sealer>,
    segment: Buffer,
    filled: usize,
}

impl<W: Write> SegmentWriter<W> {
    pub fn new(keys: Arc<KeyMaker>, output: Encoded<W>) -> Result<Self, Error> {
        Ok(Self { keys, output, sealer: None, segment: Buffer::new(SEGMENT_SIZE)?, filled: 0 })
    }

    /// Says whether the header was still to be made.
    pub fn add_flag(&mut self, flag: Flag) -> bool {
        if self.sealer.is_none() {
            Arc::make_mut(&mut self.keys).binding = self.keys.binding.with(flag);
        }
        self.sealer.is_none()
    }

    /// It counts only if the header is still to be made.
    pub fn set_place(&mut self, place: Place) {
        if self.add_flag(Flag::EndMark) {
            Arc::make_mut(&mut self.keys).position = Position::InSeries(place);
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<usize, Error> {
        let taken = bytes.len().min(SEGMENT_SIZE - self.filled);
        self.segment[self.filled..][..taken].copy_from_slice(&bytes[..taken]);
        self.filled += taken;
        if self.filled == SEGMENT_SIZE {
            self.seal()?;
        }
        Ok(taken)
    }

    pub fn flush(&mut self) -> Result<(), Error> {
        self.output.flush()
    }

    pub fn finish(mut self) -> Result<W, Error> {
        self.seal()?;
        self.sealer.iter().try_for_each(|sealer| sealer.write_trailer(&mut self.output))?;
        self.output.finish()
    }

    fn seal(&mut self) -> Result<(), Error> {
        let data = &mut self.segment[..std::mem::take(&mut self.filled)];
        match &mut self.sealer {
            Some(sealer) => sealer.write(data, &mut self.output)?,
            None => self.sealer = Some(Sealer::start(&self.keys, data, &mut self.output)?),
        }
        Ok(())
    }
}
