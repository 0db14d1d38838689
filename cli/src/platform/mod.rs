//! What differs between operating systems. Every system offers the same functions.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod not_linux;
#[cfg(unix)]
#[allow(unsafe_code)]
mod raw;
#[cfg(unix)]
mod terminal;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(not(target_os = "linux"))]
pub use not_linux::*;
#[cfg(windows)]
pub use windows::*;
#[cfg(unix)]
pub use {terminal::*, unix::*};

/// What makes a file the same file under any name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileId(u64, u64);

#[derive(Clone, Copy)]
pub enum Standard {
    Input = 0,
    Output = 1,
}
