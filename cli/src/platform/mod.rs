//! What differs between operating systems. Each module has the same functions on every system.

#[cfg_attr(windows, path = "windows_arrivals.rs")]
pub mod arrivals;
#[cfg_attr(windows, path = "windows_process.rs")]
pub mod process;
#[cfg(unix)]
#[allow(unsafe_code)]
mod raw;
#[cfg_attr(windows, path = "windows_signals.rs")]
pub mod signals;
#[cfg_attr(windows, path = "windows_terminal.rs")]
pub mod terminal;
