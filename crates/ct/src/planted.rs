//! A real cipher with one small leak added, to show that the checks can fail.

use std::cell::Cell;
use std::hint::black_box;

use sivcrypt_core::{Aes256Gcm, Backend};

use crate::subject::{Aead, Cipher, KeyBytes, Subject, TagBytes, leading};

#[derive(Clone, Copy, PartialEq)]
enum Leak {
    KeyBranch,
    PlaintextBranch,
    PlaintextIndex,
    EarlyExit,
}

macro_rules! planted {
    ($name:literal, $leak:ident) => {
        Subject {
            name: $name,
            has_fixed_tag: true,
            with_cipher: |key, backend, work| work(&Leaky::new(Leak::$leak, key, backend)),
        }
    };
}

pub const KEY_BRANCH: Subject = planted!("branch on a key bit", KeyBranch);
pub const PLAINTEXT_BRANCH: Subject = planted!("branch on a plaintext bit", PlaintextBranch);
pub const PLAINTEXT_INDEX: Subject = planted!("table index from plaintext", PlaintextIndex);
pub const EARLY_EXIT: Subject = planted!("early-exit tag comparison", EarlyExit);

struct Leaky {
    cipher: Aead<Aes256Gcm>,
    leak: Leak,
    last_tag: Cell<TagBytes>,
}

/// About a hundred cycles.
#[inline(never)]
fn delay_if_odd(secret: u8) {
    if secret & 1 == 1 {
        (0..24).fold(3u64, |value, _| black_box(value).wrapping_mul(value));
    }
}

impl Leaky {
    fn new(leak: Leak, key: &KeyBytes, backend: Backend) -> Self {
        if leak == Leak::KeyBranch {
            delay_if_odd(key[0]);
        }
        Self {
            cipher: Aead(Aes256Gcm::with_backend(leading(key), backend)),
            leak,
            last_tag: Cell::default(),
        }
    }
}

impl Cipher for Leaky {
    fn seal(&self, associated: &[u8], data: &mut [u8]) -> TagBytes {
        match (self.leak, data.first()) {
            (Leak::PlaintextBranch, Some(&byte)) => delay_if_odd(byte),
            (Leak::PlaintextIndex, Some(&byte)) => {
                black_box(black_box(&[0u8; 256])[usize::from(byte)]);
            }
            _ => {}
        }
        self.last_tag.set(self.cipher.seal(associated, data));
        self.last_tag.get()
    }

    fn open(&self, associated: &[u8], data: &mut [u8], tag: &TagBytes) -> bool {
        let authentic = self.cipher.open(associated, data, tag);
        if self.leak != Leak::EarlyExit {
            return authentic;
        }
        self.last_tag.get().iter().zip(tag).all(|(a, b)| black_box(a) == b)
    }
}
