//! Forgeries, repeated nonces, and inputs that are too long.

use sivcrypt_core::{ChaCha20Poly1305Psiv, KeyInit};
use sivcrypt_research::aead::inout::InOutBuf;
use sivcrypt_research::aead::{Aead, Payload};
use sivcrypt_research::{AeadInOut, Backend, Error, Pllsiv};
use sivcrypt_tests::pattern;
use sivcrypt_tests::reference::psiv;

use crate::scheme::{Scheme, test_each_scheme};

fn cipher<S: Scheme>() -> S {
    S::on(Backend::detect(), &pattern(S::key_size()))
}

fn refuses_any_changed_bit<S: Scheme>() {
    let (cipher, nonce, aad) = (cipher::<S>(), vec![1; S::nonce_len()], [2; 20]);
    let whole = [&nonce[..], &aad, &cipher.seal(&nonce, &aad, &pattern(40)).unwrap()].concat();
    let open = |whole: &[u8]| {
        let (nonce, rest) = whole.split_at(S::nonce_len());
        let (nonce, tag) = (nonce.try_into().unwrap(), rest[60..].try_into().unwrap());
        let mut output = vec![0xee; 40];
        let buffer = InOutBuf::new(&rest[20..60], &mut output).unwrap();
        (cipher.decrypt_inout_detached(nonce, &rest[..20], buffer, tag), output)
    };
    assert_eq!(open(&whole), (Ok(()), pattern(40)));
    for bit in 0..8 * whole.len() {
        let mut changed = whole.clone();
        changed[bit / 8] ^= 1 << (bit % 8);
        assert_eq!(open(&changed), (Err(Error), vec![0; 40]), "bit {bit}");
    }
}
test_each_scheme!(refuses_any_changed_bit);

fn refuses_a_changed_length<S: Scheme>() {
    let (cipher, nonce) = (cipher::<S>(), vec![1; S::nonce_len()]);
    let aad = [&[2; 31][..], &[0x80]].concat();
    let sealed = cipher.seal(&nonce, &aad, &[0; 48]).unwrap();
    // Without its last byte, the associated data pads to the same chunk.
    for other in [&aad[..31], &[], &[&aad[..], &[0]].concat()] {
        assert_eq!(cipher.open(&nonce, other, &sealed), Err(Error));
    }
    let (ciphertext, tag) = sealed.split_at(sealed.len() - S::tag_len());
    for other in [&ciphertext[..47], &ciphertext[..32], &[], &[ciphertext, &[0]].concat()] {
        assert_eq!(cipher.open(&nonce, &aad, &[other, tag].concat()), Err(Error));
    }
}
test_each_scheme!(refuses_a_changed_length);

fn hides_near_messages_under_one_nonce<S: Scheme>() {
    let (cipher, nonce) = (cipher::<S>(), vec![1; S::nonce_len()]);
    let first = cipher.seal(&nonce, b"", &pattern(1000)).unwrap();
    for place in [0, 500, 999] {
        let mut message = pattern(1000);
        message[place] ^= 1;
        let second = cipher.seal(&nonce, b"", &message).unwrap();
        let bits: u32 =
            first.iter().zip(second).take(1000).map(|(a, b)| (a ^ b).count_ones()).sum();
        assert!((3700..4300).contains(&bits), "{bits} of 8,000 bits differ");
    }
}
test_each_scheme!(hides_near_messages_under_one_nonce);

#[test]
fn pllsiv_stops_at_its_length_limit() {
    let (cipher, nonce) = (cipher::<Pllsiv>(), [1; 16]);
    let (longest, too_long) = (pattern(16 << 16), pattern((16 << 16) + 1));
    // A frozen vector has the longest message.
    let sealed = cipher.seal(&nonce, &longest, &[1]).unwrap();
    assert_eq!(cipher.open(&nonce, &longest, &sealed), Ok(vec![1]));

    for (aad, message) in [(&too_long[..], &[1][..]), (&[], &too_long)] {
        assert_eq!(cipher.seal(&nonce, aad, message), Err(Error));
        // The reference has no limit, so only the length is wrong with this.
        let mut sealed = Pllsiv::reference(&pattern(32), &nonce, aad, message);
        let (data, tag) = sealed.split_last_chunk_mut::<16>().unwrap();
        let result = cipher.decrypt_inout_detached(&nonce.into(), aad, data.into(), (&*tag).into());
        assert_eq!(result, Err(Error));
        assert!(data.iter().all(|byte| *byte == 0));
    }
}

/// The limit of PSIV's commitment, which its documentation states. Poly1305 weighs a block r times
/// as much as the next, and whoever has the key has r.
#[test]
fn psiv_does_not_commit_to_its_associated_data() {
    let (key, nonce) = ([7; 32], [1; 12].into());
    let r = u128::from_le_bytes(*psiv::hash_key(&key).first_chunk().unwrap())
        & 0x0fff_fffc_0fff_fffc_0fff_fffc_0fff_ffff;
    let [one, other] = [[0, r], [1, 0]].map(|blocks| blocks.map(u128::to_le_bytes).concat());
    let cipher = ChaCha20Poly1305Psiv::new(&key.into());
    let sealed = cipher.encrypt(&nonce, Payload { msg: b"message", aad: &one }).unwrap();
    assert_eq!(cipher.decrypt(&nonce, Payload { msg: &sealed, aad: &other }).unwrap(), b"message");
}
