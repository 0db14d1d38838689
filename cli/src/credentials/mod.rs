//! Turning credential options into an encryptor or a decryptor.

mod prompt;
mod source;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use sivcrypt_format::{
    Container, Decryptor, Encryptor, EncryptorBuilder, Error, Identity, KdfCost, Key, Passphrase,
    Recipient, SlotKind, Unlocked,
};

pub use source::{Sources, read_limited};

use crate::args::{KeyArgs, LockArgs, SecretArgs, WriterArgs, default_key_file};
use crate::failure::Failure;
use crate::{Context, seed_file, ui};

/// Falls back on `SIVCRYPT_KEY_FILE`, for when no credential is given.
pub fn add_default_key(secrets: &mut SecretArgs) {
    secrets.key_file.extend(default_key_file());
}

fn keys(args: &SecretArgs, sources: &mut Sources) -> Result<Vec<Key>, Failure> {
    let mut keys = args
        .key_file
        .iter()
        .map(|path| sources.file(path, "key", Key::parse))
        .collect::<Result<Vec<_>, _>>()?;
    for name in &args.key_env {
        keys.push(sources.variable(name, "key", Key::parse)?);
    }
    Ok(keys)
}

fn stored_passphrase(
    args: &SecretArgs,
    sources: &mut Sources,
) -> Result<Option<Passphrase>, Failure> {
    match (&args.passphrase_file, &args.passphrase_env) {
        (Some(path), _) => sources.file(path, "passphrase", Passphrase::parse).map(Some),
        (_, Some(name)) => sources.variable(name, "passphrase", Passphrase::parse).map(Some),
        _ => Ok(None),
    }
}

fn recipients(args: &LockArgs, sources: &mut Sources) -> Result<Vec<Recipient>, Failure> {
    let mut recipients = Vec::new();
    // Known by number: what was typed might be a secret.
    for (number, text) in (1..).zip(&args.recipient) {
        recipients.extend(Recipient::parse_all(text.as_encoded_bytes()).map_err(|error| {
            let failure = Failure::from(error).about(format_args!("recipient {number}"));
            if PathBuf::from(text).is_file() {
                failure.hint("a file of recipients goes with -R/--recipients-file")
            } else {
                failure
            }
        })?);
    }
    for path in &args.recipients_file {
        recipients.extend(sources.file(path, "recipients", Recipient::parse_all)?);
    }
    Ok(recipients)
}

pub fn warn_of_mixed_recipients(x25519: bool, x_wing: bool) {
    if x25519 && x_wing {
        ui::warn(
            "an X25519 recipient beside a post-quantum (X-Wing) one forfeits quantum resistance",
        );
    }
}

/// Locks that have been read and checked. The prompt and the seed wait until all else is in order.
pub struct Locks {
    builder: EncryptorBuilder,
    asks_passphrase: bool,
    seed_file: Option<PathBuf>,
    pub has_x25519: bool,
    pub has_x_wing: bool,
}

impl Locks {
    pub fn read(
        args: &LockArgs,
        writer: &WriterArgs,
        sources: &mut Sources,
        context: &Context,
    ) -> Result<Self, Failure> {
        let cost = KdfCost::new(writer.kdf_memory, writer.kdf_passes, KdfCost::default().lanes())
            .map_err(|error| {
            Failure::from(error).hint("--kdf-memory takes a size such as 64M, and at least 32K")
        })?;
        if args.secrets.has_passphrase() && cost.limit_needed() > KdfCost::DEFAULT_MEMORY_LIMIT {
            ui::warn(format_args!(
                "opening with this passphrase will need --max-kdf-memory {}M",
                cost.limit_needed().div_ceil(1 << 20)
            ));
        }
        let mut builder =
            Encryptor::builder().kdf_cost(cost).backend(context.backend).threads(context.threads);
        builder = keys(&args.secrets, sources)?.into_iter().fold(builder, EncryptorBuilder::key);
        builder = stored_passphrase(&args.secrets, sources)?
            .into_iter()
            .fold(builder, EncryptorBuilder::passphrase);
        let recipients = recipients(args, sources)?;
        let has = |post_quantum| {
            recipients.iter().any(|recipient| recipient.is_post_quantum() == post_quantum)
        };
        let (has_x25519, has_x_wing) = (has(false), has(true));
        builder = recipients.into_iter().fold(builder, EncryptorBuilder::recipient);
        if let Some(path) = &writer.seed_file {
            sources.claim(path, "seed")?;
        }
        Ok(Self {
            builder,
            asks_passphrase: args.secrets.passphrase,
            seed_file: writer.seed_file.clone(),
            has_x25519,
            has_x_wing,
        })
    }

    /// `instead` names the options to use when there is no terminal.
    pub fn build(
        self,
        instead: &str,
        configure: impl FnOnce(EncryptorBuilder) -> EncryptorBuilder,
    ) -> Result<Encryptor, Failure> {
        let mut builder = configure(self.builder);
        if self.asks_passphrase {
            builder = builder.passphrase(prompt::new_passphrase(instead)?);
        }
        if let Some(path) = &self.seed_file {
            builder = builder.seed(&seed_file::take(path)?);
        }
        builder.build().map_err(|error| match error {
            Error::OutOfMemory { .. } => {
                Failure::from(error).hint("a passphrase needs less with a smaller --kdf-memory")
            }
            _ => error.into(),
        })
    }
}

/// The credentials for opening files.
pub struct Keys {
    decryptor: Decryptor,
    none_given: bool,
}

fn no_credential(message: &str) -> Failure {
    Failure::usage(message)
        .hint("use -k/--key-file, -i/--identity, --passphrase-file or --passphrase-env")
}

impl Keys {
    pub fn read(
        mut args: KeyArgs,
        sources: &mut Sources,
        context: &Context,
    ) -> Result<Self, Failure> {
        if args.secrets.is_empty() && args.identity.is_empty() {
            add_default_key(&mut args.secrets);
        }
        let none_given = args.secrets.is_empty() && args.identity.is_empty();
        let mut decryptor =
            Decryptor::new().context(args.context.bytes()?).max_kdf_memory(args.max_kdf_memory);
        decryptor = keys(&args.secrets, sources)?.into_iter().fold(decryptor, Decryptor::key);
        decryptor = stored_passphrase(&args.secrets, sources)?
            .into_iter()
            .fold(decryptor, Decryptor::passphrase);
        for path in &args.identity {
            decryptor = sources
                .file(path, "identity", Identity::parse_all)?
                .into_iter()
                .fold(decryptor, Decryptor::identity);
        }
        if args.secrets.passphrase || none_given {
            let no_terminal = match none_given {
                true => no_credential(
                    "no credential was given, and there is no terminal to ask for a passphrase",
                ),
                false => prompt::no_terminal(PASSPHRASE_OPTIONS),
            };
            decryptor = decryptor.ask_passphrase(move || {
                prompt::ask("Passphrase: ", &no_terminal).map_err(io::Error::other)
            });
        }
        Ok(Self {
            decryptor: decryptor.backend(context.backend).threads(context.threads),
            none_given,
        })
    }

    pub fn unlock<'a>(&self, container: Container<'a>) -> Result<Unlocked<'a>, Failure> {
        let has_passphrase =
            container.header().slots().any(|slot| matches!(slot, SlotKind::Passphrase(_)));
        let has_unknown =
            container.header().slots().any(|slot| matches!(slot, SlotKind::Unknown(_)));
        if self.none_given && !has_passphrase {
            return Err(no_credential("no credential was given"));
        }
        self.decryptor.unlock(container).map_err(|error| match error {
            Error::NoMatch if has_unknown => {
                Failure::from(error).hint("it has a kind of slot that a newer sivcrypt may know")
            }
            _ => error.into(),
        })
    }
}

pub const PASSPHRASE_OPTIONS: &str = "--passphrase-file or --passphrase-env";

/// The variables that hold secrets.
pub fn secret_variables(args: &SecretArgs) -> Vec<OsString> {
    args.key_env.iter().chain(&args.passphrase_env).cloned().collect()
}
