use std::sync::Arc;

use super::file_key::FileKey;
use super::signature::{check_commitment, check_slot};
use crate::base::error::Error;
use crate::credential::signer::Signer;
use crate::credential::traits::{Allowance, Unwrap};
use crate::wire::header::Header;
use crate::wire::params::{Binding, Flag, Params};
use crate::wire::slot::Slot;

/// All that a reader knows before it sees a file.
#[derive(Clone, Default)]
pub(crate) struct Keyring {
    /// Cheapest first, each with the number of those that were added before it.
    credentials: Vec<(usize, Arc<dyn Unwrap>)>,
    /// There is only one, since a file has only one slot for it.
    pub passphrase: Option<Arc<dyn Unwrap>>,
    pub context: Vec<u8>,
    /// If there are any, a file must be signed by one of them.
    pub signers: Vec<Signer>,
    pub allowance: Allowance,
}

impl Keyring {
    pub fn add(&mut self, credential: impl Unwrap + 'static) {
        let place =
            self.credentials.partition_point(|(_, held)| held.effort() <= credential.effort());
        self.credentials.insert(place, (self.credentials.len(), Arc::new(credential)));
    }

    pub fn with_credentials_of(&self, other: &Self) -> Self {
        Self {
            credentials: other.credentials.clone(),
            passphrase: other.passphrase.clone(),
            ..self.clone()
        }
    }

    /// Whether only somebody whom the reader trusts can have made a file that this credential opens.
    pub fn vouches_for(&self, opened_by: Option<usize>) -> bool {
        let is_secret =
            |(number, held): (_, &dyn Unwrap)| number == opened_by && held.locks_with_secret();
        !self.signers.is_empty() || opened_by.is_none() || self.all().any(is_secret)
    }

    fn all(&self) -> impl Iterator<Item = (Option<usize>, &dyn Unwrap)> {
        let numbered = self.credentials.iter().map(|(number, held)| (Some(*number), &**held));
        numbered.chain(self.passphrase.as_deref().map(|held| (None, held)))
    }

    /// Takes a file key only if its slot unwraps, the header's MAC verifies, and any signature is
    /// good and for this key.
    pub fn open(&self, header: &Header) -> Result<FileKey, Error> {
        check_slot(header.signature.as_ref(), header.params, &self.signers)?;
        let accept = |key: FileKey| key.authenticates(header).then_some(key);
        let key = self.find(header.params, &header.slots, accept)?.ok_or(Error::NoMatch)?;
        header
            .signature
            .iter()
            .try_for_each(|slot| check_commitment(slot, &key.secret, &key.binding))?;
        Ok(FileKey { signature: header.signature.clone(), position: header.position, ..key })
    }

    /// Opens a guess at a damaged header. A segment or a record that verifies stands in for the
    /// header's MAC, since its key depends on the file key, the parameters and the context.
    pub fn open_guess<T>(
        &self,
        guess: &Header,
        mut confirm: impl FnMut(&FileKey) -> Option<T>,
    ) -> Result<Option<(FileKey, T)>, Error> {
        let others = Params::all()
            .filter(|params| *params != guess.params && params.has(Flag::Log) == guess.is_log());
        let fits_context = |params: &Params| params.has(Flag::Context) != self.context.is_empty();
        let mut first_error = None;
        for params in [guess.params].into_iter().chain(others).filter(fits_context) {
            match self.find(params, &guess.slots, |key| confirm(&key).map(|proof| (key, proof))) {
                Ok(None) => {}
                Ok(Some((key, proof))) => {
                    return Ok(Some((self.with_signature(key, guess)?, proof)));
                }
                // The cost may be what is damaged, and another credential may still fit.
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        first_error.map_or(Ok(None), Err)
    }

    /// The signature may be what is damaged. That is fatal only where one is required.
    fn with_signature(&self, key: FileKey, guess: &Header) -> Result<FileKey, Error> {
        let slot = guess.signature.as_ref().filter(|_| key.binding.params.has(Flag::Signature));
        let checked = check_slot(slot, key.binding.params, &self.signers).and_then(|()| {
            slot.iter().try_for_each(|slot| check_commitment(slot, &key.secret, &key.binding))
        });
        match checked {
            Ok(()) => Ok(FileKey { signature: slot.cloned(), ..key }),
            Err(_) if self.signers.is_empty() => Ok(key),
            Err(fault) => Err(fault),
        }
    }

    /// Offers `accept` each file key that a slot claims, until it takes one.
    fn find<T>(
        &self,
        params: Params,
        slots: &[Slot],
        mut accept: impl FnMut(FileKey) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let binding = Binding::new(params, &self.context)?;
        let mut plugin_fault = None;
        for (opened_by, credential) in self.all() {
            let claims = match credential.unwrap(slots, &binding, self.allowance) {
                // Its hardware may be absent.
                Err(fault @ Error::Plugin { .. }) => {
                    plugin_fault.get_or_insert(fault);
                    continue;
                }
                claims => claims?,
            };
            let key = |(_, secret)| FileKey { opened_by, ..FileKey::new(secret, &binding) };
            if let Some(accepted) = claims.into_iter().map(key).find_map(&mut accept) {
                return Ok(Some(accepted));
            }
        }
        plugin_fault.map_or(Ok(None), Err)
    }

    /// The places of all slots in which the `chosen` credentials find `key`.
    pub fn slots_opened(
        &self,
        slots: &[Slot],
        key: &FileKey,
        chosen: impl Fn(&dyn Unwrap) -> bool,
    ) -> Result<Vec<usize>, Error> {
        let mut places = Vec::new();
        for (_, credential) in self.all().filter(|(_, credential)| chosen(*credential)) {
            let claims = credential.unwrap(slots, &key.binding, self.allowance)?;
            places.extend(claims.iter().filter(|it| it.1.equals(&key.secret)).map(|it| it.0));
        }
        Ok(places)
    }
}
