//! The credentials that lock new files, and how those files are made.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use sivcrypt_format::{
    CredentialError, CredentialKind, CredentialLine, Encryptor, EncryptorBuilder, Error, KdfCost,
    Plugin, Recipient, SigningKey, Suite,
};

use super::given::{Credentials, Given, refuse_credential_as_name};
use super::secrets::Secrets;
use super::vault::{self, Vault};
use super::{memory, seed};
use crate::environment;
use crate::failure::{About, Failure};
use crate::remedy::Remedy;
use crate::session::Session;
use crate::target::Content;

/// What [`Locks`] are read from. With no lock, `SIVCRYPT_KEY_FILE` counts. The fields that say how a
/// file is made are those of [`EncryptorBuilder`].
#[derive(Default)]
#[allow(missing_docs)]
pub struct LockOptions {
    /// One that opens a protected key or the signing key is no lock, unless it is the only one.
    pub credentials: Credentials,
    /// Makes it one all the same.
    pub both_roles: bool,
    /// Public keys, or lists of them.
    pub recipients: Vec<Given>,
    pub allow_mixed_recipients: bool,
    pub sign: Option<Given>,
    /// The default is `SIVCRYPT_SEED_FILE`.
    pub seed_file: Option<Given>,
    /// The default is `SIVCRYPT_TRUST_RNG`.
    pub trust_rng: Option<bool>,
    pub kdf_memory_kib: Option<u32>,
    pub kdf_passes: Option<u32>,
    pub context: Vec<u8>,
    pub suite: Option<Suite>,
    pub compress: Option<u8>,
    pub pad: bool,
    pub armor: bool,
    pub parity: u8,
    pub deterministic: bool,
}

/// What locks new files. The prompt, the seed and Argon2 wait until a verb has found all else in
/// order, and then serve any number of files and threads.
pub struct Locks {
    pub(crate) session: Session,
    pending: Mutex<Option<Pending>>,
    encryptor: OnceLock<Result<Encryptor, Failure>>,
    pub(crate) secrets: Secrets,
    pub(crate) seed_path: Option<PathBuf>,
    /// Whether building prompts, or advances a seed.
    pub(crate) is_costly: bool,
    pub(crate) has_secrets: bool,
    pub(crate) has_recipients: bool,
    pub(crate) has_frames: bool,
    pub(crate) compresses: bool,
    pub(crate) suits_logs: bool,
    deterministic: bool,
    content: Content,
}

struct Pending {
    builder: EncryptorBuilder,
    asks_passphrase: bool,
    seed: Option<Given>,
    waits_for_entropy: bool,
}

enum PublicKey {
    Recipient(Recipient),
    Plugin(Plugin),
}

impl LockOptions {
    pub(crate) fn is_empty(&self) -> bool {
        self.credentials.is_empty() && self.recipients.is_empty()
    }

    /// Recipients alone need no seed if the file key is not new.
    pub(crate) fn read(self, vault: &mut Vault, makes_file_keys: bool) -> Result<Locks, Failure> {
        self.read_beside(Secrets::default(), vault, makes_file_keys)
    }

    /// `shared` have been read already, and lock too.
    pub(crate) fn read_beside(
        self,
        shared: Secrets,
        vault: &mut Vault,
        makes_file_keys: bool,
    ) -> Result<Locks, Failure> {
        let (usual, session) = (KdfCost::default(), vault.session.clone());
        let (memory, passes) = (
            self.kdf_memory_kib.unwrap_or(usual.memory_kib()),
            self.kdf_passes.unwrap_or(usual.passes()),
        );
        let cost = KdfCost::new(memory, passes, usual.lanes())?;
        let is_trusted = self.trust_rng.map_or_else(environment::trusts_generator, Ok)?;
        let seed = match (self.deterministic, self.seed_file) {
            (true, Some(_)) => return Err(Failure::usage("deterministic mode takes no seed")),
            (true, None) => None,
            (false, seed) => seed.or_else(|| environment::default_seed_file().map(Given::File)),
        };
        let (asks_passphrase, has_recipients) =
            (self.credentials.asks_passphrase, !self.recipients.is_empty());
        let refuse_unless = |has_secrets: bool, has_passphrase: bool| match () {
            _ if self.deterministic && (has_recipients || has_passphrase) => {
                Err(Error::DeterministicNeedsKeys)
            }
            _ if makes_file_keys && !has_secrets && seed.is_none() && !is_trusted => {
                Err(Error::UntrustedGenerator)
            }
            _ => Ok(()),
        };
        // Once before anything is read, and once for the locks that are left.
        refuse_unless(!self.credentials.is_empty() || !shared.is_empty(), asks_passphrase)?;
        let mut secrets = vault.secrets(self.credentials)?;
        secrets.openers.extend(shared.openers);
        secrets.passphrase = secrets.passphrase.or(shared.passphrase);
        let public_keys = public_keys(self.recipients, vault)?;
        let signing_key = self.sign.map(|given| signing_key(given, vault)).transpose()?;
        if !self.both_roles {
            secrets.drop_helpers(has_recipients || asks_passphrase);
        }
        let (passphrase, has_secrets) =
            (secrets.passphrase()?, !secrets.is_empty() || asks_passphrase);
        let has_passphrase = passphrase.is_some() || asks_passphrase;
        refuse_unless(has_secrets, has_passphrase)?;
        if has_passphrase {
            check_cost(cost, &session)?;
        }
        let has_plugin = public_keys.iter().any(|key| matches!(key, PublicKey::Plugin(_)));
        if has_plugin && !is_trusted {
            return Err(Error::PluginNeedsTrust.into());
        }
        let seed_path = if let Some(Given::File(path)) = &seed { Some(path.clone()) } else { None };
        seed_path.iter().try_for_each(|path| refuse_credential_as_name(path, "seed"))?;
        seed.iter().for_each(|seed| vault.protect(seed));

        let mut builder = Encryptor::builder()
            .kdf_cost(cost)
            .trust_rng(is_trusted)
            .counter(sivcrypt_fs::advance_counter)
            .allow_mixed_recipients(self.allow_mixed_recipients)
            .context(&vault.context[..])
            .deterministic(self.deterministic)
            .pad(self.pad)
            .armor(self.armor)
            .parity(self.parity)
            .backend(session.backend)
            .threads(session.threads);
        builder = self.suite.into_iter().fold(builder, EncryptorBuilder::suite);
        builder = self.compress.into_iter().fold(builder, EncryptorBuilder::compress);
        builder = secrets.keys().fold(builder, EncryptorBuilder::key);
        builder = passphrase.into_iter().fold(builder, EncryptorBuilder::passphrase);
        builder = signing_key.into_iter().fold(builder, EncryptorBuilder::sign);
        builder = public_keys.into_iter().fold(builder, |builder, key| match key {
            PublicKey::Recipient(recipient) => builder.recipient(recipient),
            PublicKey::Plugin(plugin) => builder.plugin(plugin),
        });
        let (has_frames, is_costly) =
            (self.compress.is_some() || self.pad, asks_passphrase || seed.is_some());
        let waits_for_entropy = is_trusted && (has_plugin || !has_secrets && seed.is_none());
        Ok(Locks {
            session: vault.session.clone(),
            pending: Mutex::new(Some(Pending {
                builder,
                asks_passphrase,
                seed,
                waits_for_entropy,
            })),
            encryptor: OnceLock::new(),
            secrets,
            seed_path,
            is_costly,
            has_secrets,
            has_recipients,
            has_frames,
            compresses: self.compress > Some(0),
            suits_logs: !(has_passphrase
                || has_frames
                || self.armor
                || self.parity > 0
                || self.deterministic),
            deterministic: self.deterministic,
            content: if self.armor { Content::Text } else { Content::Binary },
        })
    }
}

fn check_cost(cost: KdfCost, session: &Session) -> Result<(), Failure> {
    if cost.limit_needed() > KdfCost::DEFAULT_MEMORY_LIMIT {
        let needed = cost.limit_needed().div_ceil(1 << 20);
        session.warn(format_args!(
            "opening with this passphrase will need --max-kdf-memory {needed}M"
        ));
    }
    memory::check(cost).map_err(|failure| failure.remedy(Remedy::LowerKdfMemory))
}

fn signing_key(given: Given, vault: &mut Vault) -> Result<SigningKey, Failure> {
    let file = vault.load_private(given, "signing key")?;
    let key =
        vault.open_ssh(&file.label, |passphrase| SigningKey::parse(&file.bytes, passphrase))?;
    file.parse(|_| key.clone())
}

/// In a list, lines that are for other uses are skipped with a warning, as long as a lock is left.
fn public_keys(recipients: Vec<Given>, vault: &mut Vault) -> Result<Vec<PublicKey>, Failure> {
    let (mut lists, mut typed, mut keys) = (Vec::new(), 0, Vec::new());
    for given in recipients {
        let is_typed = matches!(given, Given::Value(_));
        let mut list = vault.load(given, if is_typed { "recipient" } else { "recipients" })?;
        typed += usize::from(is_typed);
        list.label.number = is_typed.then_some(typed);
        lists.push(list);
    }
    for (list, lines) in vault.load_lists(lists)? {
        let (is_typed, before, mut skipped) = (list.label.number.is_some(), keys.len(), Vec::new());
        for line in &lines {
            let refusal = match public_key(line, vault) {
                Ok(PublicKey::Plugin(plugin)) if is_typed && plugin.is_identity() => {
                    Failure::from(CredentialError::OtherKind(CredentialKind::Identity))
                        .remedy(Remedy::KeepPluginIdentityInFile)
                }
                Ok(key) => {
                    keys.push(key);
                    continue;
                }
                Err(fault) if fault.is_for_others() && !is_typed => {
                    skipped.push((list.label.at(line), fault));
                    continue;
                }
                Err(fault)
                    if is_typed
                        && str::from_utf8(&list.bytes).is_ok_and(|it| Path::new(it).is_file()) =>
                {
                    Failure::from(fault).remedy(Remedy::UseAsRecipientsFile)
                }
                Err(fault) => fault.into(),
            };
            return Err(refusal.about(list.label.at(line)));
        }
        for (label, fault) in skipped {
            if keys.len() == before && fault != CredentialError::Revoked || keys.is_empty() {
                return Err(fault).about(label);
            }
            vault.session.warn(format_args!("{label}: skipped, since {fault}"));
        }
    }
    Ok(keys)
}

fn public_key(line: &CredentialLine, vault: &Vault) -> Result<PublicKey, CredentialError> {
    let plugin = || vault.plugins.parse(line.expose()).map(PublicKey::Plugin);
    match line.parse(|text| Recipient::parse_all(text.as_bytes())) {
        Ok(mut recipients) => Ok(PublicKey::Recipient(recipients.remove(0))),
        Err(_) if vault::is_openssh(line) => {
            Err(CredentialError::OtherKind(CredentialKind::Identity))
        }
        Err(CredentialError::Unsupported) => plugin(),
        Err(fault) => plugin().map_err(|_| fault),
    }
}

impl Locks {
    /// Reads and checks the credentials. A protected one may cause a prompt.
    pub fn read(mut options: LockOptions, session: &Session) -> Result<Self, Failure> {
        if options.recipients.is_empty() {
            options.credentials.fill_in_default();
        }
        if options.is_empty() {
            return Err(Error::NoLocks.into());
        }
        let mut vault = Vault::new(session, std::mem::take(&mut options.context), None)?;
        options.read(&mut vault, true)
    }

    /// The session, which now knows the credentials' files.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Whether equal inputs give equal files, for which they are read twice.
    pub fn is_deterministic(&self) -> bool {
        self.deterministic
    }

    /// What its outputs hold.
    pub fn content(&self) -> Content {
        self.content
    }

    /// The first call prompts, advances the seed and runs Argon2.
    pub fn encryptor(&self) -> Result<&Encryptor, Failure> {
        let build = || {
            let pending = self.pending.lock().unwrap_or_else(PoisonError::into_inner).take();
            pending.ok_or(Error::NoLocks)?.build(&self.session)
        };
        self.encryptor.get_or_init(build).as_ref().map_err(Failure::clone)
    }
}

impl Pending {
    fn build(self, session: &Session) -> Result<Encryptor, Failure> {
        let mut builder = self.builder;
        if self.asks_passphrase {
            builder =
                builder.passphrase(session.ui.new_passphrase()?.ok_or_else(vault::nobody_to_ask)?);
        }
        if let Some(given) = self.seed {
            builder = builder.seed(&seed::take(given, session)?);
        }
        if self.waits_for_entropy {
            session.warn_if_waiting_for_entropy();
        }
        builder.build().map_err(|error| match error {
            Error::OutOfMemory { .. } => Failure::from(error).remedy(Remedy::LowerKdfMemory),
            _ => error.into(),
        })
    }
}
