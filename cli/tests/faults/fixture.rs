//! A sandbox with the files that most tests start from.

use std::fs;
use std::ops::Deref;
use std::process::{Command, Stdio};

use sivcrypt_format::{Container, Decryptor, Input, Key};
use sivcrypt_tests::pattern;
use sivcrypt_tests::sandbox::Sandbox;

use crate::sys;

pub const SEGMENT: usize = 1 << 16;

/// Two batches on one thread, with a partial last segment.
pub const SMALL: usize = 4 * SEGMENT + 1000;

/// Enough for three threads.
pub const THREADED: usize = 25 * SEGMENT + 1000;

pub const SEED: &str = "device/seed";

/// Holds `key`, `new.key`, a seed, `plain`, and `sealed` made from it under `key`.
pub struct Fixture {
    sandbox: Sandbox,
    pub plain: Vec<u8>,
    pub sealed: Vec<u8>,
    pub seed: Vec<u8>,
    first_files: Vec<String>,
}

impl Deref for Fixture {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Fixture {
    pub fn new(len: usize) -> Self {
        let mut fixture = Self {
            sandbox: Sandbox::new(env!("CARGO_BIN_EXE_sivcrypt")),
            plain: pattern(len),
            sealed: Vec::new(),
            seed: Vec::new(),
            first_files: Vec::new(),
        };
        fixture.write("plain", &fixture.plain);
        fixture.write("new.key", fixture.run("keygen"));
        fixture.seed = fixture.run("keygen --seed");
        fixture.sealed = fixture.run("encrypt -k key plain -c");
        fixture.write("sealed", &fixture.sealed);
        fs::create_dir(fixture.path("device")).unwrap();
        fixture.run("keygen --seed -o device/seed");
        fixture.write(SEED, &fixture.seed);
        fixture.first_files = fixture.files();
        fixture
    }

    /// `arguments` are split at spaces.
    pub fn sivcrypt(&self, arguments: &str) -> Command {
        let mut command = self.command(self.binary());
        command.args(arguments.split(' ')).stdin(Stdio::null());
        // Cargo's search path makes the loader try dozens of files on each start.
        command.env_remove("LD_LIBRARY_PATH");
        sys::guard_against_hangs(&mut command);
        command
    }

    /// Stdout of a run that must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> Vec<u8> {
        let output = self.sivcrypt(arguments).output().unwrap();
        assert!(
            output.status.success(),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        output.stdout
    }

    /// The files that were not there at first.
    pub fn new_files(&self) -> Vec<String> {
        self.files().into_iter().filter(|file| !self.first_files.contains(file)).collect()
    }

    pub fn remove_new_files(&self) {
        self.new_files().iter().for_each(|file| fs::remove_file(self.path(file)).unwrap());
    }

    /// The plaintext, if the container is whole and the key in `key_file` opens it.
    pub fn open(&self, container: &[u8], key_file: &str) -> Option<Vec<u8>> {
        let decryptor = Decryptor::new().key(Key::parse(&self.read(key_file)).unwrap()).threads(1);
        let unlocked =
            decryptor.unlock(Container::open(Input::positioned(container)).ok()?).ok()?;
        let mut plaintext = Vec::new();
        unlocked.decrypt(&mut plaintext).ok()?;
        Some(plaintext)
    }

    pub fn holds_plain(&self, container: &[u8], key_file: &str) -> bool {
        self.open(container, key_file).is_some_and(|plaintext| plaintext == self.plain)
    }
}
