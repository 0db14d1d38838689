//! The bytes of a credential, and where they came from.

use serde::Serialize;
use sivcrypt_format::{CredentialError, CredentialLine};
use zeroize::Zeroizing;

use crate::failure::Failure;

/// Says which credential is meant, and holds no secret.
#[derive(Clone, Serialize)]
pub struct Label {
    pub kind: &'static str,
    pub file: Option<String>,
    pub variable: Option<String>,
    pub line: Option<usize>,
}

pub struct Source {
    pub label: Label,
    pub bytes: Zeroizing<Vec<u8>>,
}

impl Label {
    pub fn new(kind: &'static str) -> Self {
        Self { kind, file: None, variable: None, line: None }
    }

    pub fn at(&self, line: &CredentialLine) -> Self {
        Self { line: self.file.is_some().then(|| line.number()), ..self.clone() }
    }

    /// The file or the variable.
    pub fn place(&self) -> &str {
        self.file.as_deref().or(self.variable.as_deref()).unwrap_or_default()
    }
}

impl std::fmt::Display for Label {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.kind)?;
        self.file.iter().try_for_each(|name| write!(f, " file {name}"))?;
        self.variable.iter().try_for_each(|name| write!(f, " variable {name}"))?;
        self.line.iter().try_for_each(|number| write!(f, ": line {number}"))
    }
}

impl Source {
    pub fn lines(&self) -> Result<Vec<CredentialLine>, Failure> {
        CredentialLine::split(&self.bytes).map_err(|error| Failure::from(error).about(&self.label))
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
                _ => lines.iter().find(|line| parse(line.expose()).err() == Some(error)),
            };
            let label = line.or(lines.first()).map(|line| self.label.at(line));
            Failure::from(error).about(label.as_ref().unwrap_or(&self.label))
        })
    }
}
