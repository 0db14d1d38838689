use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex};

use subtle::ConstantTimeEq;
use unicode_normalization::UnicodeNormalization;
use zeroize::Zeroizing;

use super::argon2;
use super::kek::Kek;
use super::traits::{Allowance, Claims, Effort, Randomness, Unwrap, Wrap};
use crate::base::credential_error::CredentialError;
use crate::base::error::Error;
use crate::base::limits::{MAX_CREDENTIAL_FILE, MAX_PASSPHRASE};
use crate::base::secret::Secret;
use crate::base::threads::{Pool, Threads, lock};
use crate::encoding::text;
use crate::wire::params::Binding;
use crate::wire::slot::{self, KdfParams, Slot};

/// A passphrase, held in Unicode NFC so that every keyboard gives the same bytes.
///
/// ```
/// use sivcrypt_format::Passphrase;
///
/// assert!(Passphrase::new("caf\u{e9}")? == Passphrase::parse("cafe\u{301}\r\n".as_bytes())?);
/// # Ok::<(), sivcrypt_format::CredentialError>(())
/// ```
#[derive(Clone)]
pub struct Passphrase(Zeroizing<String>);

impl Passphrase {
    /// Takes all of `text`: 1 to 4,096 bytes in NFC, with no NUL.
    pub fn new(text: &str) -> Result<Self, CredentialError> {
        if text.is_empty() {
            return Err(CredentialError::Empty);
        }
        if text.contains('\0') {
            return Err(CredentialError::NulByte);
        }
        // NFC at most triples a text, so the string never grows and leaves no copy behind.
        let mut normal = Zeroizing::new(String::with_capacity(3 * text.len()));
        if text.is_ascii() {
            // Spares the common case the table look-ups of normalisation.
            normal.push_str(text);
        } else {
            normal.extend(text.nfc());
        }
        if normal.len() > MAX_PASSPHRASE {
            Err(CredentialError::PassphraseTooLong)
        } else {
            Ok(Self(normal))
        }
    }

    /// Reads a passphrase file: its first line, from UTF-8 or marked UTF-16, without BOM and line end.
    /// Spaces count. Further lines must be blank.
    pub fn parse(file: &[u8]) -> Result<Self, CredentialError> {
        if file.len() > MAX_CREDENTIAL_FILE {
            return Err(CredentialError::PassphraseTooLong);
        }
        let text = text::decode(file).ok_or(CredentialError::NotText)?;
        match text.split_once(['\n', '\r']) {
            _ if text.contains('\0') => Err(CredentialError::NulByte),
            Some((_, rest)) if !rest.trim().is_empty() => Err(CredentialError::FurtherLines),
            Some((line, _)) => Self::new(line),
            None => Self::new(&text),
        }
    }

    pub(super) fn expose(&self) -> &[u8] {
        self.0.as_bytes()
    }

    fn kek(&self, kdf: KdfParams, pool: Pool) -> Result<Kek, Error> {
        Ok(Kek(argon2::hash(self.0.clone(), kdf, pool)?.derive("passphrase slot", &[])))
    }
}

/// In constant time for passphrases of one length.
impl PartialEq for Passphrase {
    fn eq(&self, other: &Self) -> bool {
        self.expose().ct_eq(other.expose()).into()
    }
}

impl Eq for Passphrase {}

/// A passphrase after Argon2, which serves any number of new files.
pub(crate) struct PassphraseLock {
    kek: Kek,
    kdf: KdfParams,
}

impl PassphraseLock {
    pub fn new(passphrase: &Passphrase, kdf: KdfParams, threads: Threads) -> Result<Self, Error> {
        Ok(Self { kek: passphrase.kek(kdf, argon2::pool(kdf, threads))?, kdf })
    }
}

impl Wrap for PassphraseLock {
    fn slot_type(&self) -> u8 {
        slot::PASSPHRASE
    }

    /// Never the passphrase: that would let guesses skip Argon2.
    fn material(&self) -> &[u8] {
        self.kek.expose()
    }

    fn material_is_secret(&self) -> bool {
        true
    }

    fn takes_our_randomness(&self) -> bool {
        true
    }

    fn wrap(
        &self,
        file_key: &Secret,
        binding: &Binding,
        randomness: Randomness,
    ) -> Result<Vec<u8>, Error> {
        Ok([self.kdf.to_bytes(), self.kek.wrap(file_key, binding, randomness)].concat())
    }
}

pub(crate) type Ask = Box<dyn FnMut() -> io::Result<Passphrase> + Send>;

/// Opens passphrase slots, with one run of Argon2 for each salt.
pub(crate) struct PassphraseOpener(Mutex<State>);

struct State {
    ask: Ask,
    answer: Option<Result<Passphrase, Error>>,
    /// How often an answer has been dropped as wrong.
    attempt: u32,
    last_attempt: u32,
    known: BTreeMap<(u32, KdfParams), Kek>,
}

impl PassphraseOpener {
    pub fn given(passphrase: Passphrase) -> Self {
        Self::asking(Box::new(move || Ok(passphrase.clone())), 1)
    }

    /// An answer that has opened a slot stays, and so does the last.
    pub fn asking(ask: Ask, tries: u32) -> Self {
        let (last_attempt, known) = (tries.saturating_sub(1), BTreeMap::new());
        Self(Mutex::new(State { ask, answer: None, attempt: 0, last_attempt, known }))
    }

    /// Also returns the attempt that it comes from.
    fn kek(&self, kdf: KdfParams, threads: Threads) -> Result<(Kek, u32), Error> {
        // Held while Argon2 runs, so that threads neither repeat a run nor add up their memory.
        let mut held = lock(&self.0);
        let (attempt, State { ask, answer, known, .. }) = (held.attempt, &mut *held);
        if let Some(kek) = known.get(&(attempt, kdf)) {
            return Ok((kek.clone(), attempt));
        }
        let ask = || ask().map_err(|error| Error::Prompt(Arc::new(error)));
        let (passphrase, pool) =
            (answer.get_or_insert_with(ask).clone()?, argon2::pool(kdf, threads));
        let held = (!pool.borrows_callers_pool()).then_some(held);
        let kek = passphrase.kek(kdf, pool)?;
        held.unwrap_or_else(|| lock(&self.0)).known.insert((attempt, kdf), kek.clone());
        Ok((kek, attempt))
    }
}

impl Unwrap for PassphraseOpener {
    fn effort(&self) -> Effort {
        Effort::Argon2
    }

    fn goes_with(&self, lock: &dyn Wrap) -> bool {
        lock.slot_type() == slot::PASSPHRASE
    }

    fn unwrap(
        &self,
        slots: &[Slot],
        binding: &Binding,
        allowance: Allowance,
    ) -> Result<Claims, Error> {
        let mut parts = (0..).zip(slots).filter_map(|(at, slot)| Some((at, slot.kdf_and_wrap()?)));
        let Some((place, (kdf, wrap))) = parts.next() else { return Ok(Claims::new()) };
        if kdf.cost.limit_needed() > allowance.kdf_memory {
            return Err(Error::KdfTooCostly(kdf.cost));
        }
        loop {
            let (kek, attempt) = self.kek(kdf, allowance.threads)?;
            let claims = Vec::from_iter(kek.unwrap(wrap, binding).map(|key| (place, key)));
            let mut state = lock(&self.0);
            // Another thread may have moved on to the next answer.
            if attempt == state.attempt {
                if !claims.is_empty() || attempt == state.last_attempt {
                    state.last_attempt = attempt;
                    return Ok(claims);
                }
                (state.attempt, state.answer) = (attempt + 1, None);
            } else if !claims.is_empty() {
                return Ok(claims);
            }
        }
    }
}
