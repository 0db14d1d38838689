//! The credentials that lock new files, and how those files are made.

use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use sivcrypt_format::{
    CredentialLine, Encryptor, EncryptorBuilder, ErrorKind, KdfCost, Plugin, Recipient, Seed,
    SigningKey, Suite,
};
use sivcrypt_fs::{SeedState, take_seed};

use crate::failure::{About, Failure, warn};
use crate::plugin;
use crate::secrets::{Given, Loaded, SecretOptions, Secrets};

#[derive(FromPyObject)]
struct LockOptions {
    recipients: Vec<Given>,
    sign: Option<Given>,
    seed_file: Option<PathBuf>,
    trust_rng: bool,
    kdf_memory_kib: Option<u32>,
    kdf_passes: Option<u32>,
    cipher: String,
    compress: Option<u8>,
    pad: bool,
    armor: bool,
    parity: u8,
    deterministic: bool,
}

#[pyclass(frozen, module = "sivcrypt._native")]
pub struct Locks(pub Encryptor);

#[pymethods]
impl Locks {
    #[new]
    fn new(py: Python<'_>, secrets: SecretOptions, options: LockOptions) -> PyResult<Self> {
        py.detach(|| {
            let mut builder = options.container()?;
            let secrets = Secrets::read(secrets)?;
            builder =
                builder.context(&secrets.options.context[..]).threads(secrets.options.threads);
            builder = secrets.keys.iter().cloned().fold(builder, EncryptorBuilder::key);
            builder =
                secrets.passphrase.iter().cloned().fold(builder, EncryptorBuilder::passphrase);
            builder = add_recipients(builder, &options.recipients, &secrets.options.start_plugin)?;
            if let Some(file) = &options.sign {
                let parse = |bytes: &[u8]| {
                    SigningKey::parse(bytes, secrets.passphrase.as_ref().map(|it| it.expose()))
                };
                builder = builder.sign(secrets.unprotect(file.load()?)?.parse(parse)?);
            }
            if let Some(path) = &options.seed_file {
                builder = builder.seed(&seed(path)?);
            }
            Ok(Self(builder.build().map_err(Failure::from)?))
        })
    }
}

impl LockOptions {
    fn container(&self) -> Result<EncryptorBuilder, Failure> {
        let usual = KdfCost::default();
        let memory = self.kdf_memory_kib.unwrap_or(usual.memory_kib());
        let cost = KdfCost::new(memory, self.kdf_passes.unwrap_or(usual.passes()), usual.lanes())?;
        let builder = Encryptor::builder()
            .kdf_cost(cost)
            .trust_rng(self.trust_rng)
            .counter(sivcrypt_fs::advance_counter)
            .deterministic(self.deterministic)
            .pad(self.pad)
            .armor(self.armor)
            .parity(self.parity);
        let builder = self.compress.into_iter().fold(builder, EncryptorBuilder::compress);
        let suites = [Suite::Aes256GcmSiv, Suite::ChaCha20Poly1305Psiv];
        match suites.into_iter().find(|suite| suite.name() == self.cipher) {
            Some(suite) => Ok(builder.suite(suite)),
            None if self.cipher == "auto" => Ok(builder),
            None => {
                let names = suites.map(Suite::name).join(" or ");
                Err(Failure::new(ErrorKind::Usage, format!("cipher must be auto, {names}")))
            }
        }
    }
}

fn seed(path: &Path) -> PyResult<Seed> {
    let name = format!("seed file {path:?}");
    let (seed, state) = take_seed(path).about(&name)?;
    if state != SeedState::Advanced {
        warn(format_args!(
            "{name}: it cannot advance; with a dead generator, it opens earlier files to a thief"
        ))?;
    }
    Ok(seed)
}

fn add_recipients(
    builder: EncryptorBuilder,
    files: &[Given],
    start_plugin: &Py<PyAny>,
) -> PyResult<EncryptorBuilder> {
    let (mut recipients, mut plugins) = (Vec::new(), Vec::new());
    for file in files {
        let found = read_recipients(&file.load()?, start_plugin)?;
        recipients.extend(found.0);
        plugins.extend(found.1);
    }
    let builder = recipients.into_iter().fold(builder, EncryptorBuilder::recipient);
    Ok(plugins.into_iter().fold(builder, EncryptorBuilder::plugin))
}

/// Passes over the SSH keys that cannot be used, with a warning, as long as any lock is left.
fn read_recipients(
    file: &Loaded,
    start_plugin: &Py<PyAny>,
) -> PyResult<(Vec<Recipient>, Vec<Plugin>)> {
    let (mut recipients, mut plugins, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
    for line in file.parse(CredentialLine::split)? {
        let place = file.place_of(&line);
        match Recipient::parse_all(line.expose()) {
            Ok(found) => recipients.extend(found),
            Err(fault) if fault.is_for_others() => skipped.push((place, fault)),
            Err(fault) => {
                plugins.push(plugin::parse(&line, start_plugin).map_err(|_| fault).about(place)?);
            }
        }
    }
    for (place, fault) in skipped {
        if recipients.is_empty() && plugins.is_empty() {
            return Err(fault).about(place);
        }
        warn(format_args!("{place}: skipped, since it is no user's ssh-ed25519 key"))?;
    }
    Ok((recipients, plugins))
}
