use sivcrypt_core::Backend;

/// The cipher of a container's payload. Either opens on every CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Suite {
    /// Suite 1: RFC 8452.
    Aes256GcmSiv,
    /// Suite 2: faster where AES hardware is missing.
    ChaCha20Poly1305Psiv,
}

impl Suite {
    pub(crate) const ALL: [Self; 2] = [Self::Aes256GcmSiv, Self::ChaCha20Poly1305Psiv];

    /// The faster suite on `backend`.
    pub fn fastest(backend: Backend) -> Self {
        if backend.has_aes_hardware() { Self::Aes256GcmSiv } else { Self::ChaCha20Poly1305Psiv }
    }

    /// The name that the command line uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Aes256GcmSiv => "aes-256-gcm-siv",
            Self::ChaCha20Poly1305Psiv => "chacha20-poly1305-psiv",
        }
    }

    pub(crate) fn id(self) -> u8 {
        match self {
            Self::Aes256GcmSiv => 1,
            Self::ChaCha20Poly1305Psiv => 2,
        }
    }

    pub(crate) fn from_id(id: u8) -> Option<Self> {
        Self::ALL.into_iter().find(|suite| suite.id() == id)
    }
}
