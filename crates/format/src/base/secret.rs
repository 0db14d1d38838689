//! 32-byte secrets, and the format's derivations.

use hkdf::Hkdf;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use subtle::ConstantTimeEq;
use zeroize::{Zeroize, Zeroizing};

/// On the heap, so that moving it leaves no copy behind.
#[derive(Clone, Default)]
pub(crate) struct Secret(Box<Zeroizing<[u8; 32]>>);

impl Secret {
    pub fn from_slice(bytes: &[u8]) -> Option<Self> {
        (bytes.len() == 32).then(|| {
            let mut secret = Self::default();
            secret.expose_mut().copy_from_slice(bytes);
            secret
        })
    }

    pub fn expose(&self) -> &[u8; 32] {
        &self.0
    }

    pub fn expose_mut(&mut self) -> &mut [u8; 32] {
        &mut self.0
    }

    pub fn equals(&self, other: &Self) -> bool {
        self.expose().ct_eq(other.expose()).into()
    }

    /// The specification's `derive`, with `extra` in pieces.
    pub fn derive_into(&self, label: &str, extra: &[&[u8]], output: &mut [u8]) {
        let info = [&[b"sivcrypt/v1 ", label.as_bytes(), &[0]], extra].concat();
        Hkdf::<Sha256>::from_prk(self.expose())
            .expect("32 bytes are a valid key")
            .expand_multi_info(&info, output)
            .expect("no output here is longer than 64 bytes");
    }

    pub fn derive(&self, label: &str, extra: &[&[u8]]) -> Self {
        let mut derived = Self::default();
        self.derive_into(label, extra, derived.expose_mut());
        derived
    }
}

pub(crate) fn hmac(key: &[u8]) -> Hmac<Sha256> {
    Hmac::new_from_slice(key).expect("HMAC takes keys of any length")
}

/// An HMAC over fields that each carry their length.
pub(crate) struct Extractor(Hmac<Sha256>);

impl Extractor {
    pub fn new(key: &str) -> Self {
        Self(hmac(key.as_bytes()))
    }

    /// Adds one field, given in pieces.
    pub fn field(mut self, pieces: &[&[u8]]) -> Self {
        self.0.update(&pieces.iter().map(|piece| piece.len() as u64).sum::<u64>().to_le_bytes());
        pieces.iter().for_each(|piece| self.0.update(piece));
        self
    }

    pub fn finish(self) -> Secret {
        let (mut output, mut secret) = (self.0.finalize().into_bytes(), Secret::default());
        secret.expose_mut().copy_from_slice(&output);
        output.zeroize();
        secret
    }
}
