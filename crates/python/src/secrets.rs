//! Reading credentials, which may be locked themselves.

use std::fs::File;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use sivcrypt_format::{
    Container, CredentialError, CredentialKind, CredentialLine, Decryptor, Error, ErrorKind,
    Identity, Input, Key, Passphrase, Plugin, is_protected_credential,
};
use sivcrypt_fs::read_credential;
use zeroize::Zeroizing;

use crate::failure::{About, Failure};
use crate::plugin;

/// A credential: its label, and its value or its file.
#[derive(FromPyObject)]
pub struct Given(String, Origin);

#[derive(FromPyObject)]
enum Origin {
    Value(PyBackedBytes),
    File(PathBuf),
}

pub struct Loaded {
    pub label: String,
    pub bytes: Zeroizing<Vec<u8>>,
}

impl Given {
    pub fn load(&self) -> PyResult<Loaded> {
        let Self(label, origin) = self;
        let bytes = match origin {
            Origin::Value(value) => value.to_vec().into(),
            Origin::File(path) => {
                File::open(path).and_then(|it| read_credential(&it)).about(label)?
            }
        };
        Ok(Loaded { label: label.clone(), bytes })
    }
}

impl Loaded {
    pub fn parse<T>(&self, parse: impl Fn(&[u8]) -> Result<T, CredentialError>) -> PyResult<T> {
        parse(&self.bytes).about(&self.label)
    }

    pub fn place_of(&self, line: &CredentialLine) -> String {
        format!("{}, line {}", self.label, line.number())
    }
}

/// The options that opening and locking share.
#[derive(FromPyObject)]
pub struct SecretOptions {
    keys: Vec<Given>,
    identities: Vec<Given>,
    passphrase: Option<Given>,
    pub context: PyBackedBytes,
    max_kdf_memory: Option<u64>,
    pub threads: usize,
    pub start_plugin: Py<PyAny>,
}

pub struct Secrets {
    pub options: SecretOptions,
    pub keys: Vec<Key>,
    pub passphrase: Option<Passphrase>,
    identities: Vec<Identity>,
    plugins: Vec<Plugin>,
}

impl Secrets {
    pub fn read(options: SecretOptions) -> PyResult<Self> {
        let passphrase = options.passphrase.as_ref().map(|it| it.load()?.parse(Passphrase::parse));
        let passphrase = passphrase.transpose()?;
        let mut all = Vec::new();
        for (given, is_key) in [(&options.keys, true), (&options.identities, false)] {
            for one in given {
                all.push((one.load()?, is_key));
            }
        }
        // Those that are in the clear come first, since they may open the others.
        all.sort_by_cached_key(|(loaded, _)| is_protected_credential(&loaded.bytes));
        let (keys, identities, plugins) = Default::default();
        let mut secrets = Self { options, passphrase, keys, identities, plugins };
        for (loaded, is_key) in all {
            let loaded = secrets.unprotect(loaded)?;
            match is_key {
                true => secrets.keys.push(loaded.parse(Key::parse)?),
                false => secrets.add_identities(&loaded)?,
            }
        }
        Ok(secrets)
    }

    fn add_identities(&mut self, file: &Loaded) -> PyResult<()> {
        for line in file.parse(CredentialLine::split)? {
            self.add_identity(&line).about(file.place_of(&line))?;
        }
        Ok(())
    }

    fn add_identity(&mut self, line: &CredentialLine) -> Result<(), CredentialError> {
        let text = line.expose();
        match Identity::parse_all(text) {
            Ok(identities) => self.identities.extend(identities),
            Err(_) if text.starts_with(b"-----BEGIN OPENSSH") => {
                self.identities.push(Identity::parse_openssh(
                    text,
                    self.passphrase.as_ref().map(Passphrase::expose),
                )?);
            }
            Err(CredentialError::Unsupported) => {
                match plugin::parse(line, &self.options.start_plugin)? {
                    plugin if plugin.is_identity() => self.plugins.push(plugin),
                    _ => return Err(CredentialError::OtherKind(CredentialKind::Recipient)),
                }
            }
            Err(fault) => return Err(fault),
        }
        Ok(())
    }

    pub fn decryptor(&self) -> Decryptor {
        let SecretOptions { context, threads, max_kdf_memory, .. } = &self.options;
        let mut all = Decryptor::new().context(&context[..]).threads(*threads);
        all = max_kdf_memory.iter().copied().fold(all, Decryptor::max_kdf_memory);
        all = self.keys.iter().cloned().fold(all, Decryptor::key);
        all = self.identities.iter().cloned().fold(all, Decryptor::identity);
        all = self.plugins.iter().cloned().fold(all, Decryptor::plugin);
        self.passphrase.iter().cloned().fold(all, Decryptor::passphrase)
    }

    /// Decrypts a credential that is a sivcrypt file, and passes on one that is not.
    pub fn unprotect(&self, file: Loaded) -> PyResult<Loaded> {
        if !is_protected_credential(&file.bytes) {
            return Ok(file);
        }
        let decrypted = Container::open(Input::positioned(&file.bytes[..])).and_then(|container| {
            let decryptor = match container.header().has_context() {
                true => self.decryptor(),
                false => self.decryptor().context([]),
            };
            decryptor.unlock(container)?.decrypt_credential()
        });
        let bytes = decrypted.map_err(|error| match error {
            Error::NoMatch => Failure::new(
                ErrorKind::NoMatch,
                "it is encrypted, and no other credential opens it",
            ),
            _ => Failure::from(error),
        });
        Ok(Loaded { bytes: bytes.about(&file.label)?, label: file.label })
    }
}
