use sivcrypt_format::Backend;

use crate::environment::{self, BACKEND};
use crate::failure::Failure;
use crate::ui::escape::escape;

/// What every command works with.
pub struct Settings {
    /// The kernels, as the environment caps them.
    pub backend: Backend,
    /// The most threads to use. Zero leaves it to the library.
    pub threads: usize,
}

impl Settings {
    pub fn new(threads: usize) -> Result<Self, Failure> {
        let backend = match environment::get(BACKEND) {
            None => Backend::detect(),
            Some(name) => name.to_str().and_then(Backend::capped).ok_or_else(|| {
                Failure::usage(format!("{BACKEND} names no kernel: {}", escape(&name)))
                    .hint(format!("use one of {}", Backend::names().collect::<Vec<_>>().join(", ")))
            })?,
        };
        Ok(Self { backend, threads })
    }
}
