//! Making keys, and finding their public halves.

use sivcrypt_format::{
    CredentialLine, Identity, Key, NewSecret, Recipient, Seed, Signer, SigningKey,
};
use zeroize::Zeroizing;

use crate::credentials::given::Given;
use crate::credentials::keys::KeyOptions;
use crate::credentials::locks::{LockOptions, Locks};
use crate::credentials::vault::is_openssh;
use crate::environment;
use crate::failure::Failure;
use crate::remedy::Remedy;
use crate::session::Session;
use crate::target::{Content, OutputOptions, Target};

/// What [`Session::keygen`] makes.
#[derive(Clone, Copy, PartialEq)]
pub enum KeyKind {
    /// A key, which both encrypts and decrypts.
    Key,
    /// An X25519 identity.
    Identity,
    /// An X-Wing identity.
    PostQuantumIdentity,
    /// An OpenSSH Ed25519 key.
    Signing,
    /// A device's seed.
    Seed,
}

impl Session {
    /// Writes a new credential to a target that must not exist, and gives an identity's recipient.
    /// With `protection`, it is armor under those locks.
    pub fn keygen(
        &self,
        kind: KeyKind,
        trusts_rng: bool,
        protection: Option<LockOptions>,
        target: Target,
    ) -> Result<Option<Recipient>, Failure> {
        if kind == KeyKind::Seed && protection.is_some() {
            return Err(Failure::usage("a seed cannot be protected"));
        }
        let locks = protection
            .map(|it| Locks::read(LockOptions { armor: true, ..it }, self))
            .transpose()?;
        let session = locks.as_ref().map_or(self, Locks::session);
        let outputs = session.outputs(OutputOptions::default(), Content::Credential, []);
        outputs.check(&target)?;
        self.warn_if_waiting_for_entropy();

        let new = NewSecret::draw(trusts_rng || environment::trusts_generator()?)?;
        let of_identity = |identity: Identity| (identity.expose_text(), Some(identity.recipient()));
        let (secret, recipient) = match kind {
            KeyKind::Key => (Key::from(new).expose_text(), None),
            KeyKind::Identity => of_identity(new.into()),
            KeyKind::PostQuantumIdentity => of_identity(Identity::post_quantum(new)),
            KeyKind::Signing => (SigningKey::from(new).expose_text(), None),
            KeyKind::Seed => (Seed::from(new).expose_text(), None),
        };
        let comment =
            recipient.as_ref().map(|it| format!("# public key: {it}\n")).unwrap_or_default();
        let mut text = Zeroizing::new([&comment, secret.trim_end(), "\n"].concat());
        if let Some(locks) = locks {
            let mut armor = Vec::new();
            locks.encryptor()?.encrypt(text.as_bytes().into(), &mut armor)?;
            text = String::from_utf8_lossy(&armor).into_owned().into();
        }
        outputs.create(target)?.save(&text).map(|()| recipient)
    }

    /// Writes a line for each identity or OpenSSH key in `file`, which `openers` may have to open.
    pub fn pubkey(&self, file: Given, openers: KeyOptions, target: Target) -> Result<(), Failure> {
        let public_line = |line: &CredentialLine| {
            line.parse(|text| match is_openssh(line) {
                true => Ok(format!("{}\n", Signer::of_private_key(text.as_bytes())?)),
                false => Ok(format!("{}\n", Identity::parse_all(text.as_bytes())?[0].recipient())),
            })
        };
        let mut vault =
            crate::credentials::vault::Vault::new(self, openers.context, openers.max_kdf_memory)?;
        vault.secrets(openers.credentials)?;
        let (file, mut text) = (vault.load_private(file, "identity")?, String::new());
        for line in file.lines()? {
            text += &public_line(&line).map_err(|error| {
                let failure = Failure::from(error).about(file.label.at(&line));
                if line.expose().starts_with(b"AGE-PLUGIN-") {
                    failure.remedy(Remedy::AskPluginForRecipient)
                } else {
                    failure
                }
            })?;
        }
        vault
            .session
            .outputs(OutputOptions::default(), Content::Text, [])
            .create(target)?
            .save(&text)
    }
}
