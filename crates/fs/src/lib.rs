//! The sivcrypt command's way with files, for other programs. After any failure, signal or power
//! cut a name holds its old file or the whole new one, and a success is on stable storage.
//!
//! ```
//! use std::io::Write;
//! use sivcrypt_fs::{Access, Error, Location, OutputPolicy};
//!
//! # let folder = tempfile::tempdir()?;
//! let (policy, place) = (OutputPolicy::new(Access::Private), Location::below(folder.path(), "a/b"));
//! let mut output = policy.create(&place, None)?.expect("this policy skips nothing");
//! output.write_all(b"whole or absent")?;
//! assert!(!place.path().exists());
//! output.commit()?;
//! assert_eq!(std::fs::read(place.path())?, b"whole or absent");
//! assert!(matches!(policy.create(&place, None), Err(Error::Exists)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | write files | [`OutputPolicy`], then [`Output`] |
//! | change a file in place | [`LockedFile`], then [`Replacement`] |
//! | append to a log | [`LogFile`] |
//! | read a file, and notice if it changes | [`InputFile`] |
//! | read a tree | [`Walk`], [`Folder`] and [`Node`] |
//! | build a tree | [`Descent`], [`Folder`], [`Node`] and [`TreeSync`] |
//! | use a device's seed, or its counter | [`take_seed`], [`advance_counter`] |
//! | clean up when a signal ends the process | [`shutdown`] |
//!
//! Nothing here prints, or installs a signal handler. An error does not name the file that the
//! caller named.
//!
//! # Layers
//!
//! 1. `error`, `info`: what can go wrong, and what is known of a file
//! 2. `sys`: system calls, and folder handles
//! 3. `location`, `descent`, `protected`, `trace`: names that follow no planted link; files to keep off, and to know again
//! 4. `shutdown`, `pipe`, `program`, `sync`, `cache`: temporary names; waiting; other programs; syncing many files; the page cache
//! 5. `staged`, `writer`, `input`, `walk`: a file before it has its name; writing; reading; listing
//! 6. `output`, `locked`, `log`: new files, files changed in place, and files that grow
//! 7. `seed`, `counter`: what a device keeps from run to run

mod cache;
mod counter;
mod descent;
mod error;
mod info;
mod input;
mod location;
mod locked;
mod log;
mod output;
mod pipe;
mod program;
mod protected;
mod seed;
pub mod shutdown;
mod staged;
mod sync;
mod sys;
mod trace;
mod walk;
mod writer;

pub use cache::Visit;
pub use counter::{advance_counter, counter_path};
pub use descent::Descent;
pub use error::{Error, NotKept, Role, is_shortage};
pub use info::{Access, FileId, FileInfo, FileKind};
pub use input::{InputFile, Reading, may_be_a_container};
pub use location::Location;
pub use locked::{LockedFile, Replacement, lock_folder};
pub use log::LogFile;
pub use output::commit::Saved;
pub use output::file::Output;
pub use output::policy::OutputPolicy;
pub use output::rules::IfExists;
pub use pipe::{PipeReader, read_credential};
pub use program::Program;
pub use protected::Protected;
pub use seed::{SeedState, take_seed};
pub use shutdown::is_temporary_name;
pub use sync::{TreeSync, sync_existing, write_back};
pub use sys::file::capacity;
#[cfg(unix)]
pub use sys::file::readable;
pub use sys::folder::Folder;
pub use sys::linux::read_cached;
pub use sys::node::{Node, next_data};
pub use trace::{FileTrace, Timekeeping};
pub use walk::{Walk, WalkEntry};
pub use writer::{FileWriter, close};
