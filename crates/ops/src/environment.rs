//! Our environment variables. An empty one counts as unset.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::failure::Failure;

const KEY_FILE: &str = "SIVCRYPT_KEY_FILE";
const SEED_FILE: &str = "SIVCRYPT_SEED_FILE";
const TRUST_RNG: &str = "SIVCRYPT_TRUST_RNG";
pub const PLUGIN_TIMEOUT: &str = "SIVCRYPT_PLUGIN_TIMEOUT";
pub const BACKEND: &str = "SIVCRYPT_BACKEND";

pub fn get(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

pub fn default_key_file() -> Option<PathBuf> {
    get(KEY_FILE).map(PathBuf::from)
}

/// The seed file that `SIVCRYPT_SEED_FILE` names.
pub fn default_seed_file() -> Option<PathBuf> {
    get(SEED_FILE).map(PathBuf::from)
}

/// A value that is not understood is refused, since it decides whether files are safe.
pub fn trusts_generator() -> Result<bool, Failure> {
    match get(TRUST_RNG).unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("1" | "true" | "yes" | "on") => Ok(true),
        Some("" | "0" | "false" | "no" | "off") => Ok(false),
        _ => Err(Failure::usage(format!(
            "{TRUST_RNG} must be 1, true, yes or on, or 0, false, no or off"
        ))),
    }
}
