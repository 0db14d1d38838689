//! Credentials as the user names them, and their bytes.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};

use serde::Serialize;
use sivcrypt_format::{CredentialError, CredentialKind, CredentialLine, Key, Recipient};
use sivcrypt_fs::read_credential;
use zeroize::Zeroizing;

use crate::environment;
use crate::escape::escape;
use crate::failure::{About, Failure, cannot};
use crate::remedy::Remedy;

/// Where a credential is.
pub enum Given {
    /// In a file or a named pipe.
    File(PathBuf),
    /// In a file that is open, such as stdin, under this name.
    Open(String, File),
    /// In the environment variable of this name.
    Variable(OsString),
    /// Here.
    Value(Zeroizing<Vec<u8>>),
}

/// What may open a file. Keys and the passphrase can lock one too.
#[derive(Default)]
pub struct Credentials {
    /// Each may be a sivcrypt file itself, which the others or a prompt open.
    pub keys: Vec<Given>,
    /// Lists of age identities, SSH keys or plugins' identities, which may be protected too.
    pub identities: Vec<Given>,
    /// Its first line counts.
    pub passphrase: Option<Given>,
    /// Whether to ask for the passphrase instead.
    pub asks_passphrase: bool,
}

impl Credentials {
    pub(super) fn is_empty(&self) -> bool {
        self.keys.is_empty() && self.identities.is_empty() && !self.has_passphrase()
    }

    pub(super) fn has_passphrase(&self) -> bool {
        self.passphrase.is_some() || self.asks_passphrase
    }

    pub(super) fn fill_in_default(&mut self) {
        if self.is_empty() {
            self.keys.extend(environment::default_key_file().map(Given::File));
        }
    }
}

/// Says which credential is meant, and holds no secret.
#[derive(Clone, Serialize)]
pub struct Label {
    pub(super) kind: &'static str,
    file: Option<String>,
    variable: Option<String>,
    line: Option<usize>,
    /// Which of the values of its kind it is, since what was typed might be a secret.
    #[serde(skip)]
    pub(super) number: Option<usize>,
}

impl Label {
    pub(super) fn new(kind: &'static str) -> Self {
        Self { kind, file: None, variable: None, line: None, number: None }
    }

    pub(super) fn of_file(kind: &'static str, name: String) -> Self {
        Self { file: Some(name), ..Self::new(kind) }
    }

    pub(crate) fn at(&self, line: &CredentialLine) -> Self {
        Self { line: self.file.is_some().then(|| line.number()), ..self.clone() }
    }

    /// The file or the variable.
    pub(super) fn place(&self) -> &str {
        self.file.as_deref().or(self.variable.as_deref()).unwrap_or(self.kind)
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind)?;
        self.number.iter().try_for_each(|number| write!(f, " {number}"))?;
        self.file.iter().try_for_each(|name| write!(f, " file {name}"))?;
        self.variable.iter().try_for_each(|name| write!(f, " variable {name}"))?;
        self.line.iter().try_for_each(|number| write!(f, ": line {number}"))
    }
}

#[derive(Clone)]
pub(crate) struct Loaded {
    pub label: Label,
    pub bytes: Zeroizing<Vec<u8>>,
}

impl Given {
    pub(super) fn load(self, kind: &'static str) -> Result<Loaded, Failure> {
        let (label, file) = match self {
            Self::File(path) => {
                refuse_credential_as_name(&path, kind)?;
                let label = Label::of_file(kind, escape(&path));
                let file = File::open(path).map_err(cannot("open")).about(&label)?;
                (label, file)
            }
            Self::Open(name, file) => (Label::of_file(kind, name), file),
            Self::Variable(name) => return variable(&name, kind),
            Self::Value(bytes) => return Ok(Loaded { label: Label::new(kind), bytes }),
        };
        Ok(Loaded { bytes: read_credential(&file).map_err(cannot("read")).about(&label)?, label })
    }
}

/// Catches a credential that was typed where the name of its file belongs, without repeating it.
pub(super) fn refuse_credential_as_name(path: &Path, kind: &str) -> Result<(), Failure> {
    use CredentialError::{OtherKind, Unsupported};
    let text = path.as_os_str().as_encoded_bytes();
    let is_foreign_secret = text.starts_with(b"-----BEGIN") || text.starts_with(b"AGE-PLUGIN-");
    let (what, remedy) = match Key::parse(text) {
        _ if path.exists() => return Ok(()),
        Ok(_) | Err(OtherKind(CredentialKind::Identity | CredentialKind::Seed)) => {
            ("a secret", Remedy::KeepSecretInFile)
        }
        Err(Unsupported) if is_foreign_secret => ("a secret", Remedy::KeepSecretInFile),
        _ if Recipient::parse_all(text).is_ok() => {
            ("a recipient", Remedy::UseAs(CredentialKind::Recipient))
        }
        Err(_) => return Ok(()),
    };
    Err(Failure::io(format!("there is no such {kind} file, and its name looks like {what}"))
        .remedy(remedy))
}

fn variable(name: &OsStr, kind: &'static str) -> Result<Loaded, Failure> {
    let Some(value) = std::env::var_os(name) else {
        // `--passphrase-env "$PASS"` gives the secret itself, so only a usual name is repeated.
        let usual = |name: &&str| {
            name.len() < 40 && name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'_'))
        };
        let shown = name.to_str().filter(usual).unwrap_or("that was named");
        return Err(Failure::io(format!("the {kind} variable {shown} is not set"))
            .remedy(Remedy::NameVariable));
    };
    let label = Label { variable: Some(escape(name)), ..Label::new(kind) };
    Ok(Loaded { label, bytes: value.into_encoded_bytes().into() })
}

impl Loaded {
    pub fn lines(&self) -> Result<Vec<CredentialLine>, Failure> {
        CredentialLine::split(&self.bytes).about(&self.label)
    }

    /// Parses the whole, and names the line that a refusal is about.
    pub fn parse<T>(
        &self,
        parse: impl Fn(&[u8]) -> Result<T, CredentialError>,
    ) -> Result<T, Failure> {
        parse(&self.bytes).map_err(|error| {
            let lines = CredentialLine::split(&self.bytes).unwrap_or_default();
            let line = match error {
                CredentialError::Several => lines.get(1),
                CredentialError::FurtherLines => lines.iter().find(|line| line.number() > 1),
                _ => lines
                    .iter()
                    .find(|line| line.parse(|it| parse(it.as_bytes())).err() == Some(error)),
            };
            let label = line.or(lines.first()).map(|line| self.label.at(line));
            Failure::from(error).about(label.as_ref().unwrap_or(&self.label))
        })
    }
}
