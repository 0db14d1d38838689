//! Giving system calls a name and a file.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use libc::*;

/// Stands for an unnamed file or a temporary name.
pub const STAGED: &str = "<staged>";

/// Calls that do the same job are one kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Open,
    OpenUnnamed,
    Close,
    Duplicate,
    Stat,
    Seek,
    Lock,
    Read,
    Write,
    Copy,
    WriteBack,
    Sync,
    SyncFileSystem,
    SetAttribute,
    Link,
    Rename,
    RenameUnlessTaken,
    Unlink,
    Poll,
    Random,
    NewThread,
    Control,
    Exit,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub kind: Kind,
    /// Relative to the sandbox if it is inside. For a link, rename or copy, the destination.
    pub file: String,
    pub number: c_long,
    pub arguments: [u64; 6],
    /// A negated error number on failure, and `None` if the call never returned.
    pub result: Option<i64>,
}

impl Call {
    pub fn is(&self, kind: Kind, file: &str) -> bool {
        self.kind == kind && self.file == file
    }

    pub fn succeeded(&self) -> bool {
        self.result.is_some_and(|result| result >= 0)
    }

    pub fn gives_a_name(&self) -> bool {
        matches!(self.kind, Kind::Link | Kind::Rename | Kind::RenameUnlessTaken)
    }

    /// Where a positioned read starts.
    pub fn offset(&self) -> Option<u64> {
        [SYS_pread64, SYS_preadv].contains(&self.number).then_some(self.arguments[3])
    }
}

/// A traced process. It turns core dumps off, which closes /proc to an ordinary user, so its memory
/// is opened beforehand and its descriptors are followed by hand.
pub struct Process {
    memory: File,
    folder: PathBuf,
    descriptors: HashMap<i32, String>,
}

impl Process {
    pub fn new(id: pid_t, folder: &Path) -> Self {
        Self {
            memory: File::options().read(true).write(true).open(format!("/proc/{id}/mem")).unwrap(),
            folder: folder.canonicalize().unwrap(),
            descriptors: (0..).zip(["<stdin>", "<stdout>", "<stderr>"].map(String::from)).collect(),
        }
    }

    pub fn word(&self, address: u64) -> u64 {
        let mut bytes = [0; 8];
        let _ = self.memory.read_at(&mut bytes, address);
        u64::from_ne_bytes(bytes)
    }

    /// The vDSO would answer `getrandom` unseen. `stack` is the stack pointer at the first instruction.
    pub fn hide_vdso(&self, stack: u64) {
        let environment = stack + 8 * (self.word(stack) + 2);
        let auxiliary = (environment..).step_by(8).find(|&at| self.word(at) == 0).unwrap() + 8;
        for at in (auxiliary..).step_by(16).take_while(|&at| self.word(at) != AT_NULL) {
            if self.word(at) == AT_SYSINFO_EHDR {
                self.memory.write_all_at(&AT_IGNORE.to_ne_bytes(), at).unwrap();
            }
        }
    }

    pub fn overwrite(&self, address: u64, bytes: &[u8]) {
        self.memory.write_all_at(bytes, address).unwrap();
    }

    fn text(&self, address: u64) -> String {
        let mut bytes = [0; 1024];
        let _ = self.memory.read_at(&mut bytes, address);
        String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap()).into_owned()
    }

    fn shorten(&self, path: &Path) -> String {
        let mut path = self.folder.join(path);
        if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".sivcrypt-")) {
            path.set_file_name(STAGED);
        }
        match path.strip_prefix(&self.folder).unwrap_or(&path).to_str().unwrap() {
            "" => ".".into(),
            path => path.into(),
        }
    }

    /// `None` for calls that no test cares about.
    #[allow(non_upper_case_globals)]
    pub fn decode(&self, number: c_long, arguments: [u64; 6]) -> Option<Call> {
        let path = |index: usize| self.shorten(self.text(arguments[index]).as_ref());
        let open = |index: usize| {
            self.descriptors.get(&(arguments[index] as i32)).cloned().unwrap_or_default()
        };
        // The argument before is a folder's handle, or the current folder, which has no entry.
        let path_at = |index: usize| {
            self.shorten(&Path::new(&open(index - 1)).join(self.text(arguments[index])))
        };
        let opening = |path: String, flags: u64| match flags as i32 & O_TMPFILE {
            O_TMPFILE => (Kind::OpenUnnamed, self.shorten(&Path::new(&path).join(STAGED))),
            _ => (Kind::Open, path),
        };
        let (kind, file) = match number {
            SYS_open => opening(path(0), arguments[1]),
            SYS_openat => opening(path_at(1), arguments[2]),
            SYS_close => (Kind::Close, open(0)),
            SYS_fcntl if arguments[1] as i32 == F_DUPFD_CLOEXEC => (Kind::Duplicate, open(0)),
            SYS_statx | SYS_newfstatat if !self.text(arguments[1]).is_empty() => {
                (Kind::Stat, path_at(1))
            }
            SYS_statx | SYS_newfstatat | SYS_fstat | SYS_fstatfs => (Kind::Stat, open(0)),
            SYS_lseek => (Kind::Seek, open(0)),
            SYS_flock => (Kind::Lock, open(0)),
            SYS_read | SYS_readv | SYS_pread64 | SYS_preadv => (Kind::Read, open(0)),
            SYS_write | SYS_writev => (Kind::Write, open(0)),
            SYS_copy_file_range => (Kind::Copy, open(2)),
            SYS_sync_file_range => (Kind::WriteBack, open(0)),
            SYS_fsync | SYS_fdatasync => (Kind::Sync, open(0)),
            SYS_syncfs => (Kind::SyncFileSystem, open(0)),
            SYS_fchmod | SYS_fchown | SYS_fsetxattr | SYS_utimensat => {
                (Kind::SetAttribute, open(0))
            }
            SYS_linkat => (Kind::Link, path_at(3)),
            SYS_rename => (Kind::Rename, path(1)),
            SYS_renameat => (Kind::Rename, path_at(3)),
            SYS_renameat2 => (Kind::RenameUnlessTaken, path_at(3)),
            SYS_unlink => (Kind::Unlink, path(0)),
            SYS_unlinkat => (Kind::Unlink, path_at(1)),
            // Before `main`, Rust polls the three standard streams.
            SYS_poll if arguments[1] < 3 => {
                let first = self.word(arguments[0]) as i32;
                (Kind::Poll, self.descriptors.get(&first).cloned().unwrap_or_default())
            }
            SYS_getrandom => (Kind::Random, String::new()),
            SYS_clone | SYS_clone3 => (Kind::NewThread, String::new()),
            SYS_prctl => (Kind::Control, String::new()),
            SYS_exit_group => (Kind::Exit, String::new()),
            _ => return None,
        };
        Some(Call { kind, file, number, arguments, result: None })
    }

    pub fn note_return(&mut self, call: &Call) {
        if let (Kind::Open | Kind::OpenUnnamed | Kind::Duplicate, Some(descriptor @ 0..)) =
            (call.kind, call.result)
        {
            self.descriptors.insert(descriptor as i32, call.file.clone());
        }
    }

    /// At the call's start, since another thread may get the number before it returns.
    pub fn note_close(&mut self, call: &Call) {
        self.descriptors.remove(&(call.arguments[0] as i32));
    }
}
