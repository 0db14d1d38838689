//! What the sivcrypt command does, for other programs: options in, a report out. It reads
//! credentials and the `SIVCRYPT_*` variables, and keeps to one order: check what can be checked,
//! prompt, advance the seed, write.
//!
//! ```
//! use sivcrypt_ops::{Content, Given, KeyKind, KeyOptions, Keys, LockOptions, Locks};
//! use sivcrypt_ops::{OutputOptions, Part, Session, Source, Target};
//!
//! # let folder = tempfile::tempdir()?;
//! # let [key, sealed, back] = ["key", "notes.siv", "notes"].map(|name| folder.path().join(name));
//! let session = Session::new((), 0)?;
//! session.keygen(KeyKind::Key, false, None, Target::path(&key))?;
//!
//! let mut options = LockOptions::default();
//! options.credentials.keys.push(Given::File(key.clone()));
//! let locks = Locks::read(options, &session)?;
//! let outputs = locks.session().outputs(OutputOptions::default(), locks.content(), []);
//! locks.encrypt(Source::path("Cargo.toml"), Target::path(&sealed), &outputs, 0)?.commit()?;
//!
//! let mut options = KeyOptions::default();
//! options.credentials.keys.push(Given::File(key));
//! let keys = Keys::read(options, &session)?;
//! let outputs = keys.session().outputs(OutputOptions::default(), Content::Plaintext, []);
//! keys.decrypt(Source::path(&sealed), Target::path(&back), &outputs, Part::default(), 0)?.commit()?;
//! assert_eq!(std::fs::read(back)?, std::fs::read("Cargo.toml")?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Nothing here prints: a front end brings a [`Ui`], and its own words for each [`Remedy`].
//!
//! # Layers
//!
//! 1. `escape`, `remedy`, `failure`, `verdict`: what goes wrong, its status, and what would help
//! 2. `clock`, `environment`, `ui`, `session`: what all verbs share
//! 3. `source`, `target`, `shelf`, `consumer`: what a verb reads and writes
//! 4. `credentials`: from variables, files, prompts and plugins to keys and locks
//! 5. `nights`: from files to series, and to the nights that are meant
//! 6. `verbs`: a file for each

#![forbid(unsafe_code)]

mod clock;
mod consumer;
mod credentials;
mod environment;
mod escape;
mod failure;
mod nights;
mod remedy;
mod session;
mod shelf;
mod source;
mod target;
mod ui;
mod verbs;
mod verdict;

pub use clock::utc;
pub use credentials::given::{Credentials, Given, Label};
pub use credentials::keys::{KeyOptions, Keys};
pub use credentials::locks::{LockOptions, Locks};
pub use environment::default_seed_file;
pub use escape::{escape, escape_bytes, redact};
pub use failure::{About, Failure, Status, cannot};
pub use nights::choice::{At, describe_night};
pub use nights::retention::Retention;
pub use remedy::Remedy;
pub use session::Session;
pub use shelf::{Shelf, short};
pub use source::{Shelved, Source};
pub use target::{Content, OutputOptions, Outputs, Sink, Target, Transfer};
pub use ui::Ui;
pub use verbs::decrypt::{Part, Verification};
pub use verbs::history::{History, NightReport, gaps_between};
pub use verbs::keygen::KeyKind;
pub use verbs::pack::{Delivery, PackOptions};
pub use verbs::prune::{Kept, PruneOptions, Pruned, Pruning};
pub use verbs::rekey::{KeyChange, Rekeying};
pub use verbs::repair::{RepairOptions, Repaired};
pub use verbs::unpack::UnpackOptions;
pub use verdict::describe_gap;
