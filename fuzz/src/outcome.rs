//! What a way of decrypting released, and how it ended.

use std::io::Read;

use sivcrypt_format::{Decryptor, Error};

pub struct Outcome {
    pub released: Vec<u8>,
    pub error: Option<Error>,
}

impl Outcome {
    /// Runs a decryption that returns its length.
    pub fn of(decrypt: impl FnOnce(&mut Vec<u8>) -> Result<u64, Error>) -> Self {
        let mut released = Vec::new();
        let error = decrypt(&mut released).map(|len| assert_eq!(len, released.len() as u64)).err();
        Self { released, error }
    }

    pub fn of_reader(decryptor: &Decryptor, input: impl Read + Send) -> Self {
        Self::of(|released| {
            let mut reader = decryptor.reader(sivcrypt_format::Input::stream(input))?;
            reader.read_to_end(released).map(|len| len as u64).map_err(|error| {
                assert!(reader.read(&mut [0]).is_err(), "a failed reader must stay failed");
                error.downcast().unwrap()
            })
        })
    }

    /// Every released byte is true, and success means that all were released.
    #[track_caller]
    pub fn assert_faithful_to(&self, plaintext: &[u8]) {
        assert!(plaintext.starts_with(&self.released), "false bytes were released");
        assert!(self.error.is_some() || self.released.len() == plaintext.len(), "a silent cut");
    }

    #[track_caller]
    pub fn assert_same_as(&self, other: &Self) {
        assert_eq!(format!("{:?}", self.error), format!("{:?}", other.error));
        assert_eq!(self.released.len(), other.released.len());
        assert!(self.released == other.released);
    }
}
