//! The limits that messages name.

/// The longest context, in bytes.
pub const MAX_CONTEXT: usize = 512;

/// The largest key, seed, identity or recipients file, in bytes.
pub const MAX_CREDENTIAL_FILE: usize = 1 << 20;

/// The most repair data, in percent.
pub const MAX_PARITY: u8 = 100;

/// In bytes, after normalisation.
pub(crate) const MAX_PASSPHRASE: usize = 4096;

pub(crate) const MAX_SLOTS: usize = u8::MAX as usize;

/// The most text before an armored block, after it, or without any base64 inside it.
pub(crate) const MAX_ARMOR_TEXT: usize = 1 << 20;

/// The longest stream that deterministic mode takes, in bytes.
pub(crate) const MAX_HELD_STREAM: usize = 64 << 20;

/// The highest level of compression.
pub const MAX_LEVEL: u8 = 22;

/// What a header and each repair block start with.
pub(crate) const MAGIC: [u8; 8] = *b"\x89SIV\r\n\x1a\n";

/// The largest index of an archive, in bytes.
pub const MAX_INDEX: usize = 1 << 31;
