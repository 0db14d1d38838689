//! What makes one run differ from the next. The locks keep a file key secret, so noise only has to
//! be unique. `format-spec/security.md` gives the order in which its sources are tried.

use std::sync::{Arc, Mutex, OnceLock};

use zeroize::Zeroizing;

use crate::base::entropy;
use crate::base::error::Error;
use crate::base::secret::{Extractor, Secret};
use crate::base::threads::lock;
use crate::base::variation::{self, Jitter};

/// See [`EncryptorBuilder::counter`](crate::EncryptorBuilder::counter).
type Counter = Box<dyn FnOnce(&dyn Fn(&[u8]) -> [u8; 32]) -> Option<[u8; 32]> + Send>;

#[derive(Default)]
pub(crate) enum Source {
    #[default]
    Machine,
    /// These bytes, which need not be unique.
    Fixed(Vec<u8>),
    #[cfg(feature = "test-noise")]
    Dead,
}

#[derive(Default)]
pub(crate) struct Noise {
    pub source: Source,
    pub device_secret: Option<Secret>,
    pub seed_has_advanced: bool,
    pub trusts_generator: bool,
    /// A draw from a generator that the user trusts, where secrecy rests on it.
    pub trusted: Option<Secret>,
    pub counter: Mutex<Option<Counter>>,
    /// What no other run has, if a seed, a generator or the counter gives that. A seed's is empty.
    unique: OnceLock<Option<Zeroizing<Vec<u8>>>>,
    /// The same from the last resorts, which only a stream turns to.
    last_resort: OnceLock<Result<Zeroizing<Vec<u8>>, Error>>,
}

fn bytes_of(secret: &Secret) -> Zeroizing<Vec<u8>> {
    secret.expose().to_vec().into()
}

/// Waits until the system's generator is ready.
fn system_draw() -> Result<Zeroizing<Vec<u8>>, Error> {
    let mut draw = Zeroizing::new(vec![0; 32]);
    entropy::fill_when_ready(&mut draw).map_err(|error| Error::Entropy(Arc::new(error)))?;
    Ok(draw)
}

impl Noise {
    pub fn fixed(bytes: Vec<u8>) -> Self {
        Self { source: Source::Fixed(bytes), ..Self::default() }
    }

    /// Whether runs differ whatever they read. The first call may advance the counter.
    pub fn is_unique(&self) -> bool {
        self.unique.get_or_init(|| self.find_unique()).is_some()
    }

    fn find_unique(&self) -> Option<Zeroizing<Vec<u8>>> {
        let is_vouched_for = self.seed_has_advanced || self.trusted.is_some();
        if is_vouched_for || matches!(self.source, Source::Fixed(_)) {
            return Some(Zeroizing::default());
        }
        if matches!(self.source, Source::Machine) {
            if let Some(draw) = variation::cpu_random() {
                return Some(bytes_of(&draw));
            }
            // Early in boot, the steps below are better than a wait.
            if self.trusts_generator
                && entropy::entropy_is_ready()
                && let Ok(draw) = system_draw()
            {
                return Some(draw);
            }
        }
        // With noise in each value, copies of one disk that have differed once stay apart.
        let next = |old: &[u8]| {
            let fields = Extractor::new("sivcrypt/v1 counter").field(&[old]).field(&[&self.draw()]);
            *fields.finish().expose()
        };
        let advance = lock(&self.counter).take()?;
        advance(&next).map(|value| value.to_vec().into())
    }

    /// For a file that cannot be read twice.
    pub fn require_unique(&self) -> Result<(), Error> {
        if self.is_unique() {
            return Ok(());
        }
        let last_resort = self.last_resort.get_or_init(|| match self.source {
            // Every draw of noise holds the jitter already.
            Source::Machine if Jitter::of_process().is_healthy() => Ok(Zeroizing::default()),
            Source::Machine if self.trusts_generator => system_draw(),
            _ => Err(Error::NothingVaries),
        });
        last_resort.as_ref().map(drop).map_err(Error::clone)
    }

    fn draw(&self) -> Zeroizing<Vec<u8>> {
        match &self.source {
            Source::Machine => entropy::noise(),
            Source::Fixed(bytes) => bytes.clone().into(),
            #[cfg(feature = "test-noise")]
            Source::Dead => Zeroizing::default(),
        }
    }

    /// Adds the fields for the device secret and for fresh noise.
    pub fn mix_into(&self, extractor: Extractor) -> Extractor {
        fn bytes(secret: &Option<Secret>) -> &[u8] {
            secret.as_ref().map_or(&[], |secret| secret.expose())
        }
        let unique = self.unique.get().and_then(Option::as_ref);
        let found = unique.or_else(|| self.last_resort.get()?.as_ref().ok());
        let noise = [bytes(&self.trusted), found.map_or(&[], |found| &found[..]), &self.draw()];
        extractor.field(&[bytes(&self.device_secret)]).field(&noise)
    }

    /// The salt is public, so it must not depend on the content or the passphrase.
    pub fn salt(&self) -> [u8; 16] {
        let mut salt = [0; 16];
        let extracted = self.mix_into(Extractor::new("sivcrypt/v1 salt")).finish();
        extracted.derive_into("salt", &[], &mut salt);
        salt
    }
}
