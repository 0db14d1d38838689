//! The sivcrypt container: file encryption that is parallel and seekable, and that stays safe when
//! the random generator repeats. Neither the construction nor the code has had an outside audit.
//!
//! An [`Encryptor`] holds the locks of new files, and a [`Decryptor`] the credentials to open them.
//! Each serves any number of files, from any number of threads.
//!
//! ```
//! use sivcrypt_format::{Decryptor, Encryptor, Input, Key};
//!
//! let key = Key::generate()?;
//! let mut container = Vec::new();
//! let encryptor = Encryptor::builder().key(key.clone()).build()?;
//! encryptor.encrypt(Input::stream(&b"a backup"[..]), &mut container)?;
//!
//! let mut plaintext = Vec::new();
//! Decryptor::new().key(key).decrypt(Input::positioned(&container[..]), &mut plaintext)?;
//! assert_eq!(plaintext, b"a backup");
//! # Ok::<(), sivcrypt_format::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | work on all cores | [`Encryptor::encrypt`], [`Decryptor::decrypt`] |
//! | plug into `Write`, `Read` or `Seek` | [`Encryptor::writer`], [`Decryptor::reader`] |
//! | compress, or hide the length | [`EncryptorBuilder::compress`], [`EncryptorBuilder::pad`] |
//! | keep a log that survives power cuts | [`Encryptor::log_writer`], [`Decryptor::log_reader`] |
//! | look at a header without a key | [`Container`] |
//! | read a range, or verify | [`Decryptor::unlock`], then [`Unlocked`] |
//! | save what damage has left | [`Input::salvage`], then [`Unlocked::copy_to`] |
//! | change keys | [`Rekeyer`] |
//! | check or mend a file without a key | [`EncryptorBuilder::parity`], then [`Repairer`] |
//!
//! Plaintext is released one verified segment at a time. Only a successful return, or the end of
//! file of a [`Reader`], says that it is whole.
//!
//! # Layers
//!
//! Inside the crate, a module imports only those before it.
//!
//! 1. `base`: errors, limits, secrets, buffers, the clock, entropy, memory and threads
//! 2. `io`: inputs, and whole reads and writes
//! 3. `encoding`: Bech32, text, armor and repair blocks, as adapters that know no header
//! 4. `wire`: the bytes of parameters, slots and headers, and every offset
//! 5. `credential`: the two traits, and a file for each kind
//! 6. `keys`: derivation, the header's MAC, and the order of unwrapping
//! 7. `stream`: one segment, logs, and what may be released
//! 8. `parallel`: batches, workers and ordering, and the readers and writers that use them
//! 9. `frames`: compression and padding, and the map from plaintext offsets to frames
//! 10. `api`: detection, and the public types

mod api;
mod base;
mod credential;
mod encoding;
mod frames;
mod io;
mod keys;
mod parallel;
mod stream;
mod wire;

pub use api::builder::EncryptorBuilder;
pub use api::container::Container;
pub use api::decryptor::Decryptor;
pub use api::encryptor::Encryptor;
pub use api::log_writer::{LogEnd, LogWriter};
pub use api::protected::is_protected_credential;
pub use api::reader::{Offset, Reader};
pub use api::rekey::{OldSlots, Rekeyed, Rekeyer};
pub use api::repairer::Repairer;
pub use api::unlocked::Unlocked;
pub use api::writer::Writer;
pub use base::clock::now;
pub use base::credential_error::{CredentialError, CredentialKind};
pub use base::entropy::{NewSecret, entropy_is_ready};
pub use base::error::LogFault;
pub use base::error::{ArmorFault, Error, ErrorKind, Foreign, FrameFault};
pub use base::gap::Gap;
pub use base::kdf_cost::KdfCost;
pub use base::limits::{MAX_CONTEXT, MAX_CREDENTIAL_FILE, MAX_INDEX, MAX_LEVEL, MAX_PARITY};
pub use base::memory::memory_short_of;
pub use base::repair_report::RepairReport;
pub use credential::identity::{Identity, Recipient};
pub use credential::key::Key;
pub use credential::lines::CredentialLine;
pub use credential::passphrase::Passphrase;
pub use credential::plugin::{Plugin, PluginRunner};
pub use credential::plugin_protocol::PluginSession;
pub use credential::seed::Seed;
pub use credential::signer::{Signer, SigningKey};
pub use encoding::text::for_each_line;
pub use frames::bytes::Bytes;
pub use frames::index::ArchiveIndex;
pub use io::input::Input;
pub use io::read_at::{ReadAt, is_bad_sector};
pub use sivcrypt_core::Backend;
pub use stream::findings::Findings;
pub use wire::header::Header;
pub use wire::layout::SEGMENT_SIZE;
pub use wire::position::Place;
pub use wire::slot::SlotKind;
pub use wire::suite::Suite;

/// Gives types a `Debug` that shows none of their fields.
macro_rules! opaque_debug {
    ($($name:ident $(<$parameter:tt>)?),*) => {$(
        impl$(<$parameter>)? std::fmt::Debug for $name$(<$parameter>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}

opaque_debug!(NewSecret, Plugin, PluginRunner, CredentialLine, Rekeyer, Rekeyed<'a>);
opaque_debug!(Key, Seed, Identity, Passphrase, Encryptor, EncryptorBuilder, Decryptor);
opaque_debug!(Input<'a>, Container<'a>, Unlocked<'a>, Reader<'a>, Writer<W>);
opaque_debug!(Bytes, ArchiveIndex, Repairer<'a>, SigningKey, LogWriter<W>);
