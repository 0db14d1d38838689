//! Whole trees in sivcrypt containers: pax archives with an index, and increments that a writer
//! can make with no key to read them. Any tar restores the plaintext.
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
//! 3. `tar`, `index`, `snapshot`: the bytes of the plaintext, of its index, and of a writer's state.
//! 4. `catalog`, `read`: a chain of archives as one tree; listing and verifying.
//! 5. `pack`, `unpack`: from a tree to an archive, and back.

#![forbid(unsafe_code)]

mod accounts;
mod catalog;
mod entry;
mod error;
mod fields;
mod index;
mod limits;
mod name;
mod pack;
mod pages;
mod pattern;
mod read;
mod snapshot;
mod tar;
mod unpack;

pub use entry::{Entry, Kind};
pub use error::{Error, Fault, Misreading, Notice, Problem};
pub use limits::Limit;
pub use pack::options::{Packed, Packer};
pub use read::{Listing, verify};
pub use snapshot::Snapshot;
pub use unpack::options::{Unpacked, Unpacker};
