//! Linux, macOS and their relatives.

use std::fs::{self, DirBuilder, File, FileType, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, PermissionsExt};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::{Mode, StatVfsMountFlags};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit, umask};
use signal_hook::consts::*;

use super::{FileId, Standard, raw, terminal};

static UMASK: OnceLock<Mode> = OnceLock::new();
static IS_ENDING: AtomicBool = AtomicBool::new(false);

/// Runs first, while there is one thread.
pub fn prepare_process() {
    // A core dump would hold keys and plaintext. The limit does not bind dumps that go to a program.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), ..getrlimit(Resource::Core) });
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);

    umask(*UMASK.get_or_init(|| umask(Mode::RWXG | Mode::RWXO)));
    raw::set_signal_actions();
    if raw::was_closed(Standard::Input) {
        // A producer must find it closed too, and not take the runtime's /dev/null for its input.
        let _ = rustix::io::fcntl_setfd(io::stdin(), rustix::io::FdFlags::CLOEXEC);
    }
    if getrlimit(Resource::As).current.is_some() {
        raw::share_one_heap();
    }
}

/// Calls `clean_up` on a thread of its own when a signal is about to end the process. Its result
/// is held until the end.
pub fn on_fatal_signal<T: 'static>(clean_up: fn() -> T) -> io::Result<()> {
    let mut signals = signal_hook::iterator::Signals::new([SIGCONT])?;
    let handle = signals.handle();
    std::thread::Builder::new().stack_size(128 * 1024).spawn(move || {
        for signal in &mut signals {
            if signal == SIGCONT {
                terminal::hide_again();
            } else {
                let _held = (clean_up(), terminal::restore_echo());
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        }
    })?;
    // Only now: with no thread to act on them, caught signals would be lost.
    let fatal = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
    let timers = [SIGALRM, SIGVTALRM, SIGPROF, SIGXCPU];
    fatal.into_iter().chain(timers).filter(|&signal| !raw::is_ignored(signal)).try_for_each(
        |signal| {
            handle.add_signal(signal)?;
            raw::note_fatal_signal(signal, &IS_ENDING)
        },
    )
}

/// Never returns once a fatal signal has been caught, so that the work cannot outrun the thread
/// that ends the process. The caller must hold no lock that the clean-up takes.
pub fn yield_to_fatal_signal() {
    while IS_ENDING.load(Ordering::SeqCst) {
        std::thread::park();
    }
}

/// Stdin or stdout without the standard library's buffer, or `None` if it was closed.
pub fn standard(stream: Standard) -> io::Result<Option<File>> {
    let descriptor = match stream {
        _ if raw::was_closed(stream) => return Ok(None),
        Standard::Input => io::stdin().as_fd().try_clone_to_owned(),
        Standard::Output => io::stdout().as_fd().try_clone_to_owned(),
    };
    Ok(Some(descriptor?.into()))
}

fn id(metadata: Metadata) -> FileId {
    FileId(metadata.dev(), metadata.ino())
}

pub fn file_id(file: &File) -> io::Result<FileId> {
    file.metadata().map(id)
}

/// Follows links.
pub fn path_id(path: &Path) -> io::Result<FileId> {
    fs::metadata(path).map(id)
}

/// Only Windows has open files without metadata.
pub fn metadata(file: &File) -> io::Result<Option<Metadata>> {
    file.metadata().map(Some)
}

/// Here a device is known by its metadata, not its name.
pub fn is_device_name(_path: &Path) -> bool {
    false
}

pub fn link_count(file: &File) -> io::Result<u64> {
    Ok(file.metadata()?.nlink())
}

pub fn is_block_device(kind: FileType) -> bool {
    kind.is_block_device()
}

pub fn is_on_read_only_storage(file: &File) -> bool {
    rustix::fs::fstatvfs(file).is_ok_and(|system| system.f_flag.contains(StatVfsMountFlags::RDONLY))
}

/// Gives a file mode 0600, or what a new file normally gets. Some file systems have no modes.
pub fn set_privacy(file: &File, private: bool) {
    let everyone = Mode::from_raw_mode(0o666) - UMASK.get().copied().unwrap_or(Mode::empty());
    let _ = rustix::fs::fchmod(file, if private { Mode::RUSR | Mode::WUSR } else { everyone });
}

/// Copies the mode, and as much of owner and group as we may set.
pub fn copy_access(from: &Metadata, to: &File) -> io::Result<()> {
    let now = to.metadata()?;
    if (now.uid(), now.gid()) != (from.uid(), from.gid()) {
        let chown = |owner| std::os::unix::fs::fchown(to, owner, Some(from.gid()));
        let _ = chown(Some(from.uid())).or_else(|_| chown(None));
    }
    if now.mode() == from.mode() {
        Ok(())
    } else {
        to.set_permissions(Permissions::from_mode(from.mode()))
    }
}

pub fn create_folder(path: &Path, private: bool) -> io::Result<()> {
    DirBuilder::new().mode(if private { 0o700 } else { 0o777 }).create(path)
}

/// Whether the file system lacks an operation. On macOS, these are three different numbers.
pub fn is_unsupported(error: &io::Error) -> bool {
    error
        .raw_os_error()
        .is_some_and(|code| [libc::ENOSYS, libc::ENOTSUP, libc::EOPNOTSUPP].contains(&code))
}

/// Linux has errors of its own for a medium error, a failed integrity check and a bad checksum.
pub fn is_bad_medium(error: &io::Error) -> bool {
    match error.raw_os_error() {
        #[cfg(target_os = "linux")]
        Some(libc::ENODATA | libc::EILSEQ | libc::EBADMSG) => true,
        code => code == Some(libc::EIO),
    }
}

/// Makes a file's contents durable.
pub fn sync_file(file: &File) -> io::Result<()> {
    match file.sync_all() {
        // That was F_FULLFSYNC, which network shares and some drivers refuse.
        Err(error)
            if cfg!(target_vendor = "apple")
                && (is_unsupported(&error)
                    || matches!(error.raw_os_error(), Some(libc::EINVAL | libc::ENOTTY))) =>
        {
            Ok(rustix::io::retry_on_intr(|| rustix::fs::fsync(file))?)
        }
        result => result,
    }
}

/// For a file that is not going to be synced. NFS and FUSE may report a failed write only at a close.
pub fn check_delayed_writes(file: &File) -> io::Result<()> {
    match raw::close(file.try_clone()?) {
        Err(error) if error.kind() == ErrorKind::Interrupted => Ok(()),
        result => result,
    }
}

/// Makes a folder's entries durable. `inside` is any open file in it.
pub fn sync_folder(folder: &Path, inside: &File) -> io::Result<()> {
    let _ = inside;
    match File::open(folder).and_then(|folder| sync_file(&folder)) {
        // The file system has no such operation.
        Err(error) if error.kind() == ErrorKind::InvalidInput || is_unsupported(&error) => Ok(()),
        // A drop box can be written, but not opened.
        #[cfg(target_os = "linux")]
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            Ok(rustix::fs::syncfs(inside)?)
        }
        result => result,
    }
}

/// Syncs a folder that was just created, and its name.
pub fn sync_new_folder(folder: &Path) -> io::Result<()> {
    sync_folder(&folder.join(".."), &File::open(folder)?)
}

/// Waits a moment for a stream to be ready, and says whether it is.
pub fn wait_until_ready(file: &File, direction: Standard) -> bool {
    let event = match direction {
        Standard::Input => PollFlags::IN,
        Standard::Output => PollFlags::OUT,
    };
    let moment = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };
    !matches!(
        rustix::event::poll(&mut [PollFd::new(file, event)], Some(&moment)),
        Ok(0) | Err(rustix::io::Errno::INTR)
    )
}
