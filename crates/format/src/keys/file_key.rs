use hmac::{Hmac, Mac};
use sha2::Sha256;

use super::signature::Transcript;
use crate::base::error::Error;
use crate::base::secret::{Secret, hmac};
use crate::credential::traits::Wrap;
use crate::wire::header::Header;
use crate::wire::params::Binding;
use crate::wire::position::Position;
use crate::wire::signature::SignatureSlot;
use crate::wire::slot::Slot;

/// The key of one file, with what all keys that come from it are bound to.
#[derive(Clone)]
pub(crate) struct FileKey {
    pub secret: Secret,
    pub binding: Binding,
    /// Set once it is known to be good, and to be for this key. It stays when the slots change.
    pub signature: Option<SignatureSlot>,
    /// It stays when the slots change, too.
    pub position: Position,
    /// The number of the credential that unwrapped it, unless that was the passphrase.
    pub opened_by: Option<usize>,
}

impl FileKey {
    pub fn new(secret: Secret, binding: &Binding) -> Self {
        let (binding, position) = (binding.clone(), Position::Alone);
        Self { secret, binding, signature: None, position, opened_by: None }
    }

    /// An empty one, if the file is signed.
    pub fn transcript(&self) -> Option<Transcript> {
        self.signature.as_ref().map(|slot| Transcript::new(self.binding.params, slot))
    }

    pub fn payload_key(&self) -> Secret {
        self.secret.derive("payload", &[self.binding.bytes()])
    }

    pub fn log_key(&self, link: &[u8]) -> Secret {
        self.secret.derive("log", &[&self.binding.params.to_bytes(), link, self.binding.context()])
    }

    /// The same on every run, so that whoever holds this key can tell that a lock has been added.
    pub fn added_slot_randomness(&self, lock: &dyn Wrap, bytes: &mut [u8]) {
        let params = self.binding.params.to_bytes();
        self.secret.derive_into(
            "added slot",
            &[&params, &[lock.slot_type()], lock.material()],
            bytes,
        );
    }

    pub fn header_with(&self, slots: Vec<Slot>) -> Result<Header, Error> {
        Header::new(self.binding.params, slots, self.position, self.signature.clone(), |covered| {
            self.mac(covered).finalize().into_bytes().into()
        })
    }

    /// Whether the header's MAC commits to this key and context.
    pub fn authenticates(&self, header: &Header) -> bool {
        let (covered, mac) = header.split_at_mac();
        self.mac(covered).verify_slice(mac).is_ok()
    }

    fn mac(&self, covered: &[u8]) -> Hmac<Sha256> {
        hmac(self.secret.derive("header", &[self.binding.bytes()]).expose()).chain_update(covered)
    }
}
