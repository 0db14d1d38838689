//! What differs between systems: reading and restoring metadata, holes, and syncing.

#[cfg(unix)]
mod accounts;
#[cfg(unix)]
mod unix;
#[cfg(not(unix))]
mod windows;

pub(crate) mod facts;

#[cfg(unix)]
pub(crate) use unix::*;
#[cfg(not(unix))]
pub(crate) use windows::*;
