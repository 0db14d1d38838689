//! `sivcrypt-core` on every kernel that this CPU can run.

mod agreement;
mod chain;
mod gcm;
mod gf256;
#[cfg(unix)]
#[allow(unsafe_code)]
mod guard_pages;
mod known_answers;
mod misuse;
mod stitched;
#[allow(unsafe_code)]
mod wiping;

use std::io::Write;

use sivcrypt_core::Backend;

/// Calls a generic function with each cipher at the crate root, under a fixed key.
macro_rules! for_each_cipher {
    ($backend:expr, $check:expr) => {{
        use sivcrypt_core::*;
        $check(Aes128GcmSiv::with_backend(&[0xa7; 16].into(), $backend));
        $check(Aes256GcmSiv::with_backend(&[0xa7; 32].into(), $backend));
        $check(ChaCha20Poly1305Psiv::with_backend(&[0xa7; 32].into(), $backend));
        $check(ChaCha20Poly1305::with_backend(&[0xa7; 32].into(), $backend));
        $check(Aes128Gcm::with_backend(&[0xa7; 16].into(), $backend));
        $check(Aes192Gcm::with_backend(&[0xa7; 24].into(), $backend));
        $check(Aes256Gcm::with_backend(&[0xa7; 32].into(), $backend));
    }};
}
use for_each_cipher;

#[test]
fn each_backend_is_found_under_its_own_name() {
    let tested: Vec<_> = Backend::available().map(Backend::name).collect();
    let skipped: Vec<_> = Backend::names().filter(|name| !tested.contains(name)).collect();
    writeln!(std::io::stderr(), "kernels tested: {tested:?}; not on this CPU: {skipped:?}")
        .unwrap();

    assert_eq!(Backend::available().last(), Some(Backend::detect()));
    for backend in Backend::available() {
        assert_eq!(Backend::capped(backend.name()), Some(backend));
        assert_eq!(backend.has_aes_hardware(), backend.aes_kernel() != "portable");
    }
    let portable = Backend::capped("portable").unwrap();
    assert_eq!((portable.aes_kernel(), portable.chacha_kernel()), ("portable", "portable"));
    assert_eq!(Backend::capped("quantum"), None);
}
