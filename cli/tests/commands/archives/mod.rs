//! `pack`, `list` and `unpack`.

#[cfg(unix)]
mod access;
mod damage;
#[cfg(unix)]
mod empty;
mod forge;
#[cfg(unix)]
mod habits;
mod hostile;
mod increments;
#[cfg(unix)]
mod limits;
#[cfg(unix)]
mod metadata;
mod nights;
#[cfg(unix)]
mod patterns;
#[cfg(unix)]
mod reading;
#[cfg(unix)]
mod selection;
mod tree;
#[cfg(windows)]
mod windows;
