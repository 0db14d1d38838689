//! Whole trees in sivcrypt containers: pax archives with an index, and increments that a writer
//! can make with no key to read them. Any tar restores the plaintext of a full one.
//!
//! ```
//! use sivcrypt_archive::{Listing, Packer, Unpacker};
//! use sivcrypt_format::{Container, Decryptor, Encryptor, Input, Key};
//!
//! let (key, mut file) = (Key::generate()?, Vec::new());
//! let encryptor = Encryptor::builder().key(key.clone()).compress(3).build()?;
//! Packer::new(["src"])?.pack(encryptor.writer(&mut file)?, |notice| eprintln!("{notice:?}"))?;
//!
//! let decryptor = Decryptor::new().key(key);
//! let unlock = || decryptor.unlock(Container::open(Input::positioned(&file[..]))?);
//! assert!(Listing::read([unlock()?])?.entries().any(|entry| entry.name == b"src/lib.rs"));
//!
//! let folder = tempfile::tempdir()?;
//! Unpacker::new().only("src/lib.rs").unpack([unlock()?], &folder, drop)?;
//! assert_eq!(std::fs::read(folder.path().join("src/lib.rs"))?, std::fs::read("src/lib.rs")?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Nothing here prints. Collections are ordered ones, since a `HashMap` panics if the random
//! generator fails.
//!
//! # Layers
//!
//! 1. `limits`, `error`, `fields`: what is refused, why, and how numbers are stored.
//! 2. `name`, `pattern`, `entry`, `pages`, `accounts`: names, and what is known of each.
//! 3. `tar`, `index`: the bytes of the plaintext, and of its index.
//! 4. `history`, `rows`, `snapshot`: series and their nights; a writer's state.
//! 5. `catalog`, `chain`, `patch`: a chain of archives as one tree; opening them; files as changes.
//! 6. `read`, `merge`, `pack`, `unpack`: listing and verifying; pruning; from a tree to an archive, and back.

#![forbid(unsafe_code)]

mod accounts;
mod catalog;
mod chain;
mod entry;
mod error;
mod fields;
mod history;
mod index;
mod limits;
mod merge;
mod name;
mod pack;
mod pages;
mod patch;
mod pattern;
mod read;
mod rows;
mod snapshot;
mod tar;
mod unpack;

pub use chain::Archive;
pub use entry::{Entry, Kind};
pub use error::{Error, Fault, Mark, Misreading, Notice, Problem};
pub use history::{Condition, Night, Series};
pub use limits::Limit;
pub use merge::merge;
pub use pack::options::{Continuation, Packed, Packer};
pub use read::{Change, Listing, has_patches, verify};
pub use snapshot::{Base, Snapshot};
pub use unpack::options::{Unpacked, Unpacker};
