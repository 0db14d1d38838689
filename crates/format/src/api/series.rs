//! What the writer of a series of archives needs of its locks.

use std::sync::Arc;

use zeroize::Zeroizing;

use super::container::Container;
use super::encryptor::Encryptor;
use crate::base::error::Error;
use crate::base::secret::Extractor;
use crate::credential::passphrase::PassphraseLock;
use crate::credential::traits::Wrap;
use crate::encoding::encoded::Encoding;
use crate::keys::derivation::{KeyMaker, Purpose};
use crate::wire::params::Binding;
use crate::wire::slot::{self, KdfParams};

impl Encryptor {
    /// A new secret, made as a file key is, and as safe from a dead generator. Unlike a file key, it
    /// can be had before a byte is written.
    pub fn new_secret(&self, about: &[u8]) -> Result<Zeroizing<[u8; 32]>, Error> {
        self.check_stream()?;
        let root = self.keys.root(Purpose::Naming, &self.keys.binding, &[about]);
        Ok(Zeroizing::new(*root.derive("archive", &[]).expose()))
    }

    /// A value for each lock, with the context. One for a passphrase takes Argon2 to test.
    pub fn lock_digests(&self, series: &[u8]) -> Vec<[u8; 32]> {
        let digest = |lock: &dyn Wrap| {
            let start = Extractor::new("sivcrypt/v1 lock").field(&[series]);
            let start = start.field(&[self.keys.binding.context()]);
            *start.field(&[&[lock.slot_type()], lock.material()]).finish().expose()
        };
        self.keys.all_locks().map(digest).collect()
    }

    /// The passphrase's salt, if there is one.
    pub fn salt(&self) -> Option<[u8; 16]> {
        self.passphrase.as_ref().map(|(_, salt)| *salt)
    }

    /// This encryptor with the salt of earlier files, so that one run of Argon2 opens them all.
    pub fn with_salt(&self, salt: [u8; 16]) -> Result<Self, Error> {
        self.with_kdf(KdfParams { cost: self.kdf_cost, salt })
    }

    /// This encryptor with the cipher, the armor, the repair data and the passphrase's salt and cost of a file
    /// that it is to replace.
    pub fn like(&self, old: &Container) -> Result<Self, Error> {
        let encoding = match old.is_armored() {
            true => Encoding::Armor,
            false => Encoding::with_parity(old.parity_percent().unwrap_or(0), self.keys.backend)?,
        };
        let kdf = old.header.slots.iter().find_map(|slot| slot.kdf_and_wrap());
        let mut like = kdf.map_or_else(|| Ok(self.clone()), |(kdf, _)| self.with_kdf(kdf))?;
        let mut params = self.keys.binding.params;
        params.suite = old.header.suite();
        Arc::make_mut(&mut like.keys).binding = Binding::new(params, self.keys.binding.context())?;
        Ok(Self { encoding, ..like })
    }

    fn with_kdf(&self, kdf: KdfParams) -> Result<Self, Error> {
        let is_other = |(_, salt): &&(_, [u8; 16])| (*salt, self.kdf_cost) != (kdf.salt, kdf.cost);
        let Some((passphrase, _)) = self.passphrase.as_ref().filter(is_other) else {
            return Ok(self.clone());
        };
        let salted: Arc<dyn Wrap> = Arc::new(PassphraseLock::new(passphrase, kdf, self.threads)?);
        let locks = self.keys.locks.iter().map(|lock| match lock.slot_type() {
            slot::PASSPHRASE => salted.clone(),
            _ => lock.clone(),
        });
        let keys = KeyMaker { locks: locks.collect(), ..KeyMaker::clone(&self.keys) }.shared();
        Ok(Self {
            keys,
            passphrase: Some((passphrase.clone(), kdf.salt)),
            kdf_cost: kdf.cost,
            ..self.clone()
        })
    }
}
