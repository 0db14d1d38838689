use zeroize::Zeroizing;

use crate::base::entropy;
use crate::base::secret::{Extractor, Secret};

/// What makes one run differ from the next.
#[derive(Default)]
pub(crate) struct Noise {
    pub device_secret: Option<Secret>,
    /// A draw from a generator that the user trusts.
    pub trusted: Option<Secret>,
    /// What stands in for the system's noise.
    pub fixed: Option<Vec<u8>>,
}

impl Noise {
    /// Adds the fields for the device secret and for fresh noise.
    pub fn mix_into(&self, extractor: Extractor) -> Extractor {
        fn bytes(secret: &Option<Secret>) -> &[u8] {
            secret.as_ref().map_or(&[], |secret| secret.expose())
        }
        let noise = self.fixed.clone().map_or_else(entropy::noise, Zeroizing::new);
        extractor.field(&[bytes(&self.device_secret)]).field(&[bytes(&self.trusted), &noise])
    }

    /// The salt is public, so it must not depend on the content or the passphrase.
    pub fn salt(&self) -> [u8; 16] {
        let mut salt = [0; 16];
        let extracted = self.mix_into(Extractor::new("sivcrypt/v1 salt")).finish();
        extracted.derive_into("salt", &[], &mut salt);
        salt
    }
}
