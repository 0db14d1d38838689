use std::sync::Arc;

use super::file_key::FileKey;
use super::signature::{check_commitment, check_slot};
use crate::base::error::Error;
use crate::credential::signer::Signer;
use crate::credential::traits::{Allowance, Unwrap};
use crate::wire::header::Header;
use crate::wire::params::{Binding, Params};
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

    /// Offers `accept` each file key that a slot claims, until it takes one.
    pub fn find<T>(
        &self,
        params: Params,
        slots: &[Slot],
        mut accept: impl FnMut(FileKey) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let binding = Binding::new(params, &self.context)?;
        let mut plugin_fault = None;
        for (opened_by, credential) in self.all() {
            for slot in slots {
                let secret = match credential.unwrap(slot, &binding, self.allowance) {
                    // Its hardware may be absent, or it may balk at another plugin's slot.
                    Err(fault @ Error::Plugin { .. }) => {
                        plugin_fault.get_or_insert(fault);
                        continue;
                    }
                    secret => secret?,
                };
                let key =
                    secret.map(|secret| FileKey { opened_by, ..FileKey::new(secret, &binding) });
                if let Some(accepted) = key.and_then(&mut accept) {
                    return Ok(Some(accepted));
                }
            }
        }
        plugin_fault.map_or(Ok(None), Err)
    }

    /// The places of all slots in which the `chosen` credentials find `key`. A credential's fault
    /// counts only if it opens none.
    pub fn slots_opened(
        &self,
        slots: &[Slot],
        key: &FileKey,
        chosen: impl Fn(&dyn Unwrap) -> bool,
    ) -> Result<Vec<usize>, Error> {
        let mut places = Vec::new();
        for (_, credential) in self.all().filter(|(_, credential)| chosen(*credential)) {
            let (before, mut fault) = (places.len(), None);
            for (place, slot) in slots.iter().enumerate() {
                match credential.unwrap(slot, &key.binding, self.allowance) {
                    Ok(Some(secret)) if secret.equals(&key.secret) => places.push(place),
                    result => fault = fault.or(result.err()),
                }
            }
            fault.filter(|_| places.len() == before).map_or(Ok(()), Err)?;
        }
        Ok(places)
    }
}
