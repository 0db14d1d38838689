//! `pack`, `list` and `unpack`.

mod damage;
mod forge;
mod hostile;
mod increments;
#[cfg(unix)]
mod metadata;
#[cfg(unix)]
mod selection;
mod tree;
#[cfg(windows)]
mod windows;
