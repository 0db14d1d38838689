//! What differs between operating systems. Each module has the same functions on every system.

#[cfg(unix)]
pub mod attributes;
#[cfg_attr(windows, path = "windows_file.rs")]
pub mod file;
#[cfg_attr(windows, path = "windows_folder.rs")]
pub mod folder;
#[cfg_attr(not(target_os = "linux"), path = "not_linux.rs")]
pub mod linux;
#[cfg_attr(windows, path = "windows_lock.rs")]
pub mod lock;
#[cfg_attr(windows, path = "windows_node.rs")]
pub mod node;
#[cfg_attr(windows, path = "windows_raw.rs")]
#[allow(unsafe_code)]
mod raw;

#[cfg(windows)]
#[path = "windows_attributes.rs"]
pub mod attributes;
