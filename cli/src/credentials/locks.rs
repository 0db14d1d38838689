//! The credentials that lock new files.

use std::ffi::OsStr;
use std::path::PathBuf;

use sivcrypt_format::{
    CredentialError, CredentialKind, CredentialLine, EncryptorBuilder, Error, KdfCost, SigningKey,
};

use super::entries::{self, Lock};
use super::files::CredentialFiles;
use super::secrets::Secrets;
use super::{limits, prompt, seed};
use crate::args::groups::{LockArgs, WriterArgs};
use crate::failure::Failure;
use crate::settings::Settings;
use crate::{environment, ui};

const LESS_MEMORY: &str = "a passphrase needs less with a smaller --kdf-memory";

fn recipients(args: &LockArgs, files: &mut CredentialFiles) -> Result<Vec<Lock>, Failure> {
    let mut locks = Vec::new();
    let parse = |text: &OsStr| -> Result<Vec<Lock>, CredentialError> {
        let public = |line: &CredentialLine| match entries::lock(line)? {
            Lock::Plugin(plugin) if plugin.is_identity() => {
                Err(CredentialError::OtherKind(CredentialKind::Identity))
            }
            lock => Ok(lock),
        };
        CredentialLine::split(text.as_encoded_bytes())?.iter().map(public).collect()
    };
    // Known by number: what was typed might be a secret.
    for (number, text) in (1..).zip(&args.recipient) {
        locks.extend(parse(text).map_err(|error| {
            let failure = Failure::from(error).about(format_args!("recipient {number}"));
            if PathBuf::from(text).is_file() {
                failure.hint("a file of recipients goes with -R/--recipients-file")
            } else if text.as_encoded_bytes().starts_with(b"AGE-PLUGIN-") {
                failure.hint(
                    "keep a plugin's identity in a file, and give that to -R/--recipients-file",
                )
            } else {
                failure
            }
        })?);
    }
    for path in &args.recipients_file {
        locks.extend(entries::locks(&files.read(path, "recipients")?)?);
    }
    Ok(locks)
}

/// Locks that have been read and checked. The prompt and the seed wait until all else is in order.
pub struct Locks {
    builder: EncryptorBuilder,
    asks_passphrase: bool,
    seed_file: Option<PathBuf>,
    has_plugin: bool,
    /// The locks that also open files.
    pub secrets: Secrets,
}

impl Locks {
    pub fn read(
        args: &LockArgs,
        writer: &WriterArgs,
        files: &mut CredentialFiles,
        settings: &Settings,
    ) -> Result<Self, Failure> {
        let cost = KdfCost::new(
            writer.kdf.kdf_memory.kib(),
            writer.kdf.kdf_passes,
            KdfCost::default().lanes(),
        )
        .map_err(|error| {
            Failure::from(error).hint("--kdf-memory takes a size such as 64M, and at least 32K")
        })?;
        if args.secrets.has_passphrase() && cost.limit_needed() > KdfCost::DEFAULT_MEMORY_LIMIT {
            ui::warn(format_args!(
                "opening with this passphrase will need --max-kdf-memory {}M",
                cost.limit_needed().div_ceil(1 << 20)
            ));
        }
        if args.secrets.has_passphrase() {
            limits::check_memory(cost).map_err(|failure| failure.hint(LESS_MEMORY))?;
        }
        let mut builder = EncryptorBuilder::default()
            .kdf_cost(cost)
            .allow_mixed_recipients(writer.allow_mixed_recipients)
            .trust_rng(writer.trust_rng || environment::trusts_generator()?)
            .counter(sivcrypt_fs::advance_counter)
            .backend(settings.backend)
            .threads(settings.threads);
        let secrets = files.secrets(&args.secrets, &[])?;
        builder = secrets.keys().fold(builder, EncryptorBuilder::key);
        builder = secrets.passphrase().into_iter().fold(builder, EncryptorBuilder::passphrase);
        let mut has_plugin = false;
        for lock in recipients(args, files)? {
            builder = match lock {
                Lock::Recipient(recipient) => builder.recipient(recipient),
                Lock::Plugin(plugin) => {
                    has_plugin = true;
                    builder.plugin(plugin)
                }
            };
        }
        if has_plugin && !writer.trust_rng && !environment::trusts_generator()? {
            return Err(Error::PluginNeedsTrust.into());
        }
        if let Some(path) = &writer.seed_file {
            files.claim(path, "seed")?;
        }
        Ok(Self {
            builder,
            asks_passphrase: args.secrets.passphrase,
            seed_file: writer.seed_file.clone(),
            has_plugin,
            secrets,
        })
    }

    pub fn sign(self, key: SigningKey) -> Self {
        Self { builder: self.builder.sign(key), ..self }
    }

    /// `instead` names the options to use when there is no terminal. `finish` builds.
    pub fn build<T>(
        self,
        instead: &str,
        finish: impl FnOnce(EncryptorBuilder) -> Result<T, Error>,
    ) -> Result<T, Failure> {
        let mut builder = self.builder;
        if self.asks_passphrase {
            builder = builder.passphrase(prompt::new_passphrase(instead)?);
        }
        if let Some(path) = &self.seed_file {
            builder = builder.seed(&seed::take(path)?);
        }
        if self.has_plugin {
            ui::say_if_waiting_for_entropy();
        }
        finish(builder).map_err(|error| match error {
            Error::OutOfMemory { .. } => Failure::from(error).hint(LESS_MEMORY),
            _ => error.into(),
        })
    }
}
