//! Buffers that touch unmapped memory at one end, so that any stray access is a crash.

use sivcrypt_core::chain::{ChainCipher, Segment};
use sivcrypt_core::*;

use crate::for_each_cipher;

/// A multiple of every page size in use.
const SPAN: usize = 65536;

/// Leaks `SPAN` bytes between two forbidden regions.
fn fenced() -> &'static mut [u8] {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANON;
    // SAFETY: a fresh mapping that is never unmapped, of which only the opened part is handed out.
    unsafe {
        let base = libc::mmap(std::ptr::null_mut(), 3 * SPAN, libc::PROT_NONE, flags, -1, 0);
        assert_ne!(base, libc::MAP_FAILED);
        assert_eq!(
            libc::mprotect(base.byte_add(SPAN), SPAN, libc::PROT_READ | libc::PROT_WRITE),
            0
        );
        std::slice::from_raw_parts_mut(base.byte_add(SPAN).cast(), SPAN)
    }
}

fn at_both_ends(mut check: impl FnMut(&mut [u8], &[u8])) {
    let (first, second) = (fenced(), fenced());
    for len in sivcrypt_tests::lengths_to(2200).chain([3072, 8191, 8192, 16384, SPAN - 1, SPAN]) {
        for start in [0, SPAN - len] {
            let data = &mut first[start..][..len];
            data.fill(0x5a);
            check(data, &second[start..][..len]);
            assert!(data.iter().all(|&byte| byte == 0x5a));
        }
    }
}

fn messages_stay_inside(cipher: impl AeadInOut) {
    at_both_ends(|data, other| {
        let nonce = Default::default();
        let tag = cipher.encrypt_inout_detached(&nonce, other, data.into()).unwrap();
        cipher.decrypt_inout_detached(&nonce, other, data.into(), &tag).unwrap();
    });
}

fn segments_stay_inside(cipher: impl ChainCipher) {
    let (mut segment, mut next) = (Segment::default(), Segment::default());
    at_both_ends(|data, other| {
        cipher.hash(&mut segment, &[0; 12], data);
        let tag = cipher.link(&mut segment, &[0; 16]);
        cipher.finish_and_hash(&mut segment, data, &mut next, &[1; 12], other);
        cipher.open(&[0; 12], &[0; 16], data, &tag).unwrap();
    });
}

#[test]
fn no_kernel_touches_a_byte_outside_its_buffers() {
    for backend in Backend::available() {
        for_each_cipher!(backend, messages_stay_inside);
        segments_stay_inside(Aes256GcmSiv::with_backend(&[1; 32].into(), backend));
        segments_stay_inside(ChaCha20Poly1305Psiv::with_backend(&[1; 32].into(), backend));
    }
}
