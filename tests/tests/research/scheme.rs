//! Each cipher beside its name and its reference.

use std::fmt::Debug;

use sivcrypt_research::aead::{Aead, Nonce, Payload, Tag};
use sivcrypt_research::*;
use sivcrypt_tests::reference::{gcm_siv_2015, ice2, llsiv};

pub trait Scheme: AeadInOut + KeyInit + Debug {
    const NAME: &str;

    fn on(backend: Backend, key: &[u8]) -> Self;
    fn reference(key: &[u8], nonce: &[u8], aad: &[u8], message: &[u8]) -> Vec<u8>;

    fn nonce_len() -> usize {
        size_of::<Nonce<Self>>()
    }

    fn tag_len() -> usize {
        size_of::<Tag<Self>>()
    }

    fn seal(&self, nonce: &[u8], aad: &[u8], msg: &[u8]) -> Result<Vec<u8>, Error> {
        self.encrypt(nonce.try_into().unwrap(), Payload { msg, aad })
    }

    fn open(&self, nonce: &[u8], aad: &[u8], msg: &[u8]) -> Result<Vec<u8>, Error> {
        self.decrypt(nonce.try_into().unwrap(), Payload { msg, aad })
    }
}

macro_rules! scheme {
    ($type:ty, $name:literal, $reference:path) => {
        impl Scheme for $type {
            const NAME: &str = $name;

            fn on(backend: Backend, key: &[u8]) -> Self {
                Self::with_backend(key.try_into().unwrap(), backend)
            }

            fn reference(key: &[u8], nonce: &[u8], aad: &[u8], message: &[u8]) -> Vec<u8> {
                $reference(key, nonce, aad, message)
            }
        }
    };
}

scheme!(GcmSiv1Key, "gcm-siv-1key", gcm_siv_2015::seal_one_key);
scheme!(GcmSiv2Key, "gcm-siv-2key", gcm_siv_2015::seal_two_keys);
scheme!(GcmSiv3Key, "gcm-siv-3key", gcm_siv_2015::seal_three_keys);
scheme!(Llsiv, "llsiv", llsiv::seal);
scheme!(Pllsiv, "pllsiv", llsiv::seal_pruned);
scheme!(LlsivPolyvalIce2, "llsiv-polyval-ice2", ice2::seal);
scheme!(Lldfv, "lldfv", llsiv::seal_dfv);
scheme!(LldfvDirect, "lldfv-direct", llsiv::seal_dfv_direct);
scheme!(Dfv3, "dfv3", llsiv::seal_dfv3);
scheme!(Sct2k, "sct-2k", llsiv::seal_sct);

/// Makes a test for each scheme from a generic function, in a module of the same name.
macro_rules! test_each_scheme {
    ($check:ident) => {
        $crate::scheme::test_each_scheme!($check:
            gcm_siv_1key GcmSiv1Key, gcm_siv_2key GcmSiv2Key, gcm_siv_3key GcmSiv3Key, llsiv Llsiv,
            pllsiv Pllsiv, llsiv_polyval_ice2 LlsivPolyvalIce2, lldfv Lldfv,
            lldfv_direct LldfvDirect, dfv3 Dfv3, sct_2k Sct2k);
    };
    ($check:ident: $($test:ident $type:ident),*) => {
        mod $check {
            $(
                #[test]
                fn $test() {
                    super::$check::<sivcrypt_research::$type>();
                }
            )*
        }
    };
}
pub(crate) use test_each_scheme;

/// The rounds of SKINNY, by number.
pub const ROUNDS: [(usize, Rounds); 3] = [(56, Rounds::R56), (40, Rounds::R40), (25, Rounds::R25)];
