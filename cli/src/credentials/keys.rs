//! The credentials that open files.

use sivcrypt_format::{Container, Decryptor, Error, Findings, Signer, SlotKind, Unlocked};

use super::files::CredentialFiles;
use super::secrets::Secrets;
use super::source::Label;
use super::{limits, prompt, signing};
use crate::args::groups::KeyArgs;
use crate::environment;
use crate::failure::Failure;
use crate::settings::Settings;

pub struct Keys {
    decryptor: Decryptor,
    /// If there is a passphrase: the other credentials, for a file whose Argon2 would not fit.
    without_passphrase: Option<Decryptor>,
    none_given: bool,
    labels: Vec<Label>,
    passphrase_label: Label,
    context: Vec<u8>,
    pub signers: Vec<Signer>,
}

fn no_credential(message: &str) -> Failure {
    Failure::usage(message)
        .hint("use -k/--key-file, -i/--identity, --passphrase-file or --passphrase-env")
}

impl Keys {
    pub fn read(
        mut args: KeyArgs,
        files: &mut CredentialFiles,
        settings: &Settings,
    ) -> Result<Self, Failure> {
        if args.secrets.is_empty() && args.identity.is_empty() {
            args.secrets.key_file.extend(environment::key_file());
        }
        let none_given = args.secrets.is_empty() && args.identity.is_empty();
        let context = limits::checked_context(&args.context)?;
        let secrets = files.openers(&args)?;
        let signers = signing::signers(&args.signer, files)?;
        let others = || {
            let decryptor = Decryptor::new()
                .context(context)
                .max_kdf_memory(args.max_kdf_memory.0)
                .backend(settings.backend)
                .threads(settings.threads);
            secrets.add_openers(signers.iter().cloned().fold(decryptor, Decryptor::signer))
        };
        let mut decryptor = secrets.passphrase().into_iter().fold(others(), Decryptor::passphrase);
        if args.secrets.passphrase || none_given {
            let no_terminal = match none_given {
                true => no_credential(
                    "no credential was given, and there is no terminal to ask for a passphrase",
                ),
                false => prompt::no_terminal(prompt::PASSPHRASE_OPTIONS),
            };
            decryptor = prompt::let_ask(decryptor, "Passphrase: ".into(), no_terminal);
        }
        let without_passphrase = (args.secrets.has_passphrase() || none_given).then(others);
        Ok(Self {
            decryptor,
            without_passphrase,
            none_given,
            labels: secrets.openers.into_iter().map(|(_, label)| label).collect(),
            passphrase_label: secrets
                .passphrase
                .map_or(Label::new("passphrase"), |(_, label)| label),
            context: context.into(),
            signers,
        })
    }

    pub fn opened_by(&self, unlocked: &Unlocked) -> Label {
        unlocked.opened_by().map_or(&self.passphrase_label, |number| &self.labels[number]).clone()
    }

    /// Whether other secrets open a file of our context.
    pub fn would_open(&self, others: &Secrets, container: Container) -> bool {
        others.add_all(Decryptor::new().context(&self.context[..])).unlock(container).is_ok()
    }

    /// A log has no passphrase to ask for.
    pub fn for_log(&self) -> Result<&Decryptor, Failure> {
        if self.none_given {
            Err(no_credential("no credential was given"))
        } else {
            Ok(&self.decryptor)
        }
    }

    pub fn has_only_signers(&self) -> bool {
        self.none_given && !self.signers.is_empty()
    }

    pub fn verify_signature(&self, container: Container) -> Result<Findings, Failure> {
        Ok(self.decryptor.verify_signature(container)?)
    }

    pub fn unlock<'a>(&self, container: Container<'a>) -> Result<Unlocked<'a>, Failure> {
        self.open_with(container, Decryptor::unlock)
    }

    /// Gives `open` the decryptor that suits this file, and explains what goes wrong.
    pub fn open_with<'a, T>(
        &self,
        container: Container<'a>,
        open: impl FnOnce(&Decryptor, Container<'a>) -> Result<T, Error>,
    ) -> Result<T, Failure> {
        let (slots, cost) =
            (|| container.header().slots(), limits::passphrase_cost(container.header()));
        let has_unknown = slots().any(|slot| matches!(slot, SlotKind::Unknown(_)));
        if self.none_given && cost.is_none() {
            return Err(no_credential("no credential was given"));
        }
        let (decryptor, shortage) = match (&self.without_passphrase, cost) {
            (Some(others), Some(cost)) => match limits::check_memory(cost) {
                Ok(()) => (&self.decryptor, None),
                Err(shortage) => (others, Some(shortage)),
            },
            _ => (&self.decryptor, None),
        };
        open(decryptor, container).map_err(|error| match (error, shortage) {
            (Error::NoMatch, Some(shortage)) => shortage,
            (error @ Error::NoMatch, _) if has_unknown => {
                Failure::from(error).hint("it has a kind of slot that a newer sivcrypt may know")
            }
            (error, _) => error.into(),
        })
    }
}
