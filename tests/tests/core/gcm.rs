//! GCM's other IV and tag sizes, and GMAC.

use sivcrypt_core::aead::array::ArraySize;
use sivcrypt_core::aead::consts::*;
use sivcrypt_core::aead::{Aead, Payload};
use sivcrypt_core::*;
use sivcrypt_tests::{Rng, pattern, random_bytes};

fn check_sizes<N: ArraySize, T: GcmTagSize>() {
    let (iv, message) = (pattern(N::USIZE), pattern(1000));
    let iv = iv.as_slice().try_into().unwrap();
    let payload = |msg| Payload { msg, aad: b"header" };
    let full = aes_gcm::AesGcm::<aes::Aes256, N>::new(&[1; 32].into())
        .encrypt(iv, payload(&message))
        .unwrap();
    let mut forged = full[..1000 + T::USIZE].to_vec();
    *forged.last_mut().unwrap() ^= 1;
    for backend in Backend::available() {
        let cipher = AesGcm::<U32, N, T>::with_backend(&[1; 32].into(), backend);
        assert_eq!(cipher.encrypt(iv, payload(&message)).unwrap(), full[..forged.len()]);
        assert_eq!(cipher.decrypt(iv, payload(&full[..forged.len()])).unwrap(), message);
        assert_eq!(cipher.decrypt(iv, payload(&forged)), Err(Error));
    }
}

#[test]
fn ivs_of_any_length_and_shorter_tags() {
    check_sizes::<U1, U16>();
    check_sizes::<U8, U15>();
    check_sizes::<U12, U14>();
    check_sizes::<U13, U13>();
    check_sizes::<U16, U12>();
    check_sizes::<U60, U8>();
    check_sizes::<U1024, U4>();
}

#[test]
fn an_empty_iv_and_a_long_message_under_a_short_tag_are_refused() {
    assert_eq!(Aes128Gcm::new(&[0; 16].into()).encrypt_with_iv(b"", b"", &mut []), Err(Error));
    let short = AesGcm::<U16, U12, U4>::new(&[0; 16].into());
    assert!(short.encrypt_with_iv(b"iv", b"a", &mut [0; 1023]).is_ok());
    assert!(short.encrypt_with_iv(b"iv", b"a", &mut [0; 1024]).is_err());
}

#[test]
fn an_updated_gmac_tag_is_the_tag_of_the_new_message() {
    let peer = aes_gcm::Aes128Gcm::new(&[2; 16].into());
    let expected =
        |iv: &[u8; 12], aad: &[u8]| peer.encrypt(iv.into(), Payload { msg: b"", aad }).unwrap();
    let mut rng = Rng::with_seed(5);
    for backend in Backend::available() {
        let gmac = Gmac::<U16>::with_backend(&[2; 16].into(), backend);
        for len in [1, 16, 17, 500, 5003] {
            let mut message = pattern(len);
            for index in 0..len.div_ceil(16) {
                let tag = gmac.tag(&[0; 12], &message).unwrap();
                assert_eq!(tag[..], expected(&[0; 12], &message));
                let block = message.chunks_mut(16).nth(index).unwrap();
                let new = random_bytes(&mut rng, block.len());
                let change = BlockChange::new(len, index, block, &new).unwrap();
                block.copy_from_slice(&new);
                let updated = gmac.update(&[0; 12], &tag, &[1; 12], &change).unwrap();
                assert_eq!(updated[..], expected(&[1; 12], &message));
                assert_eq!(gmac.verify(&[1; 12], &message, &updated), Ok(()));
                assert_eq!(gmac.verify(&[1; 12], &message, &tag), Err(Error));
            }
        }
    }
}

#[test]
fn a_gmac_update_needs_a_new_iv_and_a_real_block() {
    let change = BlockChange::new(20, 1, &[0; 4], &[1; 4]).unwrap();
    assert_eq!(
        Gmac::<U16>::new(&[2; 16].into()).update(b"iv", &[0; 16].into(), b"iv", &change),
        Err(Error)
    );
    for (index, old, new) in [(1, 16, 16), (0, 4, 4), (2, 0, 0), (usize::MAX, 16, 16), (0, 16, 15)]
    {
        assert!(BlockChange::new(20, index, &vec![0; old], &vec![1; new]).is_err());
    }
}
