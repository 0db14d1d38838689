//! Reading the credentials of one run. Some are locked themselves: in a sivcrypt file, or under
//! OpenSSH's passphrase. Those that are not may open them, or else a prompt does.

use std::io;
use std::sync::{Arc, PoisonError};

use sivcrypt_format::{
    Container, CredentialError, CredentialKind, CredentialLine, Decryptor, Error, Identity,
    KdfCost, Key, MAX_CONTEXT, Passphrase, PluginRunner, is_protected_credential,
};
use sivcrypt_fs::FileInfo;
use zeroize::Zeroizing;

use super::given::{Credentials, Given, Label, Loaded};
use super::memory;
use super::plugin::{self, Withheld};
use super::secrets::{Held, Opener, Secrets};
use crate::failure::{About, Failure, Status};
use crate::remedy::Remedy;
use crate::session::Session;
use crate::ui::Ui;

const IDENTITY: &str = "identity";
const TRIES: u32 = 3;

pub struct Vault {
    /// It learns of each file that is read.
    pub session: Session,
    pub context: Vec<u8>,
    pub max_kdf_memory: u64,
    pub plugins: PluginRunner,
    withheld: Withheld,
    /// The credentials in the clear, of each group so far.
    helpers: Vec<Secrets>,
}

pub fn is_openssh(line: &CredentialLine) -> bool {
    line.expose().starts_with(b"-----BEGIN OPENSSH")
}

pub fn nobody_to_ask() -> Failure {
    Failure::io("there is no terminal to ask for a passphrase").remedy(Remedy::GivePassphrase)
}

/// Has the decryptor ask when a file first needs it, and again if the answer is wrong.
pub fn let_ask(
    decryptor: Decryptor,
    ui: Arc<dyn Ui>,
    of: Option<String>,
    unasked: Failure,
) -> Decryptor {
    let mut has_asked = false;
    let mut ask = move || {
        let line = ui.passphrase(of.as_deref(), std::mem::replace(&mut has_asked, true))?;
        Passphrase::parse(&line.ok_or_else(|| unasked.clone())?).about("passphrase")
    };
    decryptor.prompt(TRIES, move || ask().map_err(io::Error::other))
}

impl Vault {
    pub fn new(
        session: &Session,
        context: Vec<u8>,
        max_kdf_memory: Option<u64>,
    ) -> Result<Self, Failure> {
        if context.len() > MAX_CONTEXT {
            return Err(Error::ContextTooLong.into());
        }
        let (withheld, max_kdf_memory) =
            (Withheld::default(), max_kdf_memory.unwrap_or(KdfCost::DEFAULT_MEMORY_LIMIT));
        let plugins = plugin::runner(session.ui.clone(), withheld.clone());
        Ok(Self {
            session: session.clone(),
            context,
            max_kdf_memory,
            plugins,
            withheld,
            helpers: Vec::new(),
        })
    }

    /// Keeps outputs, and plugins, away from it.
    pub fn protect(&mut self, given: &Given) {
        match given {
            // A library's caller may change its folder.
            Given::File(path) => self.session.credential_paths.extend(std::path::absolute(path)),
            Given::Open(_, file) => {
                self.session.credential_ids.extend(FileInfo::of(file).map(|it| it.id))
            }
            Given::Variable(name) => {
                self.session.secret_variables.push(name.clone());
                self.withheld.lock().unwrap_or_else(PoisonError::into_inner).push(name.clone())
            }
            Given::Value(_) => {}
        }
    }

    pub fn load(&mut self, given: Given, kind: &'static str) -> Result<Loaded, Failure> {
        self.protect(&given);
        given.load(kind)
    }

    /// Loads what may be a sivcrypt file itself.
    pub fn load_private(&mut self, given: Given, kind: &'static str) -> Result<Loaded, Failure> {
        let loaded = self.load(given, kind)?;
        self.unprotect(loaded)
    }

    /// Lists of public keys, as lines. A revocation in one counts for all.
    pub fn load_lists(
        &mut self,
        lists: Vec<Loaded>,
    ) -> Result<Vec<(Loaded, Vec<CredentialLine>)>, Failure> {
        let split = |list: Loaded| list.lines().map(|lines| (list, lines));
        let mut lists = lists.into_iter().map(split).collect::<Result<Vec<_>, _>>()?;
        CredentialLine::spread_revocations(lists.iter_mut().flat_map(|(_, lines)| lines));
        Ok(lists)
    }

    /// Reads one group. A passphrase that is to be asked for is not among the result.
    pub fn secrets(&mut self, credentials: Credentials) -> Result<Secrets, Failure> {
        let mut files = Vec::new();
        for key in credentials.keys {
            files.push(self.load(key, "key")?);
        }
        let passphrase =
            credentials.passphrase.map(|given| self.load(given, "passphrase")).transpose()?;
        if let Some(given) = passphrase
            .as_ref()
            .filter(|it| Passphrase::parse(&it.bytes) != Err(CredentialError::NotText))
        {
            given.parse(Passphrase::parse)?;
        }
        for identity in credentials.identities {
            files.push(self.load(identity, IDENTITY)?);
        }

        // Those that are in the clear come first, since they may open the others.
        let (protected, plain): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| is_protected_credential(&file.bytes));
        let (mut secrets, group) = (
            Secrets { openers: Vec::new(), passphrase: passphrase.map(Held::new) },
            self.helpers.len(),
        );
        self.helpers.push(secrets.clone());
        for file in plain {
            secrets.openers.extend(self.openers(&file)?);
        }
        self.helpers[group] = secrets.clone();
        for file in protected {
            secrets.openers.extend(self.openers(&self.unprotect(file)?)?);
        }
        Ok(secrets)
    }

    fn openers(&self, file: &Loaded) -> Result<Vec<Held<(Opener, Label)>>, Failure> {
        if file.label.kind == IDENTITY {
            return file
                .lines()?
                .iter()
                .map(|line| self.identity(line, file.label.at(line)).map(Held::new))
                .collect();
        }
        let key = file.parse(Key::parse)?;
        // Raw bytes have no lines.
        let lines = file.lines().ok().filter(|_| file.bytes.len() > 32).unwrap_or_default();
        let label = lines.first().map_or_else(|| file.label.clone(), |line| file.label.at(line));
        Ok(vec![Held::new((Opener::Key(key), label))])
    }

    fn identity(&self, line: &CredentialLine, label: Label) -> Result<(Opener, Label), Failure> {
        let recipient = CredentialError::OtherKind(CredentialKind::Recipient);
        let opener = match line.parse(|text| Identity::parse_all(text.as_bytes())) {
            Ok(mut identities) => Ok(Opener::Identity(identities.remove(0))),
            Err(_) if is_openssh(line) => self
                .open_ssh(&label, |passphrase| Identity::parse_openssh(line.expose(), passphrase))?
                .map(Opener::Identity),
            Err(CredentialError::Unsupported) => match (
                self.plugins.parse(line.expose()),
                sivcrypt_format::Recipient::parse_all(line.expose()),
            ) {
                (Ok(plugin), _) if plugin.is_identity() => Ok(Opener::Plugin(plugin)),
                (Ok(_), _) | (_, Ok(_)) => Err(recipient),
                (Err(fault), Err(CredentialError::Unsupported)) | (_, Err(fault)) => Err(fault),
            },
            Err(fault) => Err(fault),
        };
        Ok((opener.about(&label)?, label))
    }

    fn unprotect(&self, file: Loaded) -> Result<Loaded, Failure> {
        if !is_protected_credential(&file.bytes) {
            return Ok(file);
        }
        Ok(Loaded { bytes: self.decrypt(&file).about(&file.label)?, label: file.label })
    }

    fn decrypt(&self, file: &Loaded) -> Result<Zeroizing<Vec<u8>>, Failure> {
        let header = Container::open(&file.bytes[..])?.header().clone();
        let context = if header.has_context() { &self.context[..] } else { &[] };
        let bare = Decryptor::new().context(context).max_kdf_memory(self.max_kdf_memory);
        let unmatched =
            Failure::new(Status::NoMatch, "it is encrypted, and no other credential opens it")
                .remedy(Remedy::GiveOpenerOfProtectedKey);
        let cost = memory::passphrase_cost(&header);
        let mut failure = memory::shortage(cost, self.max_kdf_memory);
        let tries_passphrases = cost.is_some() && failure.is_none();
        let mut unlock =
            |decryptor: Decryptor| match decryptor.unlock(Container::open(&file.bytes[..])?) {
                Err(Error::NoMatch) => Ok(None),
                Err(error @ Error::Plugin { .. }) => {
                    failure = Some(error.into());
                    Ok(None)
                }
                unlocked => unlocked.map(Some),
            };

        if let Some(unlocked) =
            unlock(self.helpers.iter().fold(bare.clone(), |all, it| it.add_openers(all)))?
        {
            let mut all = self.helpers.iter().flat_map(|group| &group.openers);
            unlocked
                .opened_by()
                .and_then(|number| all.nth(number))
                .into_iter()
                .for_each(Held::mark_as_helper);
            return Ok(unlocked.decrypt_credential()?);
        }
        if tries_passphrases {
            for group in &self.helpers {
                let Some(passphrase) = group.passphrase()? else { continue };
                if let Some(unlocked) = unlock(bare.clone().passphrase(passphrase))? {
                    group.passphrase.iter().for_each(Held::mark_as_helper);
                    return Ok(unlocked.decrypt_credential()?);
                }
            }
            let unasked = if self.passphrases().next().is_some() {
                unmatched.clone()
            } else {
                nobody_to_ask()
            };
            let asking =
                let_ask(bare, self.session.ui.clone(), Some(file.label.place().into()), unasked);
            if let Some(unlocked) = unlock(asking)? {
                return Ok(unlocked.decrypt_credential()?);
            }
        }
        Err(failure.unwrap_or(unmatched))
    }

    fn passphrases(&self) -> impl Iterator<Item = &Held<Loaded>> {
        self.helpers.iter().filter_map(|group| group.passphrase.as_ref())
    }

    /// Reads an OpenSSH private key: as it is, with a passphrase that was given, or by a prompt.
    /// The outer error is the prompt's.
    pub fn open_ssh<T>(
        &self,
        label: &Label,
        parse: impl Fn(Option<&[u8]>) -> Result<T, CredentialError>,
    ) -> Result<Result<T, CredentialError>, Failure> {
        use CredentialError::{NeedsPassphrase, WrongPassphrase};
        let (mut given, mut asked, mut key) = (self.passphrases(), 0, parse(None));
        while let Err(fault @ (NeedsPassphrase | WrongPassphrase)) = key {
            key = match given.next() {
                Some(held) => parse(Some(&held.value.bytes)).inspect(|_| held.mark_as_helper()),
                None if asked == TRIES => break,
                None => {
                    asked += 1;
                    let unasked =
                        || if fault == NeedsPassphrase { nobody_to_ask() } else { fault.into() };
                    let line = self.session.ui.passphrase(Some(label.place()), asked > 1);
                    parse(Some(&line.and_then(|line| line.ok_or_else(unasked)).about(label)?))
                }
            };
        }
        Ok(key)
    }
}
