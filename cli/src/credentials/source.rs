//! Reading credentials from files, pipes and the environment, without leaving or showing them.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use sivcrypt_format::{CredentialError, CredentialKind, Key, MAX_CREDENTIAL_FILE, Recipient};
use zeroize::Zeroizing;

use crate::failure::{Attempt, Failure};
use crate::input::{self, Stream};
use crate::plan::Origin;
use crate::platform;
use crate::ui::escape;

/// Remembers which files were read, so that no output takes their place.
pub struct Sources {
    pub paths: Vec<PathBuf>,
    stdin_is_taken: bool,
}

/// Reads one byte past the limit at most, which is enough for the parser to refuse.
pub fn read_limited(mut input: impl Read) -> io::Result<Zeroizing<Vec<u8>>> {
    let (mut bytes, mut len) = (Zeroizing::new(vec![0; 512]), 0);
    while len <= MAX_CREDENTIAL_FILE {
        if len == bytes.len() {
            // Grown by hand, so that the old memory is wiped.
            let mut larger = Zeroizing::new(vec![0; (16 * len).min(MAX_CREDENTIAL_FILE + 1)]);
            larger[..len].copy_from_slice(&bytes);
            bytes = larger;
        }
        match input.read(&mut bytes[len..]) {
            Ok(0) => break,
            Ok(count) => len += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    bytes.truncate(len);
    Ok(bytes)
}

fn is_stdin(path: &Path) -> bool {
    let same_pipe = || {
        let stdin = platform::file_id(&input::stdin().ok()?).ok()?;
        Some(
            !fs::metadata(path).ok()?.is_file()
                && platform::path_id(path).ok()? == stdin
                && path != Path::new("/dev/null"),
        )
    };
    Origin::named(path) == Origin::Stdin || same_pipe() == Some(true)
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

impl Sources {
    pub fn new(stdin_is_taken: bool) -> Self {
        Self { paths: Vec::new(), stdin_is_taken }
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

    pub fn file<T>(
        &mut self,
        path: &Path,
        kind: &str,
        parse: fn(&[u8]) -> Result<T, CredentialError>,
    ) -> Result<T, Failure> {
        self.claim(path, kind)?;
        let name = format!("{kind} file {}", escape(path));
        let file = match Origin::named(path) {
            Origin::Stdin => input::stdin()?,
            _ => File::open(path).or_cannot("open", &name)?,
        };
        parse(&read_limited(Stream::new(file)).or_cannot("read", &name)?)
            .map_err(|error| Failure::from(error).about(name))
    }

    pub fn variable<T>(
        &self,
        name: &OsStr,
        kind: &str,
        parse: fn(&[u8]) -> Result<T, CredentialError>,
    ) -> Result<T, Failure> {
        let Some(value) = std::env::var_os(name) else {
            // `--passphrase-env "$PASS"` gives the secret itself, so only a usual name is repeated.
            let usual = |name: &&str| {
                name.len() < 40 && name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'_'))
            };
            let shown = name.to_str().filter(usual).unwrap_or("that was named");
            return Err(Failure::io(format!("the {kind} variable {shown} is not set"))
                .hint("give the name of an exported variable, without $"));
        };
        parse(&Zeroizing::new(value.into_encoded_bytes())).map_err(|error| {
            Failure::from(error).about(format_args!("{kind} variable {}", escape(name)))
        })
    }
}
