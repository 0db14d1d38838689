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
//! | look at a header without a key | [`Container`] |
//! | read a range, salvage, or change keys | [`Decryptor::unlock`], then [`Unlocked`] |
//!
//! Plaintext is released one verified segment at a time. Only a successful return, or the end of
//! file of a [`Reader`], says that it is whole.

mod armor;
mod buffer;
mod container;
mod credential;
mod decryptor;
mod encryptor;
mod entropy;
mod error;
mod header;
mod input;
mod payload;
mod pipeline;
mod reader;
mod secret;
mod slot;
mod sniff;
mod suite;
mod text;
mod unlocked;
mod writer;

pub use container::Container;
pub use credential::{
    CredentialError, CredentialKind, Identity, Key, MAX_CREDENTIAL_FILE, Passphrase, Recipient,
    Seed,
};
pub use decryptor::Decryptor;
pub use encryptor::{Encryptor, EncryptorBuilder};
pub use entropy::entropy_is_ready;
pub use error::{ArmorFault, Error, Foreign};
pub use header::{Header, MAX_CONTEXT};
pub use input::{Input, ReadAt};
pub use payload::SEGMENT_SIZE;
pub use reader::Reader;
pub use sivcrypt_core::Backend;
pub use slot::{KdfCost, SlotKind};
pub use suite::Suite;
pub use unlocked::{Findings, Offset, OldSlots, Unlocked};
pub use writer::Writer;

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

opaque_debug!(Key, Seed, Identity, Passphrase, Encryptor, EncryptorBuilder, Decryptor);
opaque_debug!(Input<'a>, Container<'a>, Unlocked<'a>, Reader<R>, Writer<W>);
