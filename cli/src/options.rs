//! From clap's structs to the options of `sivcrypt-ops`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use sivcrypt_format::Suite;
use sivcrypt_fs::{FileInfo, FileKind};
use sivcrypt_ops::{Credentials, Failure, Given, KeyOptions, LockOptions, OutputOptions, escape};

use crate::args::container::{Cipher, ContainerArgs};
use crate::args::groups::{KeyArgs, LockArgs, OutputArgs, SecretArgs, WriterArgs};
use crate::plan::inputs::Plan;
use crate::plan::job::names_stdin;
use crate::stdio;

/// Turns names into credentials, and sees that stdin serves only one purpose.
#[derive(Default)]
pub struct Options {
    stdin_is_taken: bool,
}

/// Windows does not tell one pipe or device from another.
fn is_same_pipe_as_stdin(path: &Path) -> Option<bool> {
    let named = FileInfo::at(path)
        .ok()
        .filter(|it| it.kind != FileKind::File && path != Path::new("/dev/null"))?;
    Some(cfg!(unix) && named.id == FileInfo::of(&stdio::stdin().ok()?).ok()?.id)
}

impl Options {
    pub fn beside(plan: &Plan) -> Self {
        Self { stdin_is_taken: plan.reads_stdin() }
    }

    pub fn file(&mut self, path: PathBuf) -> Result<Given, Failure> {
        // If a credential drained stdin, an empty input would be encrypted in the data's place.
        let is_stdin = names_stdin(&path) || is_same_pipe_as_stdin(&path) == Some(true);
        if is_stdin && std::mem::replace(&mut self.stdin_is_taken, true) {
            return Err(Failure::usage(
                "standard input cannot carry both a credential and something else",
            )
            .hint("name a file, or a pipe of its own such as <(pass show key)"));
        }
        Ok(if names_stdin(&path) {
            Given::Open(escape(path), stdio::stdin()?)
        } else {
            Given::File(path)
        })
    }

    pub fn files(&mut self, paths: Vec<PathBuf>) -> Result<Vec<Given>, Failure> {
        paths.into_iter().map(|path| self.file(path)).collect()
    }

    pub fn optional(&mut self, path: Option<PathBuf>) -> Result<Option<Given>, Failure> {
        path.map(|path| self.file(path)).transpose()
    }

    pub fn credentials(
        &mut self,
        args: SecretArgs,
        identities: Vec<PathBuf>,
    ) -> Result<Credentials, Failure> {
        let variables = args.key_env.into_iter().map(Given::Variable);
        Ok(Credentials {
            keys: self.files(args.key_file)?.into_iter().chain(variables).collect(),
            identities: self.files(identities)?,
            passphrase: self
                .optional(args.passphrase_file)?
                .or(args.passphrase_env.map(Given::Variable)),
            asks_passphrase: args.passphrase,
        })
    }

    pub fn keys(&mut self, args: KeyArgs) -> Result<KeyOptions, Failure> {
        Ok(KeyOptions {
            credentials: self.credentials(args.secrets, args.identity)?,
            signers: self.files(args.signer)?,
            context: args.context.bytes().into(),
            max_kdf_memory: Some(args.max_kdf_memory.0),
        })
    }

    pub fn locks(&mut self, args: LockArgs, writer: WriterArgs) -> Result<LockOptions, Failure> {
        if args.recipient.iter().any(|text| Path::new(text).is_dir()) {
            return Err(Failure::usage("a folder was given as a recipient")
                .hint("-r names a public key; use --recursive for the files in a folder, or `sivcrypt pack`"));
        }
        let typed = args
            .recipient
            .into_iter()
            .map(|text| Given::Value(OsString::into_encoded_bytes(text).into()));
        Ok(LockOptions {
            credentials: self.credentials(args.secrets, Vec::new())?,
            both_roles: writer.both_roles,
            recipients: typed.chain(self.files(args.recipients_file)?).collect(),
            allow_mixed_recipients: writer.allow_mixed_recipients,
            seed_file: self.optional(writer.seed_file)?,
            trust_rng: writer.trust_rng.then_some(true),
            kdf_memory_kib: Some(writer.kdf.kdf_memory.kib()),
            kdf_passes: Some(writer.kdf.kdf_passes),
            ..LockOptions::default()
        })
    }

    pub fn container(&mut self, args: ContainerArgs) -> Result<LockOptions, Failure> {
        Ok(LockOptions {
            sign: self.optional(args.sign)?,
            context: args.context.bytes().into(),
            suite: match args.cipher {
                Cipher::Auto => None,
                Cipher::Aes => Some(Suite::Aes256GcmSiv),
                Cipher::Psiv => Some(Suite::ChaCha20Poly1305Psiv),
            },
            compress: args.compress,
            pad: args.pad,
            armor: args.armor,
            parity: args.parity.unwrap_or(0),
            ..self.locks(args.locks, args.writer)?
        })
    }
}

impl From<&OutputArgs> for OutputOptions {
    fn from(&OutputArgs { force, skip_existing, update, no_sync, .. }: &OutputArgs) -> Self {
        Self { force, skip_existing, update, no_sync }
    }
}
