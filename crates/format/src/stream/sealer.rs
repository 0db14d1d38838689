use std::io::{IoSlice, Write};
use std::sync::Arc;

use super::segment::Payload;
use crate::base::error::Error;
use crate::base::wiped_box::WipedBox;
use crate::credential::signer::SigningKey;
use crate::encoding::encoded::Encoded;
use crate::keys::derivation::{KeyMaker, Purpose};
use crate::keys::file_key::FileKey;
use crate::keys::signature::Transcript;
use crate::wire::header::Header;
use crate::wire::layout::{NO_TAG, Tag};

/// A file that is being written: where its chain stands.
pub(crate) struct Sealer {
    pub payload: Arc<WipedBox<Payload>>,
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
        let payload = Arc::new(WipedBox::new(Payload::new(key, header.size(), keys.backend)));
        let mut signing = keys.signing_key.clone().zip(key.transcript());
        let tag = payload.cipher.seal(0, &NO_TAG, first);
        if let Some((_, transcript)) = &mut signing {
            transcript.add(&blake3::Hasher::new().update(first).update(&tag).finalize());
        }
        output.write(&mut [header.as_bytes(), first, &tag].map(IoSlice::new))?;
        Ok(Self { payload, tag, signing })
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
}
