//! The two halves of a key that signs.

use std::fmt;

use ed25519_dalek::{Signature, Signer as _, VerifyingKey};
use ssh_key::private::Ed25519Keypair;
use ssh_key::{HashAlg, LineEnding, PrivateKey, SshSig};
use zeroize::Zeroizing;

use super::file::decode_entry;
use super::lines::CredentialLine;
use super::openssh::{self, PrivateKeyFile};
use super::public_line::PublicLine;
use crate::base::credential_error::{CredentialError, CredentialKind};
use crate::base::entropy::NewSecret;
use crate::base::error::Error;
use crate::base::secret::Secret;
use crate::wire::signature::SIGNATURE_LEN;

const NAMESPACE: &str = "sivcrypt";

/// An Ed25519 private key, which shows who wrote a file. Signing takes no randomness.
///
/// ```
/// use sivcrypt_format::{Decryptor, Encryptor, Input, Key, Signer, SigningKey};
///
/// let (key, camera, mut file) = (Key::generate()?, SigningKey::generate()?, Vec::new());
/// let published = format!("{} camera-1", camera.signer());
/// let encryptor = Encryptor::builder().key(key.clone()).sign(camera).build()?;
/// encryptor.encrypt(Input::stream(&b"a picture"[..]), &mut file)?;
///
/// let trusted = Signer::parse_all(published.as_bytes())?;
/// let decryptor = trusted.into_iter().fold(Decryptor::new().key(key), Decryptor::signer);
/// decryptor.decrypt(Input::stream(&file[..]), std::io::sink())?;
/// # Ok::<(), sivcrypt_format::Error>(())
/// ```
#[derive(Clone)]
pub struct SigningKey(Box<ed25519_dalek::SigningKey>);

/// The public half of a [`SigningKey`]. It is shown as a line of OpenSSH's, without its name.
#[derive(Clone, Debug)]
pub struct Signer {
    pub(crate) public_key: [u8; 32],
    name: Option<String>,
}

impl SigningKey {
    /// Makes a key from a [`NewSecret`].
    pub fn generate() -> Result<Self, Error> {
        NewSecret::draw(false).map(Self::from)
    }

    /// Reads an OpenSSH private key. If it needs one, `passphrase` is a line in any encoding.
    pub fn parse(file: &[u8], passphrase: Option<&[u8]>) -> Result<Self, CredentialError> {
        private_key(file)?.secret(passphrase).map(Self::from_secret)
    }

    /// The key as an OpenSSH private key with no passphrase, with its last line's end.
    pub fn expose_text(&self) -> Zeroizing<String> {
        PrivateKey::from(Ed25519Keypair::from(&*self.0))
            .to_openssh(LineEnding::LF)
            .expect("a key of a fixed size has a text form")
    }

    /// The public key.
    pub fn signer(&self) -> Signer {
        Signer::unnamed(self.0.verifying_key().to_bytes())
    }

    fn from_secret(secret: Secret) -> Self {
        Self(Box::new(ed25519_dalek::SigningKey::from_bytes(secret.expose())))
    }

    pub(crate) fn sign(&self, message: &[u8]) -> [u8; SIGNATURE_LEN] {
        self.0.sign(&sshsig(message)).to_bytes()
    }
}

impl From<NewSecret> for SigningKey {
    fn from(secret: NewSecret) -> Self {
        Self::from_secret(secret.0)
    }
}

/// What OpenSSH signs in a message's place, so that no signature of ours can serve for a login.
fn sshsig(message: &[u8]) -> Vec<u8> {
    SshSig::signed_data(NAMESPACE, HashAlg::Sha512, message).expect("the namespace is not empty")
}

fn private_key(file: &[u8]) -> Result<PrivateKeyFile, CredentialError> {
    match PrivateKeyFile::parse(file)? {
        Some(key) => Ok(key),
        None => Err(what_else(&CredentialLine::split(file)?[0].text, CredentialKind::SigningKey)),
    }
}

/// Names a line that is not of the wanted kind.
fn what_else(line: &str, wanted: CredentialKind) -> CredentialError {
    match PublicLine::parse(line, wanted) {
        Ok(_) => CredentialError::OtherKind(CredentialKind::Signer),
        Err(_) if line.starts_with("-----BEGIN OPENSSH") => {
            CredentialError::OtherKind(CredentialKind::SigningKey)
        }
        Err(CredentialError::Unrecognized(_)) => {
            decode_entry(line, wanted).err().unwrap_or(CredentialError::Unrecognized(wanted))
        }
        Err(fault) => fault,
    }
}

impl Signer {
    /// Reads lines as in `authorized_keys` or `allowed_signers`. It passes over those that are
    /// [for others](CredentialError::is_for_others), if any signer is left.
    pub fn parse_all(file: &[u8]) -> Result<Vec<Self>, CredentialError> {
        let (mut signers, mut passed_over) = (Vec::new(), CredentialError::Empty);
        for line in CredentialLine::split(file)? {
            match line.parse(Self::parse_line) {
                Ok(signer) => signers.push(signer),
                Err(fault) if fault.is_for_others() => passed_over = fault,
                Err(fault) => return Err(fault),
            }
        }
        if signers.is_empty() { Err(passed_over) } else { Ok(signers) }
    }

    /// Reads the public key in an OpenSSH private key, which takes no passphrase.
    pub fn of_private_key(file: &[u8]) -> Result<Self, CredentialError> {
        Ok(Self::unnamed(private_key(file)?.public_key))
    }

    /// The principals of its line, or else the comment.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// `SHA256:...`, as `ssh-keygen -l` prints it.
    pub fn fingerprint(&self) -> String {
        openssh::public_key(self.public_key).fingerprint(HashAlg::Sha256).to_string()
    }

    /// Whether both are the same key, whatever their names.
    pub fn has_key_of(&self, other: &Self) -> bool {
        self.public_key == other.public_key
    }

    pub(crate) fn unnamed(public_key: [u8; 32]) -> Self {
        Self { public_key, name: None }
    }

    fn parse_line(line: &str) -> Result<Self, CredentialError> {
        let wanted = CredentialKind::Signer;
        let PublicLine { principals, namespaces, public_key, comment } =
            PublicLine::parse(line, wanted).map_err(|_| what_else(line, wanted))?;
        if !namespaces.is_none_or(admits_us) {
            return Err(CredentialError::NotForSigning);
        } else if !VerifyingKey::from_bytes(&public_key).is_ok_and(|key| !key.is_weak()) {
            return Err(CredentialError::InvalidPublicKey);
        }
        let name = principals.or(Some(comment).filter(|comment| !comment.is_empty()));
        Ok(Self { public_key, name: name.map(String::from) })
    }

    /// Strictly: canonical encodings, no points of small order, and no cofactor.
    pub(crate) fn signed(&self, message: &[u8], signature: &[u8]) -> bool {
        let (Ok(key), Ok(signature)) =
            (VerifyingKey::from_bytes(&self.public_key), Signature::from_slice(signature))
        else {
            return false;
        };
        key.to_edwards().compress().0 == self.public_key
            && key.verify_strict(&sshsig(message), &signature).is_ok()
    }
}

/// A list of patterns, as in `ssh_config`.
fn admits_us(patterns: &str) -> bool {
    let matches = |pattern: &str| {
        // The lengths of the namespace's starts that the pattern so far can match.
        let ends = pattern.bytes().fold(1u32, |ends, letter| match letter {
            b'*' => ends | ends.wrapping_neg(),
            _ => (0..).zip(NAMESPACE.bytes()).fold(0, |next, (at, ours)| {
                next | (ends & u32::from(letter == b'?' || letter == ours) << at) << 1
            }),
        });
        ends >> NAMESPACE.len() & 1 == 1
    };
    let patterns = || patterns.split(',');
    patterns().any(matches)
        && !patterns().filter_map(|pattern| pattern.strip_prefix('!')).any(matches)
}

impl fmt::Display for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&openssh::public_key(self.public_key).to_openssh().map_err(|_| fmt::Error)?)
    }
}
