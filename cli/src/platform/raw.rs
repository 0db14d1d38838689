//! The few calls that no crate wraps safely. This is all the `unsafe` in the command.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicBool, Ordering};

use libc::c_int;
use rustix::process::Pid;

use sivcrypt_ops::Status;

static CLOSED: [AtomicBool; 2] = [const { AtomicBool::new(false) }; 2];

/// Runs before Rust's runtime, which opens /dev/null in the place of a closed stdin or stdout.
#[used]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
static BEFORE_RUNTIME: extern "C" fn() = note_closed_descriptors;

extern "C" fn note_closed_descriptors() {
    for (descriptor, closed) in (0..).zip(&CLOSED) {
        // SAFETY: F_GETFD only looks, and takes any number.
        closed.store(unsafe { libc::fcntl(descriptor, libc::F_GETFD) } == -1, Ordering::Relaxed);
    }
}

pub fn was_closed(descriptor: c_int) -> bool {
    CLOSED[descriptor as usize].load(Ordering::Relaxed)
}

pub fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Acts from within the signal's handler. A job outside the foreground must from then on
/// not be stopped for touching the terminal, or it would never end.
pub fn begin_shutdown_on(signal: c_int) -> std::io::Result<()> {
    // SAFETY: `begin` and `signal` are safe in a signal handler.
    unsafe {
        signal_hook::low_level::register(signal, || {
            sivcrypt_fs::shutdown::begin();
            libc::signal(libc::SIGTTIN, libc::SIG_IGN);
            libc::signal(libc::SIGTTOU, libc::SIG_IGN);
        })
    }
    .map(drop)
}

/// Unlike ignoring a signal, this is not inherited by a producer.
extern "C" fn do_nothing(_: c_int) {}

/// Rust aborts when a small allocation fails. That one cause gets a message and an exit code.
extern "C" fn explain_abort(_: c_int) {
    const MESSAGE: &[u8] = b"error: out of memory\n";
    if std::io::Error::last_os_error().raw_os_error() == Some(libc::ENOMEM) {
        // The thread that failed is here, between two calls of the allocator.
        sivcrypt_fs::shutdown::remove_in_emergency();
        // SAFETY: both calls are safe in a signal handler, and the pointer covers the length.
        unsafe {
            libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
            libc::_exit(Status::Limit as c_int);
        }
    }
}

/// A file size limit becomes a write error, and a producer's status can always be had.
pub fn set_signal_actions() {
    // SAFETY: the handlers do nothing that is unsafe in a signal handler.
    unsafe {
        libc::signal(libc::SIGXFSZ, do_nothing as *const () as libc::sighandler_t);
        libc::signal(libc::SIGABRT, explain_abort as *const () as libc::sighandler_t);
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
    }
}

/// glibc reserves 64 MiB of address space for each thread's heap, unless told not to.
pub fn share_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: sets a tuning value, before any other thread exists.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

fn byte_lock(file: &File, command: c_int, offset: Pid) -> Option<libc::flock> {
    // SAFETY: zeros are a valid `flock`, and both commands take a pointer to one.
    unsafe {
        let mut lock: libc::flock = std::mem::zeroed();
        (lock.l_type, lock.l_whence) = (libc::F_WRLCK as _, libc::SEEK_SET as _);
        (lock.l_start, lock.l_len) = (offset.as_raw_pid() as _, 1);
        (libc::fcntl(file.as_raw_fd(), command, &raw mut lock) == 0).then_some(lock)
    }
}

/// Does not wait. The lock lasts until this process closes the file.
pub fn lock_byte(file: &File, offset: Pid) -> bool {
    byte_lock(file, libc::F_SETLK, offset).is_some()
}

pub fn holder_of_byte(file: &File, offset: Pid) -> Option<Pid> {
    Pid::from_raw(byte_lock(file, libc::F_GETLK, offset)?.l_pid.max(0))
}
