//! The few calls that no crate wraps safely. This is all the `unsafe` in the crate.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, IntoRawFd, RawFd};
use std::path::Path;
use std::time::Duration;

fn checked(result: libc::c_int) -> io::Result<libc::c_int> {
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Dropping a file would hide the error.
pub fn close(file: File) -> io::Result<()> {
    // SAFETY: the descriptor is ours, and is not used again.
    checked(unsafe { libc::close(file.into_raw_fd()) }).map(drop)
}

/// A copy of a descriptor that the process was started with. Its own ones all close on exec.
pub fn duplicate_inherited(number: RawFd) -> io::Result<File> {
    // SAFETY: both calls take any number, and the second gives a descriptor that nothing owns.
    unsafe {
        if checked(libc::fcntl(number, libc::F_GETFD))? & libc::FD_CLOEXEC != 0 {
            return Err(io::Error::from_raw_os_error(libc::EBADF));
        }
        Ok(File::from_raw_fd(checked(libc::fcntl(number, libc::F_DUPFD_CLOEXEC, 3))?))
    }
}

/// A length of 0 means up to the end.
#[cfg(target_os = "linux")]
pub fn sync_file_range(file: &File, start: u64, len: u64, flags: libc::c_uint) -> io::Result<()> {
    // SAFETY: takes only numbers, and the descriptor is open.
    checked(unsafe { libc::sync_file_range(file.as_raw_fd(), start as _, len as _, flags) })
        .map(drop)
}

/// Waits until any has one of `events`, and says which do. rustix gets the time wrong on MIPS.
pub fn poll<const N: usize>(
    files: [BorrowedFd; N],
    events: libc::c_short,
    timeout: Option<Duration>,
) -> io::Result<[bool; N]> {
    let mut watched = files.map(|file| libc::pollfd { fd: file.as_raw_fd(), events, revents: 0 });
    let rounded_up = |it: Duration| it.as_nanos().div_ceil(1_000_000).min(i32::MAX as u128) as i32;
    // SAFETY: the pointer covers the count.
    checked(unsafe { libc::poll(watched.as_mut_ptr(), N as _, timeout.map_or(-1, rounded_up)) })?;
    Ok(watched.map(|file| file.revents != 0))
}

/// Of a name below `base`, or with none, of `base`. On 32-bit musl the standard library's times
/// end in 2038, and rustix's are wrong on MIPS.
#[cfg(all(target_env = "musl", target_pointer_width = "32"))]
pub fn set_times(base: BorrowedFd, name: Option<&Path>, modified: (i64, u32)) -> io::Result<()> {
    use std::ffi::{CString, c_char, c_int};
    unsafe extern "C" {
        fn __utimensat_time64(_: c_int, _: *const c_char, _: &[[i64; 2]; 2], _: c_int) -> c_int;
    }
    let name = name.map(|it| CString::new(it.as_os_str().as_encoded_bytes())).transpose()?;
    let (name, flags) =
        name.as_ref().map_or((std::ptr::null(), 0), |it| (it.as_ptr(), libc::AT_SYMLINK_NOFOLLOW));
    let times = [[0, libc::UTIME_NOW.into()], [modified.0, modified.1.into()]];
    // SAFETY: the name is null or ends in a zero, and musl's `timespec` pads its nanoseconds to 64 bits.
    checked(unsafe { __utimensat_time64(base.as_raw_fd(), name, &times, flags) }).map(drop)
}

#[cfg(not(all(target_env = "musl", target_pointer_width = "32")))]
pub fn set_times(base: BorrowedFd, name: Option<&Path>, modified: (i64, u32)) -> io::Result<()> {
    use rustix::fs::{self, AtFlags, Timespec, Timestamps};
    let times = Timestamps {
        last_access: Timespec { tv_sec: 0, tv_nsec: fs::UTIME_NOW },
        last_modification: Timespec { tv_sec: modified.0, tv_nsec: modified.1 as _ },
    };
    Ok(match name {
        None => fs::futimens(base, &times),
        Some(name) => fs::utimensat(base, name, &times, AtFlags::SYMLINK_NOFOLLOW),
    }?)
}

/// rustix's panics without /proc, before Linux 6.4.
#[cfg(target_os = "linux")]
pub fn page_size() -> usize {
    // SAFETY: it takes any number.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// For each page from `offset` on, whether it is in the page cache. It gives none if that is not known.
#[cfg(target_os = "linux")]
pub fn cached_pages(file: &File, offset: u64, count: usize) -> impl Iterator<Item = bool> + use<> {
    use rustix::mm::{MapFlags, ProtFlags, mmap, munmap};
    let (mut pages, len) = (vec![0; count], count * page_size());
    // SAFETY: nothing can touch the mapping, it is ours to remove, and `pages` has a byte for each page.
    let is_known = unsafe {
        mmap(std::ptr::null_mut(), len, ProtFlags::empty(), MapFlags::PRIVATE, file, offset)
            .is_ok_and(|start| {
                let status = libc::mincore(start, len, pages.as_mut_ptr());
                munmap(start, len).is_ok() && status == 0
            })
    };
    pages.into_iter().take_while(move |_| is_known).map(|page| page & 1 == 1)
}
