//! Each core beside the Rust scheme that it must agree with.

use sivcrypt_core::{Aes128Gcm, Aes128GcmSiv};
use sivcrypt_research::aead::{Aead, Nonce, Payload};
use sivcrypt_research::{AeadInOut, KeyInit, Llsiv, LlsivPolyvalIce2, Pllsiv, Sct2k};

pub trait Core: AeadInOut + KeyInit {
    const MODULE: &str;
    /// The bytes in a beat of the first pass.
    const BEAT: usize;
    /// Whether sealing needs the message only once.
    const ONLINE: bool = false;

    fn nonce_len() -> usize {
        size_of::<Nonce<Self>>()
    }

    /// The ciphertext, then the tag.
    fn seal(key: &[u8], nonce: &[u8], aad: &[u8], msg: &[u8]) -> Vec<u8> {
        let cipher = Self::new_from_slice(key).unwrap();
        cipher.encrypt(nonce.try_into().unwrap(), Payload { msg, aad }).unwrap()
    }

    fn open(key: &[u8], nonce: &[u8], aad: &[u8], msg: &[u8]) -> Option<Vec<u8>> {
        let cipher = Self::new_from_slice(key).unwrap();
        cipher.decrypt(nonce.try_into().unwrap(), Payload { msg, aad }).ok()
    }
}

impl Core for Llsiv {
    const MODULE: &str = "llsiv";
    const BEAT: usize = 32;
}

impl Core for Pllsiv {
    const MODULE: &str = "pllsiv";
    const BEAT: usize = 32;
}

impl Core for Sct2k {
    const MODULE: &str = "sct_2k";
    const BEAT: usize = 32;
}

impl Core for LlsivPolyvalIce2 {
    const MODULE: &str = "llsiv_polyval_ice2";
    const BEAT: usize = 16;
}

impl Core for Aes128GcmSiv {
    const MODULE: &str = "aes_gcm_siv";
    const BEAT: usize = 16;
}

impl Core for Aes128Gcm {
    const MODULE: &str = "aes_gcm";
    const BEAT: usize = 16;
    const ONLINE: bool = true;
}

/// Makes a test for each core from a generic function, in a module of the same name.
macro_rules! test_each_core {
    ($check:ident) => {
        $crate::hardware::cores::test_each_core!($check:
            llsiv sivcrypt_research::Llsiv, pllsiv sivcrypt_research::Pllsiv,
            sct_2k sivcrypt_research::Sct2k, llsiv_polyval_ice2 sivcrypt_research::LlsivPolyvalIce2,
            aes_gcm_siv sivcrypt_core::Aes128GcmSiv, aes_gcm sivcrypt_core::Aes128Gcm);
    };
    ($check:ident: $($test:ident $type:ty),*) => {
        mod $check {
            $(
                #[test]
                #[ignore = "run by `make hardware`"]
                fn $test() {
                    super::$check::<$type>();
                }
            )*
        }
    };
}
pub(crate) use test_each_core;
