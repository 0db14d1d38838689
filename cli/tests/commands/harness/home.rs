//! A user's folder, with a key in `key`.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use sivcrypt_tests::sandbox::Sandbox;

use super::{Call, pattern};

pub struct Home(Sandbox);

impl Deref for Home {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Home {
    pub fn new() -> Self {
        Self(Sandbox::new(env!("CARGO_BIN_EXE_sivcrypt")))
    }

    /// Also has `len` bytes of the pattern in `data`.
    pub fn with_data(len: usize) -> Self {
        let home = Self::new();
        home.write("data", pattern(len));
        home
    }

    /// Also has `len` bytes of the pattern, locked with `key`, in `data.siv`.
    pub fn with_container(len: usize) -> Self {
        let home = Self::new();
        home.run("encrypt -k key -o data.siv").piping(pattern(len)).succeeds();
        home
    }

    /// A program without a controlling terminal, so that it cannot prompt. On Linux, modes bind it
    /// even if it runs as root.
    pub fn detached(&self, program: impl AsRef<OsStr>) -> Command {
        #[allow(unused_mut)]
        let mut command = self.command(program);
        #[cfg(unix)]
        #[allow(unsafe_code)]
        // SAFETY: these are system calls, which are safe between fork and exec.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut command, || {
                // `CAP_DAC_OVERRIDE` and `CAP_DAC_READ_SEARCH`. Other users have neither.
                #[cfg(target_os = "linux")]
                for capability in [1, 2] {
                    libc::prctl(libc::PR_CAPBSET_DROP, capability as libc::c_ulong);
                }
                Ok(rustix::process::setsid().map(drop)?)
            });
        }
        command
    }

    /// The binary, with the words of `line` as its arguments.
    pub fn run(&self, line: &str) -> Call<'_> {
        let mut command = self.detached(self.binary());
        command.args(line.split_whitespace());
        Call::new(self, line, command)
    }

    /// A shell script that can call `sivcrypt`.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Call<'_> {
        let mut command = self.detached("sh");
        command.arg("-c").arg(format!("sivcrypt() {{ \"$BINARY\" \"$@\"; }}\n{script}"));
        command.env("BINARY", self.binary());
        Call::new(self, script, command)
    }

    /// Makes an identity in `name` and its recipient in `name.pub`, and returns the recipient.
    pub fn identity(&self, name: &str, flags: &str) -> String {
        self.run(&format!("keygen --identity {flags} -o {name}")).succeeds();
        let recipient = self.run(&format!("pubkey {name}")).succeeds().text();
        self.write(format!("{name}.pub"), &recipient);
        recipient.trim().into()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// The last line of a credential file.
    pub fn secret(&self, name: &str) -> String {
        self.text(name).lines().last().unwrap().into()
    }

    /// The kinds of slot in a container, in order.
    pub fn slots(&self, name: &str) -> Vec<String> {
        let report = self.run("inspect --json").arg(name).succeeds().json().remove(0);
        let slots = report["slots"].as_array().unwrap();
        slots.iter().map(|slot| slot["type"].as_str().unwrap().into()).collect()
    }

    #[track_caller]
    pub fn assert_holds(&self, name: impl AsRef<Path>, expected: impl AsRef<[u8]>) {
        assert!(self.read(&name) == expected.as_ref(), "{:?} has other bytes", name.as_ref());
    }

    #[track_caller]
    pub fn assert_files(&self, expected: &[&str]) {
        let files: Vec<_> = self.files().iter().map(|name| name.replace('\\', "/")).collect();
        assert_eq!(files, expected);
    }

    pub fn modified(&self, name: &str) -> SystemTime {
        fs::metadata(self.path(name)).unwrap().modified().unwrap()
    }

    pub fn set_modified(&self, name: &str, time: SystemTime) {
        File::options().write(true).open(self.path(name)).unwrap().set_modified(time).unwrap();
    }

    #[cfg(unix)]
    pub fn mode(&self, name: &str) -> u32 {
        std::os::unix::fs::MetadataExt::mode(&fs::metadata(self.path(name)).unwrap()) & 0o7777
    }

    /// Every entry at any depth, with the bytes of those that are regular files.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let (mut pending, mut entries) = (vec![self.path("")], BTreeMap::new());
        while let Some(folder) = pending.pop() {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                let (path, kind) = (entry.path(), entry.file_type().unwrap());
                entries.insert(path.clone(), kind.is_file().then(|| fs::read(&path).unwrap()));
                pending.extend(kind.is_dir().then_some(path));
            }
        }
        entries
    }
}
