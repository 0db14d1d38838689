//! The process on Linux, macOS and their relatives.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd};

use rustix::event::{PollFd, PollFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::raw;

/// Runs first, while there is one thread.
pub fn prepare() {
    // A core dump would hold keys and plaintext. The limit does not bind dumps that go to a program.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), ..getrlimit(Resource::Core) });
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);

    // The runtime's /dev/null must not pass for an inherited stream, with a producer or with us.
    for stream in [io::stdin().as_fd(), io::stdout().as_fd()] {
        if raw::was_closed(stream.as_raw_fd()) {
            let _ = fcntl_setfd(stream, FdFlags::CLOEXEC);
        }
    }
    if getrlimit(Resource::As).current.is_some() {
        raw::share_one_heap();
    }
}

fn unless_closed(stream: impl AsFd + AsRawFd) -> io::Result<Option<File>> {
    let is_open = !raw::was_closed(stream.as_raw_fd());
    is_open.then(|| stream.as_fd().try_clone_to_owned().map(File::from)).transpose()
}

pub fn stdin() -> io::Result<Option<File>> {
    unless_closed(io::stdin())
}

pub fn stdout() -> io::Result<Option<File>> {
    unless_closed(io::stdout())
}

/// For a stderr that does not block, and is full.
pub fn wait_for_stderr() {
    let _ = rustix::event::poll(&mut [PollFd::new(&io::stderr(), PollFlags::OUT)], None);
}

/// Raises the limit on open files to `wanted` where it may, and returns how many of those we have.
/// It is best called before threads start.
pub fn allow_descriptors(wanted: u64) -> u64 {
    let limit = getrlimit(Resource::Nofile);
    let within = |limit: Option<u64>| limit.map_or(wanted, |limit| limit.min(wanted));
    let (present, most) = (within(limit.current), within(limit.maximum));
    let raise = || setrlimit(Resource::Nofile, Rlimit { current: Some(most), ..limit });
    let allowed = if present < most && raise().is_ok() { most } else { present };
    // Once there are threads, Linux pauses for milliseconds each time it enlarges the table.
    let _ = rustix::io::fcntl_dupfd_cloexec(io::stderr(), allowed.saturating_sub(1) as i32);
    allowed
}
