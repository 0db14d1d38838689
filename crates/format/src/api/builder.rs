use std::sync::{Arc, Mutex};

use sivcrypt_core::Backend;

use super::encryptor::Encryptor;
use crate::base::entropy;
use crate::base::error::Error;
use crate::base::kdf_cost::KdfCost;
use crate::base::limits::{MAX_LEVEL, MAX_SLOTS};
use crate::base::threads::Threads;
use crate::base::wiped_box::WipedBox;
use crate::credential::identity::Recipient;
use crate::credential::key::{Key, KeyLock, sort_without_repeats};
use crate::credential::passphrase::{Passphrase, PassphraseLock, PassphraseOpener};
use crate::credential::plugin::Plugin;
use crate::credential::seed::Seed;
use crate::credential::signer::SigningKey;
use crate::credential::traits::{Allowance, Wrap};
use crate::encoding::encoded::Encoding;
use crate::frames::writer::Framing;
use crate::keys::derivation::{Basis, KeyMaker};
use crate::keys::keyring::Keyring;
use crate::keys::noise::{Noise, Source};
use crate::wire::params::{Binding, Flag, Params};
use crate::wire::slot::KdfParams;
use crate::wire::suite::Suite;

/// The settings of an [`Encryptor`]. It needs at least one key, recipient or passphrase.
#[derive(Default)]
#[must_use]
pub struct EncryptorBuilder {
    keys: Vec<KeyLock>,
    recipients: Vec<Arc<dyn Wrap>>,
    passphrase: Option<Passphrase>,
    kdf_cost: KdfCost,
    signing_key: Option<SigningKey>,
    suite: Option<Suite>,
    context: Vec<u8>,
    noise: Noise,
    allows_mixed: bool,
    deterministic: bool,
    armor: bool,
    level: Option<u8>,
    pads: bool,
    parity: u8,
    threads: Threads,
    backend: Backend,
}

impl Encryptor {
    /// Starts with no locks, and defaults for all else.
    pub fn builder() -> EncryptorBuilder {
        EncryptorBuilder::default()
    }
}

impl EncryptorBuilder {
    /// Adds a slot for a key.
    pub fn key(mut self, key: Key) -> Self {
        self.keys.push(key.lock());
        self
    }

    /// Adds a slot for a recipient. With only recipients, encrypting also needs
    /// [`seed`](Self::seed) or [`trust_rng`](Self::trust_rng).
    pub fn recipient(mut self, recipient: Recipient) -> Self {
        self.recipients.push(Arc::new(recipient));
        self
    }

    /// Adds a slot for an age plugin. A plugin draws its own randomness, so this always needs
    /// [`trust_rng`](Self::trust_rng).
    pub fn plugin(mut self, plugin: Plugin) -> Self {
        self.recipients.push(Arc::new(plugin));
        self
    }

    /// Lets a classic recipient or plugin stand beside a post-quantum one, whose protection the file
    /// then loses.
    pub fn allow_mixed_recipients(self, allows_mixed: bool) -> Self {
        Self { allows_mixed, ..self }
    }

    /// Sets the one passphrase that a file can have.
    pub fn passphrase(self, passphrase: Passphrase) -> Self {
        Self { passphrase: Some(passphrase), ..self }
    }

    /// Sets the cost of the passphrase.
    pub fn kdf_cost(self, kdf_cost: KdfCost) -> Self {
        Self { kdf_cost, ..self }
    }

    /// Signs each file, which takes the place of one slot. Everyone can see the signer.
    pub fn sign(self, key: SigningKey) -> Self {
        Self { signing_key: Some(key), ..self }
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
        self.noise.seed_has_advanced = seed.has_advanced;
        self
    }

    /// Sets a counter on stable storage, which keeps runs apart where the CPU has no generator.
    /// `advance` is called at most once, and only if it is needed. It must replace the stored
    /// bytes by what its argument makes of them, under a lock, and return the new ones if there
    /// were old ones and the change is durable.
    pub fn counter(
        mut self,
        advance: impl FnOnce(&dyn Fn(&[u8]) -> [u8; 32]) -> Option<[u8; 32]> + Send + 'static,
    ) -> Self {
        self.noise.counter = Mutex::new(Some(Box::new(advance)));
        self
    }

    /// Relies on the system's random generator to keep runs apart, and to keep files for
    /// recipients alone secret. For those, [`build`](Self::build) waits until it is ready.
    pub fn trust_rng(mut self, trusts_generator: bool) -> Self {
        self.noise.trusts_generator = trusts_generator;
        self
    }

    /// Makes equal inputs give equal files, so that only length and equality show. This mode
    /// takes keys only, and reads its input twice, so it holds a stream, of up to 64 MiB, in memory.
    pub fn deterministic(self, deterministic: bool) -> Self {
        Self { deterministic, ..self }
    }

    /// Writes base64 text instead of binary.
    pub fn armor(self, armor: bool) -> Self {
        Self { armor, ..self }
    }

    /// Compresses with Zstandard, at a level up to [`MAX_LEVEL`]; 3 is its default. Level 0 makes
    /// the frames that an archive needs, and compresses nothing. Readers need not be told.
    ///
    /// The length then depends on the content. Whoever can put data beside a secret, and see the
    /// length, can learn the secret.
    pub fn compress(self, level: u8) -> Self {
        Self { level: Some(level), ..self }
    }

    /// Hides the exact length: files come to at least 1 KiB, and otherwise grow by at most 8%.
    pub fn pad(self, pads: bool) -> Self {
        Self { pads, ..self }
    }

    /// Adds repair data: `percent` of the size, from 1 to 100, and far more for a small file.
    /// The default, 0, is none. It does not go with armor.
    pub fn parity(self, percent: u8) -> Self {
        Self { parity: percent, ..self }
    }

    /// Sets the most threads to use. The default, 0, follows the machine and the input.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Threads(threads), ..self }
    }

    /// Sets the kernels.
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// Uses these bytes for every file in place of the machine's noise, as if that repeated and
    /// nothing showed it. [`trust_rng`](Self::trust_rng) then counts for nothing.
    #[cfg(feature = "test-noise")]
    pub fn fixed_noise(mut self, noise: impl Into<Vec<u8>>) -> Self {
        self.noise.source = Source::Fixed(noise.into());
        self
    }

    /// Acts as on a machine with no generator, no clock and no jitter.
    #[cfg(feature = "test-noise")]
    pub fn without_noise(mut self) -> Self {
        self.noise.source = Source::Dead;
        self
    }

    /// Checks the settings, and runs Argon2 once for all the files to come.
    pub fn build(mut self) -> Result<Encryptor, Error> {
        let binding = Binding::new(self.params(), &self.context)?;
        let encoding = match Encoding::with_parity(self.parity, self.backend)? {
            Encoding::Binary if self.armor => Encoding::Armor,
            _ if self.armor => return Err(Error::ParityWithArmor),
            encoding => encoding,
        };
        match self.keys.len() + self.recipients.len() + usize::from(self.passphrase.is_some()) {
            0 => return Err(Error::NoLocks),
            count if count + usize::from(self.signing_key.is_some()) > MAX_SLOTS => {
                return Err(Error::TooManySlots);
            }
            _ => {}
        }
        let framing = self.framing();
        if self.level > Some(MAX_LEVEL) {
            return Err(Error::InvalidLevel);
        }
        if self.deterministic {
            if framing.is_some() {
                return Err(Error::DeterministicFrames);
            }
            if self.passphrase.is_some() || !self.recipients.is_empty() {
                return Err(Error::DeterministicNeedsKeys);
            }
            sort_without_repeats(&mut self.keys);
            self.noise = Noise::fixed(Vec::new());
        }
        let trusts_generator =
            self.noise.trusts_generator && matches!(self.noise.source, Source::Machine);
        let has_plugin = !self.recipients.iter().all(|lock| lock.takes_our_randomness());
        if has_plugin && !trusts_generator {
            return Err(Error::PluginNeedsTrust);
        }

        let openers = self.openers();
        let mut locks: Vec<Arc<dyn Wrap>> = Vec::new();
        locks.extend(self.keys.into_iter().map(|key| Arc::new(key) as _));
        let passphrase = self.passphrase.map(|passphrase| (passphrase, self.noise.salt()));
        if let Some((passphrase, salt)) = &passphrase {
            let kdf = KdfParams { cost: self.kdf_cost, salt: *salt };
            locks.push(Arc::new(PassphraseLock::new(passphrase, kdf, self.threads)?));
        }
        locks.extend(self.recipients);

        let has_secret = self.noise.device_secret.is_some()
            || locks.iter().any(|lock| lock.material_is_secret());
        if trusts_generator && (has_plugin || !has_secret) {
            // Later draws do not wait and may fail, so this one goes into every file.
            self.noise.trusted = Some(entropy::random_secret()?);
        }
        let keys = KeyMaker {
            locks: locks.into(),
            signing_key: self.signing_key,
            noise: WipedBox::new(self.noise).into(),
            basis: Basis::Start,
            allows_mixed: self.allows_mixed,
            binding,
            position: Default::default(),
            backend: self.backend,
        };
        keys.check_mix(&[], keys.all_locks())?;
        Ok(Encryptor {
            keys: keys.shared(),
            openers: openers.into(),
            passphrase,
            kdf_cost: self.kdf_cost,
            has_secret: has_secret || trusts_generator,
            deterministic: self.deterministic,
            encoding,
            framing,
            threads: self.threads,
        })
    }

    fn framing(&self) -> Option<Framing> {
        let level = self.level.or(self.pads.then_some(0))?;
        Some(Framing { level, pads: self.pads })
    }

    fn openers(&self) -> Keyring {
        let mut keyring = Keyring::default();
        self.keys.iter().for_each(|key| keyring.add(key.clone()));
        let opener = self.passphrase.clone().map(PassphraseOpener::given);
        keyring.passphrase = opener.map(|opener| Arc::new(opener) as _);
        keyring.context.clone_from(&self.context);
        keyring.allowance =
            Allowance { threads: self.threads, kdf_memory: self.kdf_cost.limit_needed() };
        keyring
    }

    fn params(&self) -> Params {
        let default_suite =
            if self.deterministic { Suite::Aes256GcmSiv } else { Suite::fastest(self.backend) };
        Params::new(self.suite.unwrap_or(default_suite))
            .with(Flag::Context, !self.context.is_empty())
            .with(Flag::Frames, self.framing().is_some())
            .with(Flag::Signature, self.signing_key.is_some())
    }
}
