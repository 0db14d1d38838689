//! A scratch folder in which the real binary runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The folder goes away with this value.
pub struct Sandbox {
    folder: tempfile::TempDir,
    binary: PathBuf,
}

impl Sandbox {
    /// `binary` is `env!("CARGO_BIN_EXE_sivcrypt")`. The folder starts with a fresh key in `key`.
    pub fn new(binary: &str) -> Self {
        let sandbox = Self { folder: tempfile::tempdir().unwrap(), binary: binary.into() };
        assert!(
            sandbox
                .command(&sandbox.binary)
                .args(["keygen", "-o", "key"])
                .status()
                .unwrap()
                .success()
        );
        sandbox
    }

    /// The binary under test.
    pub fn binary(&self) -> &Path {
        &self.binary
    }

    /// Any program, set to run in the folder without the user's sivcrypt settings.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os()
            .filter(|(name, _)| name.as_encoded_bytes().starts_with(b"SIVCRYPT_"))
        {
            command.env_remove(name);
        }
        command.current_dir(self.folder.path());
        command
    }

    /// A path in the folder.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file, and makes the folders above it.
    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// Reads a file that must exist.
    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(&name))
            .unwrap_or_else(|error| panic!("{}: {error}", name.as_ref().display()))
    }

    /// Everything but folders, at any depth, as sorted relative paths. Leftovers show here.
    pub fn files(&self) -> Vec<String> {
        let (mut pending, mut files) = (vec![self.path("")], Vec::new());
        while let Some(folder) = pending.pop() {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                if entry.file_type().unwrap().is_dir() {
                    pending.push(entry.path());
                } else {
                    files.push(
                        entry
                            .path()
                            .strip_prefix(self.folder.path())
                            .unwrap()
                            .to_string_lossy()
                            .into_owned(),
                    );
                }
            }
        }
        files.sort();
        files
    }
}
