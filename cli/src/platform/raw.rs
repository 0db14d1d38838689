//! The few calls that no crate wraps safely. This is all the `unsafe` in the command.

use std::sync::atomic::{AtomicBool, Ordering};

use libc::c_int;

use super::Standard;
use crate::failure::Status;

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

pub fn was_closed(stream: Standard) -> bool {
    CLOSED[stream as usize].load(Ordering::Relaxed)
}

pub fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Sets `caught` from within the signal's handler. A job outside the foreground must from then on
/// not be stopped for touching the terminal, or it would never end.
pub fn note_fatal_signal(signal: c_int, caught: &'static AtomicBool) -> std::io::Result<()> {
    // SAFETY: an atomic store and `signal` are safe in a signal handler.
    unsafe {
        signal_hook::low_level::register(signal, || {
            caught.store(true, Ordering::SeqCst);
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

/// Dropping a file would hide the error.
pub fn close(file: std::fs::File) -> std::io::Result<()> {
    use std::os::fd::IntoRawFd;
    // SAFETY: the descriptor is ours, and is not used again.
    let result = unsafe { libc::close(file.into_raw_fd()) };
    if result == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
}

#[cfg(target_os = "linux")]
pub fn sync_file_range(
    file: &std::fs::File,
    range: std::ops::Range<u64>,
    flags: libc::c_uint,
) -> std::io::Result<()> {
    use std::os::fd::AsRawFd;
    // SAFETY: takes only numbers, and the descriptor is open.
    let result = unsafe {
        libc::sync_file_range(
            file.as_raw_fd(),
            range.start as _,
            (range.end - range.start) as _,
            flags,
        )
    };
    if result == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
}
