//! The credentials that open files.

use pyo3::prelude::*;
use sivcrypt_format::{Container, Decryptor, Input, Signer, Unlocked};

use crate::failure::About;
use crate::secrets::{Given, SecretOptions, Secrets};

#[pyclass(frozen, module = "sivcrypt._native")]
pub struct Keys(pub Decryptor);

#[pymethods]
impl Keys {
    #[new]
    fn new(py: Python<'_>, secrets: SecretOptions, signers: Vec<Given>) -> PyResult<Self> {
        py.detach(|| {
            let mut decryptor = Secrets::read(secrets)?.decryptor();
            for file in signers {
                let listed = file.load()?.parse(Signer::parse_all)?;
                decryptor = listed.into_iter().fold(decryptor, Decryptor::signer);
            }
            Ok(Self(decryptor))
        })
    }
}

impl Keys {
    pub fn unlock(
        &self,
        input: Input<'static>,
        name: &str,
        salvages: bool,
    ) -> PyResult<Unlocked<'static>> {
        self.0.unlock(Container::open(input.salvage(salvages)).about(name)?).about(name)
    }
}
