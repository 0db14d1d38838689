//! PSIV with the start of its associated data hashed beforehand.

use sivcrypt_core::aead::{Aead, Payload};
use sivcrypt_core::{AeadInOut, Backend, ChaCha20Poly1305Psiv, Error, PsivWithPrefix};
use sivcrypt_tests::{Rng, random_array, random_bytes, reference};

#[test]
fn any_split_of_the_associated_data_gives_the_reference_output() {
    let rng = &mut Rng::with_seed(12);
    for aad_len in [0, 1, 15, 16, 17, 32, 50, 1100] {
        let (key, nonce) = (random_array::<32>(rng), random_array::<12>(rng));
        let len = [0, 1, 64, 1500][aad_len % 4];
        let (aad, message) = (random_bytes(rng, aad_len), random_bytes(rng, len));
        let expected = reference::psiv::seal(&key, &nonce, &aad, &message);
        for backend in Backend::available() {
            let cipher = ChaCha20Poly1305Psiv::with_backend(&key.into(), backend);
            for split in (0..=aad_len).filter(|split| *split < 35 || aad_len - split < 35) {
                let (prefix, aad) = aad.split_at(split);
                let (cipher, case) =
                    (PsivWithPrefix::new(&cipher, prefix).unwrap(), (backend, split));
                let sealed = cipher.encrypt(&nonce.into(), Payload { msg: &message, aad });
                assert_eq!(sealed.as_ref(), Ok(&expected), "{case:?}");
                let opened = cipher.decrypt(&nonce.into(), Payload { msg: &expected, aad });
                assert_eq!(opened.as_ref(), Ok(&message), "{case:?}");
            }
        }
    }
}

#[test]
fn another_prefix_is_refused_and_the_output_wiped() {
    let cipher = ChaCha20Poly1305Psiv::with_backend(&[7; 32].into(), Backend::detect());
    let with = |prefix: &[u8]| PsivWithPrefix::new(&cipher, prefix).unwrap();
    let (nonce, mut sealed) = ([1; 12].into(), [9; 40]);
    let tag = with(&[0; 20]).encrypt_inout_detached(&nonce, b"", sealed.as_mut_slice().into());
    // Zeros of another length pad to the same blocks.
    for prefix in [&[0; 19][..], &[0; 21], &[1; 20], &[]] {
        let (mut data, tag) = (sealed, tag.as_ref().unwrap());
        let result =
            with(prefix).decrypt_inout_detached(&nonce, b"", data.as_mut_slice().into(), tag);
        assert_eq!((result, data), (Err(Error), [0; 40]));
    }
}
