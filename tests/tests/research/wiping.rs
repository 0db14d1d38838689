//! Keys are gone after a drop. This says nothing about copies on the stack or in registers.

use std::mem::MaybeUninit;

use sivcrypt_research::Backend;

use crate::scheme::{Scheme, test_each_scheme};

fn holds<T>(place: &MaybeUninit<T>, secret: &[u8]) -> bool {
    // SAFETY: the bytes lie inside `place`. Volatile reads keep padding from being reasoned about.
    let byte = |offset| unsafe { place.as_ptr().cast::<u8>().add(offset).read_volatile() };
    let bytes: Vec<u8> = (0..size_of::<T>()).map(byte).collect();
    bytes.windows(secret.len()).any(|window| window == secret)
}

fn wipes_its_key_on_drop<S: Scheme>() {
    let cipher = S::on(Backend::detect(), &vec![0xa7; S::key_size()]);
    assert!(format!("{cipher:?}").ends_with(" { .. }"));
    let mut place = Box::new(MaybeUninit::new(cipher));
    assert!(holds(&place, &[0xa7; 16]));
    // SAFETY: it holds a value, which is not used again.
    unsafe { place.assume_init_drop() };
    assert!(!holds(&place, &[0xa7; 8]));
}

// One-key GCM-SIV keeps only the keys that it derives, in the fields of the two-key version.
test_each_scheme!(wipes_its_key_on_drop:
    gcm_siv_2key GcmSiv2Key, gcm_siv_3key GcmSiv3Key, llsiv Llsiv, pllsiv Pllsiv,
    llsiv_polyval_ice2 LlsivPolyvalIce2, lldfv Lldfv, lldfv_direct LldfvDirect, dfv3 Dfv3,
    sct_2k Sct2k);
