//! The jobs that write a file, the file systems that they meet, and what must hold after any run.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use sivcrypt_format::Seed;

use crate::fixture::{Fixture, SEED};
use crate::tracer::{Action, Call, Kind, Run, STAGED};

pub const OUT: &str = "out";
const OLD_CONTENTS: &[u8] = b"the only copy of something else";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Job {
    Encrypt,
    EncryptOver,
    Decrypt,
    DecryptOver,
    Rekey,
    EncryptWithSeed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileSystem {
    /// The sandbox's own, which has `O_TMPFILE`.
    Native,
    /// Like vfat.
    NoUnnamedFiles,
    /// Like NFS.
    NoExclusiveRename,
    /// Like many FUSE drivers.
    NoLinksEither,
}

impl FileSystem {
    /// The error with which it refuses a call.
    pub fn refusal(self, call: &Call) -> Option<Action> {
        let error = match (self, call.kind) {
            (Self::Native, _) => return None,
            (_, Kind::OpenUnnamed) => libc::EOPNOTSUPP,
            (Self::NoExclusiveRename | Self::NoLinksEither, Kind::RenameUnlessTaken) => {
                libc::EINVAL
            }
            (Self::NoUnnamedFiles | Self::NoLinksEither, Kind::Link) => libc::EPERM,
            _ => return None,
        };
        Some(Action::Fail(error))
    }
}

/// What a run left.
pub struct Aftermath {
    pub published: bool,
    pub temporary_files: usize,
}

impl Job {
    pub const ALL: [Self; 6] = [
        Self::Encrypt,
        Self::EncryptOver,
        Self::Decrypt,
        Self::DecryptOver,
        Self::Rekey,
        Self::EncryptWithSeed,
    ];

    fn old_output(self, fixture: &Fixture) -> Option<&[u8]> {
        match self {
            Self::EncryptOver | Self::DecryptOver => Some(OLD_CONTENTS),
            Self::Rekey => Some(&fixture.sealed),
            Self::Encrypt | Self::Decrypt | Self::EncryptWithSeed => None,
        }
    }

    fn decrypts(self) -> bool {
        matches!(self, Self::Decrypt | Self::DecryptOver)
    }

    /// Puts the files back as they were before any run.
    pub fn prepare(self, fixture: &Fixture) -> Command {
        fixture.remove_new_files();
        if fixture.read(SEED) != fixture.seed {
            fixture.write(SEED, &fixture.seed);
        }
        self.old_output(fixture).inspect(|old| fixture.write(OUT, old));
        fixture.sivcrypt(match self {
            Self::Encrypt => "encrypt -T3 -k key plain -o out",
            Self::EncryptOver => "encrypt -T3 -k key plain -o out --force",
            Self::Decrypt => "decrypt -T3 -k key sealed -o out",
            Self::DecryptOver => "decrypt -T3 -k key sealed -o out --force",
            Self::Rekey => "rekey -k key --new-key-file new.key out",
            Self::EncryptWithSeed => "encrypt -T3 -k key --seed-file device/seed plain -o out",
        })
    }

    fn is_complete(self, fixture: &Fixture, output: &[u8]) -> bool {
        match self {
            _ if self.decrypts() => output == fixture.plain,
            Self::Rekey => fixture.holds_plain(output, "new.key"),
            _ => fixture.holds_plain(output, "key"),
        }
    }

    /// Asserts what no fault may break. `case` names the run in messages.
    pub fn check(self, fixture: &Fixture, run: &Run, case: &str) -> Aftermath {
        let case = format!("{self:?}, {case}: {}: {}", run.status, run.stderr);
        let output = fs::read(fixture.path(OUT)).ok();
        let published = output.as_deref() != self.old_output(fixture);
        if published {
            let complete = output.is_some_and(|output| self.is_complete(fixture, &output));
            assert!(complete, "the output is neither old nor complete: {case}");
        }
        assert!(published || !run.status.success(), "success without output: {case}");
        let inputs_are_whole =
            fixture.read("plain") == fixture.plain && fixture.read("sealed") == fixture.sealed;
        assert!(inputs_are_whole, "an input changed: {case}");
        self.check_seed(fixture, run, &case);

        let mut temporary_files = 0;
        for name in fixture.new_files() {
            if name != OUT {
                assert!(
                    name.trim_start_matches("device/").starts_with(".sivcrypt-"),
                    "{name}: {case}"
                );
                temporary_files += 1;
            }
            if self.decrypts() && (published || name != OUT) || name.starts_with("device/") {
                let mode = fs::metadata(fixture.path(&name)).unwrap().permissions().mode();
                assert_eq!(mode & 0o777, 0o600, "{name} is not private: {case}");
            }
        }
        Aftermath { published, temporary_files }
    }

    fn check_seed(self, fixture: &Fixture, run: &Run, case: &str) {
        let now = fixture.read(SEED);
        assert!(Seed::parse(&now).is_ok(), "the seed is lost: {case}");
        let advanced = now != fixture.seed;

        let first_byte = run.calls.iter().position(|call| call.is(Kind::Write, STAGED));
        assert!(first_byte.is_some() || !run.status.success(), "no write was seen: {case}");
        if let (Self::EncryptWithSeed, Some(first_byte)) = (self, first_byte) {
            let staged = format!("device/{STAGED}");
            let steps = [
                (Kind::Write, &*staged),
                (Kind::Sync, &*staged),
                (Kind::Rename, SEED),
                (Kind::Sync, "device"),
            ];
            assert!(advanced && run.did_in_order(&steps, first_byte), "used too early: {case}");
        }
    }
}
