use sivcrypt_core::Backend;
use subtle::{Choice, ConditionallySelectable, ConstantTimeEq, ConstantTimeGreater};

use super::Encryptor;
use super::keying::{Keying, Noise};
use crate::header::Binding;
use crate::pipeline::threads::Threads;
use crate::secret::Secret;
use crate::slot::Lock;
use crate::{Error, KdfCost, Key, Passphrase, Recipient, Seed, Suite, entropy};

/// The settings of an [`Encryptor`]. It needs at least one key, recipient or passphrase.
#[derive(Default)]
#[must_use]
pub struct EncryptorBuilder {
    keks: Vec<Secret>,
    recipients: Vec<Recipient>,
    passphrase: Option<Passphrase>,
    kdf_cost: KdfCost,
    suite: Option<Suite>,
    context: Vec<u8>,
    noise: Noise,
    trusts_generator: bool,
    deterministic: bool,
    armor: bool,
    threads: Threads,
    backend: Backend,
}

impl EncryptorBuilder {
    /// Adds a slot for a key.
    pub fn key(mut self, key: Key) -> Self {
        self.keks.push(key.kek());
        self
    }

    /// Adds a slot for a recipient. With only recipients, encrypting also needs
    /// [`seed`](Self::seed) or [`trust_rng`](Self::trust_rng).
    pub fn recipient(mut self, recipient: Recipient) -> Self {
        self.recipients.push(recipient);
        self
    }

    /// Sets the one passphrase that a file can have.
    pub fn passphrase(self, passphrase: Passphrase) -> Self {
        Self { passphrase: Some(passphrase), ..self }
    }

    /// Sets the cost of the passphrase.
    pub fn kdf_cost(self, kdf_cost: KdfCost) -> Self {
        Self { kdf_cost, ..self }
    }

    /// Sets the cipher. The default is [`Suite::fastest`], or suite 1 in deterministic mode.
    pub fn suite(self, suite: Suite) -> Self {
        Self { suite: Some(suite), ..self }
    }

    /// Binds files to up to 512 bytes that are not stored, and that opening needs again.
    pub fn context(self, context: impl Into<Vec<u8>>) -> Self {
        Self { context: context.into(), ..self }
    }

    /// Mixes in a device's seed. See [`Seed`] for what the caller must do first.
    pub fn seed(mut self, seed: &Seed) -> Self {
        self.noise.device_secret = Some(seed.device_secret());
        self
    }

    /// Lets files for recipients alone rest on the system's random generator.
    /// [`build`](Self::build) then waits until that is ready.
    pub fn trust_rng(self, trusts_generator: bool) -> Self {
        Self { trusts_generator, ..self }
    }

    /// Makes equal inputs give equal files, so that only length and equality show. This mode
    /// takes keys only, and reads its input twice, so it needs a positioned one.
    pub fn deterministic(self, deterministic: bool) -> Self {
        Self { deterministic, ..self }
    }

    /// Writes base64 text instead of binary.
    pub fn armor(self, armor: bool) -> Self {
        Self { armor, ..self }
    }

    /// Sets the most threads to use. The default, 0, follows the machine and the input.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Threads(threads), ..self }
    }

    /// Sets the kernels.
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// Uses these bytes for every file in place of the system's noise, to test what a dead
    /// generator does. [`trust_rng`](Self::trust_rng) then counts for nothing.
    pub fn fixed_noise(mut self, noise: impl Into<Vec<u8>>) -> Self {
        self.noise.fixed = Some(noise.into());
        self
    }

    /// Checks the settings, and runs Argon2 once for all the files to come.
    pub fn build(mut self) -> Result<Encryptor, Error> {
        let default_suite =
            if self.deterministic { Suite::Aes256GcmSiv } else { Suite::fastest(self.backend) };
        let binding = Binding::new(self.suite.unwrap_or(default_suite), &self.context)?;
        match self.keks.len() + self.recipients.len() + usize::from(self.passphrase.is_some()) {
            0 => return Err(Error::NoLocks),
            256.. => return Err(Error::TooManySlots),
            _ => {}
        }
        if self.deterministic {
            if self.passphrase.is_some() || !self.recipients.is_empty() {
                return Err(Error::DeterministicNeedsKeys);
            }
            sort(&mut self.keks);
            self.keks.dedup_by(|a, b| a.equals(b));
            self.noise = Noise { fixed: Some(Vec::new()), ..Noise::default() };
        }

        let mut has_secret = !self.keks.is_empty()
            || self.passphrase.is_some()
            || self.noise.device_secret.is_some();
        if !has_secret && self.trusts_generator && self.noise.fixed.is_none() {
            // Later draws do not wait and may fail, so this one goes into every file.
            self.noise.trusted = Some(entropy::random_secret()?);
            has_secret = true;
        }
        let mut locks: Vec<_> = self.keks.into_iter().map(|kek| Lock::Key { kek }).collect();
        if let Some(passphrase) = &self.passphrase {
            let stretching = self.noise.stretching(self.kdf_cost);
            locks.push(Lock::Passphrase {
                kek: stretching.kek(passphrase, self.threads)?,
                stretching,
            });
        }
        locks.extend(self.recipients.into_iter().map(Lock::Recipient));

        let keying = Keying { locks, noise: self.noise, binding, backend: self.backend };
        Ok(Encryptor {
            keying: keying.into(),
            has_secret,
            deterministic: self.deterministic,
            armor: self.armor,
            threads: self.threads,
        })
    }
}

/// Ascending byte order, by a fixed sequence of comparisons and masked swaps.
fn sort(keks: &mut [Secret]) {
    for end in (1..keks.len()).rev() {
        let (front, back) = keks.split_at_mut(end);
        let largest = back[0].expose_mut();
        for other in front.iter_mut().map(Secret::expose_mut) {
            let bytes = other.iter().zip(largest.iter());
            let greater =
                bytes.rfold(Choice::from(0), |later, (a, b)| a.ct_gt(b) | (a.ct_eq(b) & later));
            other
                .iter_mut()
                .zip(largest.iter_mut())
                .for_each(|(a, b)| u8::conditional_swap(a, b, greater));
        }
    }
}
