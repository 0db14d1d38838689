use std::io::{IoSlice, Write};

use super::segment::Payload;
use crate::base::error::Error;
use crate::credential::signer::SigningKey;
use crate::encoding::encoded::Encoded;
use crate::keys::derivation::{KeyMaker, Purpose};
use crate::keys::file_key::FileKey;
use crate::keys::signature::Transcript;
use crate::wire::header::Header;
use crate::wire::layout::{NO_TAG, Tag};

/// A file that is being written: where its chain stands.
pub(crate) struct Sealer {
    pub payload: Payload,
    pub next_index: u64,
    pub tag: Tag,
    pub signing: Option<(SigningKey, Transcript)>,
}

impl Sealer {
    /// Writes the header and the first segment, which goes into the file key.
    pub fn start(
        keys: &KeyMaker,
        first: &mut [u8],
        output: &mut Encoded<impl Write>,
    ) -> Result<Self, Error> {
        let (header, key) =
            keys.new_file(Purpose::Ordinary, &keys.binding, keys.position, blake3::hash(first))?;
        Self::under(&header, &key, keys, first, output)
    }

    /// The same, with a header that is made already.
    pub fn under(
        header: &Header,
        key: &FileKey,
        keys: &KeyMaker,
        first: &mut [u8],
        output: &mut Encoded<impl Write>,
    ) -> Result<Self, Error> {
        let payload = Payload::new(key, header.size(), keys.backend);
        let signing = keys.signing_key.clone().zip(key.transcript());
        let mut sealer = Self { payload, next_index: 0, tag: NO_TAG, signing };
        sealer.write_after(header.as_bytes(), first, output)?;
        Ok(sealer)
    }

    /// Encrypts the next segment in place, and writes it.
    pub fn write(
        &mut self,
        data: &mut [u8],
        output: &mut Encoded<impl Write>,
    ) -> Result<(), Error> {
        self.write_after(&[], data, output)
    }

    /// For when the last segment has been written.
    pub fn write_trailer(&self, output: &mut Encoded<impl Write>) -> Result<(), Error> {
        if let Some((key, transcript)) = &self.signing {
            output.write(&mut [IoSlice::new(&transcript.sign(key))])?;
        }
        match self.payload.layout.end_mark {
            [] => Ok(()),
            mark => output.write(&mut [IoSlice::new(mark)]),
        }
    }

    fn write_after(
        &mut self,
        header: &[u8],
        data: &mut [u8],
        output: &mut Encoded<impl Write>,
    ) -> Result<(), Error> {
        self.tag = self.payload.cipher.seal(self.next_index, &self.tag, data);
        self.next_index += 1;
        if let Some((_, transcript)) = &mut self.signing {
            transcript.add(&blake3::Hasher::new().update(data).update(&self.tag).finalize());
        }
        output.write(&mut [header, data, &self.tag].map(IoSlice::new))
    }
}
