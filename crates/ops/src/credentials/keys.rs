//! The credentials that open files.

use sivcrypt_format::{Container, CredentialError, Decryptor, Error, Signer, SlotKind, Unlocked};

use super::given::{Credentials, Given, Label};
use super::memory;
use super::secrets::Secrets;
use super::vault::{self, Vault};
use crate::failure::{About, Failure};
use crate::remedy::Remedy;
use crate::session::Session;

/// What [`Keys`] are read from. With no credential, `SIVCRYPT_KEY_FILE` counts, or else a prompt.
#[derive(Default)]
pub struct KeyOptions {
    /// Any of them may open a file.
    pub credentials: Credentials,
    /// Lists as in `authorized_keys` or `allowed_signers`. Given any, files must be signed.
    pub signers: Vec<Given>,
    /// What the files were bound to.
    pub context: Vec<u8>,
    /// The most memory, in bytes, that a passphrase slot may ask for.
    pub max_kdf_memory: Option<u64>,
}

/// What opens files. It is read once, and serves any number of files and threads.
pub struct Keys {
    pub(crate) session: Session,
    pub(crate) decryptor: Decryptor,
    /// For a file whose Argon2 would not fit in memory.
    without_passphrase: Decryptor,
    has_passphrase: bool,
    max_kdf_memory: u64,
    pub(crate) none_given: bool,
    has_plugin: bool,
    labels: Vec<Label>,
    passphrase_label: Label,
    signers: Vec<Signer>,
}

/// Keys that have been read, before it is known which of them open other credentials.
pub(crate) struct ReadKeys {
    pub secrets: Secrets,
    pub asks_passphrase: bool,
    signers: Vec<Signer>,
}

pub(crate) fn no_credential(message: &str) -> Failure {
    Failure::usage(message).remedy(Remedy::GiveCredential)
}

impl KeyOptions {
    pub(crate) fn read(mut self, session: &Session) -> Result<(ReadKeys, Vault), Failure> {
        self.credentials.fill_in_default();
        let mut vault = Vault::new(session, self.context, self.max_kdf_memory)?;
        let asks_passphrase = self.credentials.asks_passphrase;
        let secrets = vault.secrets(self.credentials)?;
        let lists = self
            .signers
            .into_iter()
            .map(|list| vault.load(list, "signers"))
            .collect::<Result<_, _>>()?;
        let (mut signers, mut passed_over) = (Vec::new(), None);
        for (list, lines) in vault.load_lists(lists)? {
            for line in lines {
                match line.parse(|text| Signer::parse_all(text.as_bytes())) {
                    Ok(signer) => signers.extend(signer),
                    Err(fault) if fault.is_for_others() => {
                        passed_over = Some((fault, list.label.at(&line)))
                    }
                    Err(fault) => return Err(fault).about(list.label.at(&line)),
                }
            }
        }
        match passed_over.filter(|_| signers.is_empty()) {
            Some((fault, label)) => Err::<_, CredentialError>(fault).about(label),
            None => Ok((ReadKeys { secrets, asks_passphrase, signers }, vault)),
        }
    }
}

impl ReadKeys {
    pub fn drop_helpers(&mut self) {
        self.secrets.drop_helpers(self.asks_passphrase);
    }

    pub fn finish(self, vault: &Vault) -> Result<Keys, Failure> {
        let Self { secrets, asks_passphrase, signers } = self;
        let (session, none_given) = (vault.session.clone(), secrets.is_empty() && !asks_passphrase);
        let bare = Decryptor::new()
            .context(&vault.context[..])
            .max_kdf_memory(vault.max_kdf_memory)
            .backend(session.backend)
            .threads(session.threads);
        let without_passphrase =
            secrets.add_openers(signers.iter().cloned().fold(bare, Decryptor::signer));
        let mut decryptor = secrets
            .passphrase()?
            .into_iter()
            .fold(without_passphrase.clone(), Decryptor::passphrase);
        if asks_passphrase || none_given {
            let unasked = match none_given {
                true => no_credential(
                    "no credential was given, and there is no terminal to ask for a passphrase",
                ),
                false => vault::nobody_to_ask(),
            };
            decryptor = vault::let_ask(decryptor, session.ui.clone(), None, unasked);
        }
        Ok(Keys {
            session,
            decryptor,
            without_passphrase,
            max_kdf_memory: vault.max_kdf_memory,
            has_passphrase: secrets.passphrase.is_some() || asks_passphrase || none_given,
            none_given,
            has_plugin: secrets.has_plugin(),
            labels: secrets.openers.into_iter().map(|held| held.value.1).collect(),
            passphrase_label: secrets
                .passphrase
                .map_or(Label::new("passphrase"), |held| held.value.label),
            signers,
        })
    }
}

impl Keys {
    /// Reads the credentials. A protected one may cause a prompt.
    pub fn read(options: KeyOptions, session: &Session) -> Result<Self, Failure> {
        let (keys, vault) = options.read(session)?;
        keys.finish(&vault)
    }

    /// The session, which now knows the credentials' files.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Those who are trusted to sign.
    pub fn signers(&self) -> &[Signer] {
        &self.signers
    }

    pub(crate) fn opened_by(&self, unlocked: &Unlocked) -> Label {
        unlocked.opened_by().map_or(&self.passphrase_label, |number| &self.labels[number]).clone()
    }

    pub(crate) fn unlock<'a>(&self, container: Container<'a>) -> Result<Unlocked<'a>, Failure> {
        self.open_with(container, Decryptor::unlock)
    }

    /// Gives `open` the decryptor that suits this file, and finds the remedy if nothing fits.
    pub(crate) fn open_with<'a, T>(
        &self,
        container: Container<'a>,
        open: impl FnOnce(&Decryptor, Container<'a>) -> Result<T, Error>,
    ) -> Result<T, Failure> {
        let (header, cost) = (container.header(), memory::passphrase_cost(container.header()));
        if self.none_given && cost.is_none() {
            return Err(no_credential("no credential was given"));
        }
        let has = |wanted| header.slots().any(|slot| slot == wanted);
        let is_native = !has(SlotKind::Plugin) && (has(SlotKind::X25519) || has(SlotKind::XWing));
        let remedy = match header.slots().any(|slot| matches!(slot, SlotKind::Unknown(_))) {
            true => Remedy::Upgrade,
            false if self.has_plugin && is_native => Remedy::PluginMadeNativeSlot,
            false => Remedy::InspectSlots,
        };
        let shortage = memory::shortage(cost.filter(|_| self.has_passphrase), self.max_kdf_memory);
        let decryptor = if shortage.is_some() { &self.without_passphrase } else { &self.decryptor };
        open(decryptor, container).map_err(|error| match error {
            Error::NoMatch => shortage.unwrap_or_else(|| Failure::from(error).remedy(remedy)),
            _ => error.into(),
        })
    }
}
