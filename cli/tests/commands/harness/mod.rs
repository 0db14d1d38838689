//! What the topics share.

mod call;
mod container;
mod home;
mod text;

pub use call::{Call, Finished};
pub use container::{HEADER, SEALED, SEGMENT, flipped, with_header_bytes};
pub use home::Home;
pub use sivcrypt_tests::pattern;
pub use text::{as_people_save, utf16be, utf16le};

/// Makes Argon2 cheap.
pub const FAST: &str = "--kdf-memory 64K --kdf-passes 1";

pub const CIPHERS: [&str; 2] = ["aes-256-gcm-siv", "chacha20-poly1305-psiv"];

/// A file in the project's `fixtures`.
pub fn fixture(name: &str) -> String {
    format!("{}/../fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}
