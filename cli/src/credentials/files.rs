//! Reading credentials from files, pipes and the environment, without leaving or showing them.

use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};

use sivcrypt_format::{
    CredentialError, CredentialKind, Key, Passphrase, Recipient, is_protected_credential,
};
use sivcrypt_fs::{FileInfo, FileKind, read_credential};

use super::protected::Unlocker;
use super::secrets::Secrets;
use super::source::{Label, Source};
use super::{entries, plugin};
use crate::args::groups::{KeyArgs, SecretArgs};
use crate::failure::{Failure, OrCannot};
use crate::plan::job::names_stdin;
use crate::stdio;
use crate::ui::escape::escape;

const IDENTITY: &str = "identity";

/// Remembers which files were read, so that no output takes their place.
pub struct CredentialFiles {
    pub paths: Vec<PathBuf>,
    pub unlocker: Unlocker,
    stdin_is_taken: bool,
}

fn is_stdin(path: &Path) -> bool {
    let is_same_pipe = || {
        let (stdin, named) = (FileInfo::of(&stdio::stdin().ok()?).ok()?, FileInfo::at(path).ok()?);
        Some(named.kind != FileKind::File && named.id == stdin.id && path != Path::new("/dev/null"))
    };
    // Windows does not tell one pipe or device from another.
    names_stdin(path) || cfg!(unix) && is_same_pipe() == Some(true)
}

/// Catches a credential that was typed where the name of its file belongs, without repeating it.
fn refuse_credential_as_name(path: &Path, kind: &str) -> Result<(), Failure> {
    let text = path.as_os_str().as_encoded_bytes();
    let (what, hint) = match Key::parse(text) {
        _ if path.exists() => return Ok(()),
        Ok(_)
        | Err(CredentialError::OtherKind(CredentialKind::Identity | CredentialKind::Seed)) => {
            ("a secret", "arguments are visible to other users; keep it in a file, and name that")
        }
        _ if Recipient::parse_all(text).is_ok() => {
            ("a recipient", "a recipient goes with -r/--recipient, and only encrypts")
        }
        Err(_) => return Ok(()),
    };
    Err(Failure::io(format!("there is no such {kind} file, and its name looks like {what}"))
        .hint(hint))
}

impl CredentialFiles {
    pub fn new(stdin_is_taken: bool) -> Self {
        Self { paths: Vec::new(), unlocker: Unlocker::new(), stdin_is_taken }
    }

    pub fn claim(&mut self, path: &Path, kind: &str) -> Result<(), Failure> {
        refuse_credential_as_name(path, kind)?;
        // If a credential drained stdin, an empty input would be encrypted in the data's place.
        if is_stdin(path) && std::mem::replace(&mut self.stdin_is_taken, true) {
            return Err(Failure::usage(
                "standard input cannot carry both a credential and something else",
            )
            .hint("name a file, or a pipe of its own such as <(pass show key)"));
        }
        self.paths.push(path.into());
        Ok(())
    }

    pub fn read(&mut self, path: &Path, kind: &'static str) -> Result<Source, Failure> {
        self.claim(path, kind)?;
        let label = Label { file: Some(escape(path)), ..Label::new(kind) };
        let file = match names_stdin(path) {
            true => stdio::stdin()?,
            false => File::open(path).or_cannot("open", &label)?,
        };
        Ok(Source { bytes: read_credential(&file).or_cannot("read", &label)?, label })
    }

    /// Reads a file that may be a sivcrypt file itself. The credentials that have been read so far
    /// open it, or else a prompt.
    pub fn read_private(&mut self, path: &Path, kind: &'static str) -> Result<Source, Failure> {
        let source = self.read(path, kind)?;
        self.unlocker.open(source)
    }

    pub fn file<T>(
        &mut self,
        path: &Path,
        kind: &'static str,
        parse: fn(&[u8]) -> Result<T, CredentialError>,
    ) -> Result<T, Failure> {
        self.read(path, kind)?.parse(parse)
    }

    /// Reads the options of a command that opens files.
    pub fn openers(&mut self, args: &KeyArgs) -> Result<Secrets, Failure> {
        self.unlocker.context = args.context.bytes().into();
        self.unlocker.max_kdf_memory = args.max_kdf_memory.0;
        self.secrets(&args.secrets, &args.identity)
    }

    /// Reads one group of options. A passphrase that is to be asked for is not among the result.
    pub fn secrets(
        &mut self,
        args: &SecretArgs,
        identities: &[PathBuf],
    ) -> Result<Secrets, Failure> {
        let mut sources = Vec::new();
        for path in &args.key_file {
            sources.push(self.read(path, "key")?);
        }
        for name in &args.key_env {
            sources.push(variable(name, "key")?);
        }
        let passphrase = match (&args.passphrase_file, &args.passphrase_env) {
            (Some(path), _) => Some(self.read(path, "passphrase")?),
            (_, name) => name.as_ref().map(|name| variable(name, "passphrase")).transpose()?,
        };
        let passphrase = match passphrase {
            Some(source) => Some((source.parse(Passphrase::parse)?, source.label)),
            None => None,
        };
        for path in identities {
            sources.push(self.read(path, IDENTITY)?);
        }

        // Those that are in the clear come first, since they may open the others.
        let (protected, plain): (Vec<_>, Vec<_>) =
            sources.into_iter().partition(|source| is_protected_credential(&source.bytes));
        let mut secrets = Secrets { openers: Vec::new(), passphrase };
        let (group, unlocker) = (self.unlocker.given.len(), &mut self.unlocker);
        unlocker.given.push(secrets.clone());
        let openers = |source: &Source, unlocker: &Unlocker| match source.label.kind {
            IDENTITY => entries::identities(source, unlocker),
            _ => entries::key(source),
        };
        for source in plain {
            secrets.openers.extend(openers(&source, unlocker)?);
        }
        unlocker.given[group] = secrets.clone();
        for source in protected {
            secrets.openers.extend(openers(&unlocker.open(source)?, unlocker)?);
        }
        Ok(secrets)
    }
}

fn variable(name: &OsStr, kind: &'static str) -> Result<Source, Failure> {
    let Some(value) = std::env::var_os(name) else {
        // `--passphrase-env "$PASS"` gives the secret itself, so only a usual name is repeated.
        let usual = |name: &&str| {
            name.len() < 40 && name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'_'))
        };
        let shown = name.to_str().filter(usual).unwrap_or("that was named");
        return Err(Failure::io(format!("the {kind} variable {shown} is not set"))
            .hint("give the name of an exported variable, without $"));
    };
    plugin::withhold(name);
    let label = Label { variable: Some(escape(name)), ..Label::new(kind) };
    Ok(Source { label, bytes: value.into_encoded_bytes().into() })
}
