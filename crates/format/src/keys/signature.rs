//! Making and checking a file's two signatures.

use crate::base::error::Error;
use crate::base::secret::Secret;
use crate::credential::signer::{Signer, SigningKey};
use crate::wire::header::Header;
use crate::wire::params::{Binding, Flag, Params};
use crate::wire::position::Position;
use crate::wire::signature::{SIGNATURE_LEN, SignatureSlot};

/// Ties a signer to a file key, without showing the key.
fn commitment(file_key: &Secret, binding: &Binding, signer: &[u8; 32]) -> [u8; 32] {
    *file_key
        .derive("commitment", &[&binding.params.to_bytes(), signer, binding.context()])
        .expose()
}

pub(super) fn sign_header(
    key: &SigningKey,
    file_key: &Secret,
    binding: &Binding,
    position: Position,
) -> SignatureSlot {
    let signer = key.signer().public_key;
    let commitment = commitment(file_key, binding, &signer);
    let slot = SignatureSlot { signer, commitment, signature: [0; SIGNATURE_LEN], position };
    SignatureSlot { signature: key.sign(&slot.message("header", binding.params, &[])), ..slot }
}

/// The checks that take no secret. If any signers are `trusted`, it must be one of them.
pub(crate) fn check_slot(
    slot: Option<&SignatureSlot>,
    params: Params,
    trusted: &[Signer],
) -> Result<(), Error> {
    let Some(slot) = slot else {
        return if trusted.is_empty() { Ok(()) } else { Err(Error::Unsigned) };
    };
    if !Signer::unnamed(slot.signer).signed(&slot.message("header", params, &[]), &slot.signature) {
        return Err(Error::BadSignature);
    }
    let is_trusted = trusted.iter().any(|signer| signer.public_key == slot.signer);
    if is_trusted || trusted.is_empty() { Ok(()) } else { Err(Error::OtherSigner) }
}

/// Refuses a slot that was lifted from another file.
pub(crate) fn check_commitment(
    slot: &SignatureSlot,
    file_key: &Secret,
    binding: &Binding,
) -> Result<(), Error> {
    let expected = Secret::from_slice(&commitment(file_key, binding, &slot.signer));
    let fits =
        expected.zip(Secret::from_slice(&slot.commitment)).is_some_and(|(a, b)| a.equals(&b));
    if fits { Ok(()) } else { Err(Error::BadSignature) }
}

impl Header {
    /// Who the header says signed the file. Like all of a header, that is only a claim.
    pub fn signer(&self) -> Option<Signer> {
        self.signature.as_ref().map(|slot| Signer::unnamed(slot.signer))
    }
}

/// What the trailer signs: the hashes of the stored pieces, in order.
#[derive(Clone)]
pub(crate) struct Transcript {
    params: Params,
    slot: SignatureSlot,
    hashes: Box<blake3::Hasher>,
}

impl Transcript {
    pub fn new(params: Params, slot: &SignatureSlot) -> Self {
        Self { params, slot: slot.clone(), hashes: Box::default() }
    }

    pub fn add(&mut self, piece: &blake3::Hash) {
        self.hashes.update(piece.as_bytes());
    }

    /// The number of pieces so far.
    pub fn pieces(&self) -> u64 {
        self.hashes.count() / blake3::OUT_LEN as u64
    }

    pub fn sign(&self, key: &SigningKey) -> [u8; SIGNATURE_LEN] {
        key.sign(&self.message())
    }

    pub fn check(&self, trailer: &[u8]) -> Result<(), Error> {
        let is_good = Signer::unnamed(self.slot.signer).signed(&self.message(), trailer);
        if is_good { Ok(()) } else { Err(Error::BadSignature) }
    }

    fn message(&self) -> Vec<u8> {
        let label = if self.params.has(Flag::SignedRecords) { "record" } else { "payload" };
        self.slot.message(label, self.params, self.hashes.finalize().as_bytes())
    }
}
