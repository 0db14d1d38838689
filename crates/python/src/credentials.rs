//! From the namespaces of `sivcrypt._credentials` to keys and locks.

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use sivcrypt_format::Suite;
use sivcrypt_ops::{self as ops, Credentials, Failure, Given, KeyKind, KeyOptions, LockOptions};

use crate::caller::{Caller, run};
use crate::places::Output;

#[derive(FromPyObject)]
pub enum Credential {
    Value(PyBackedBytes),
    File(PathBuf),
    Variable { variable: OsString },
}

impl From<Credential> for Given {
    fn from(credential: Credential) -> Self {
        match credential {
            Credential::Value(bytes) => Self::Value(bytes.to_vec().into()),
            Credential::File(path) => Self::File(path),
            Credential::Variable { variable } => Self::Variable(variable),
        }
    }
}

pub fn given(credentials: Vec<Credential>) -> Vec<Given> {
    credentials.into_iter().map(Given::from).collect()
}

#[derive(FromPyObject)]
pub struct Opening {
    keys: Vec<Credential>,
    identities: Vec<Credential>,
    passphrase: Option<Credential>,
    context: Vec<u8>,
    signers: Vec<Credential>,
    max_kdf_memory: Option<u64>,
}

#[derive(FromPyObject)]
pub struct Locking {
    keys: Vec<Credential>,
    passphrase: Option<Credential>,
    context: Vec<u8>,
    both_roles: bool,
    recipients: Vec<Credential>,
    allow_mixed_recipients: bool,
    sign: Option<Credential>,
    seed_file: Option<Credential>,
    trust_rng: Option<bool>,
    kdf_memory_kib: Option<u32>,
    kdf_passes: Option<u32>,
    cipher: String,
    compress: Option<u8>,
    pad: bool,
    armor: bool,
    parity: u8,
    deterministic: bool,
}

fn credentials(
    keys: Vec<Credential>,
    identities: Vec<Credential>,
    passphrase: Option<Credential>,
) -> Credentials {
    let passphrase = passphrase.map(Given::from);
    Credentials {
        keys: given(keys),
        identities: given(identities),
        passphrase,
        asks_passphrase: false,
    }
}

impl From<Opening> for KeyOptions {
    fn from(
        Opening { keys, identities, passphrase, context, signers, max_kdf_memory }: Opening,
    ) -> Self {
        Self {
            credentials: credentials(keys, identities, passphrase),
            signers: given(signers),
            context,
            max_kdf_memory,
        }
    }
}

impl Locking {
    pub fn options(self) -> Result<LockOptions, Failure> {
        let suites = [Suite::Aes256GcmSiv, Suite::ChaCha20Poly1305Psiv];
        let suite = suites.into_iter().find(|suite| suite.name() == self.cipher);
        if suite.is_none() && self.cipher != "auto" {
            return Err(Failure::usage(format!(
                "cipher must be auto, {}",
                suites.map(Suite::name).join(" or ")
            )));
        }
        Ok(LockOptions {
            credentials: credentials(self.keys, Vec::new(), self.passphrase),
            both_roles: self.both_roles,
            recipients: given(self.recipients),
            allow_mixed_recipients: self.allow_mixed_recipients,
            sign: self.sign.map(Given::from),
            seed_file: self.seed_file.map(Given::from),
            trust_rng: self.trust_rng,
            kdf_memory_kib: self.kdf_memory_kib,
            kdf_passes: self.kdf_passes,
            context: self.context,
            suite,
            compress: self.compress,
            pad: self.pad,
            armor: self.armor,
            parity: self.parity,
            deterministic: self.deterministic,
        })
    }
}

#[pyclass(frozen, module = "sivcrypt._native")]
pub struct Keys(pub ops::Keys);

#[pymethods]
impl Keys {
    #[new]
    fn new(py: Python<'_>, caller: Caller, options: Opening) -> PyResult<Self> {
        run(py, || ops::Keys::read(options.into(), &caller.session()?).map(Self))
    }
}

#[pyclass(frozen, module = "sivcrypt._native")]
pub struct Locks(pub ops::Locks);

#[pymethods]
impl Locks {
    #[new]
    fn new(py: Python<'_>, caller: Caller, options: Locking) -> PyResult<Self> {
        run(py, || ops::Locks::read(options.options()?, &caller.session()?).map(Self))
    }

    #[getter]
    fn reads_twice(&self) -> bool {
        self.0.is_deterministic()
    }

    fn prepare(&self, py: Python<'_>) -> PyResult<()> {
        run(py, || self.0.encryptor().map(drop))
    }
}

#[pyfunction]
pub fn keygen(
    py: Python<'_>,
    caller: Caller,
    output: Output,
    kind: &str,
    trust_rng: bool,
    protection: Option<Locking>,
) -> PyResult<Option<String>> {
    let kind = match kind {
        "identity" => KeyKind::Identity,
        "pq" => KeyKind::PostQuantumIdentity,
        "signing" => KeyKind::Signing,
        "seed" => KeyKind::Seed,
        _ => KeyKind::Key,
    };
    run(py, || {
        let protection = protection.map(Locking::options).transpose()?;
        Ok(caller
            .session()?
            .keygen(kind, trust_rng, protection, output.into())?
            .map(|it| it.to_string()))
    })
}
