//! The rare carries of the kernels that run ChaCha20 and Poly1305 in one loop.

use num_bigint::BigUint;
use sivcrypt_core::chain::{ChainCipher, Segment};
use sivcrypt_core::{Backend, ChaCha20Poly1305Psiv};
use sivcrypt_tests::reference::psiv;
use sivcrypt_tests::{Rng, pattern, random_array};

const NO_TAG: [u8; 16] = [0; 16];

/// Hashes `message` beside a keystream, encrypts it beside a hash, and opens it. Returns the tag.
fn check(key: [u8; 32], nonce: [u8; 12], message: &[u8]) -> [u8; 16] {
    let expected = psiv::seal(&key, &nonce, &NO_TAG, message);
    for backend in Backend::available() {
        let cipher = ChaCha20Poly1305Psiv::with_backend(&key.into(), backend);
        let (mut other, mut segment) = (Segment::default(), Segment::default());
        cipher.hash(&mut other, &[1; 12], message);
        cipher.link(&mut other, &NO_TAG);
        cipher.finish_and_hash(&mut other, &mut message.to_vec(), &mut segment, &nonce, message);

        let (tag, mut data) = (cipher.link(&mut segment, &NO_TAG), message.to_vec());
        cipher.finish_and_hash(&mut segment, &mut data, &mut other, &[1; 12], message);
        assert!([&data, &tag[..]].concat() == expected, "{} bytes on {backend:?}", data.len());
        cipher.open(&nonce, &NO_TAG, &mut data, &tag).unwrap();
        assert!(data == message);
    }
    *expected.last_chunk().unwrap()
}

#[test]
fn the_counter_carries_in_every_lane() {
    // Found by search: each nonce gives a tag whose low word wraps within the message.
    let nonces = [2256957, 4781590, 23630932, 24070968, 31274755, 48872112, 59305109, 128802807];
    let mut lanes = nonces.map(|number: u32| {
        let mut nonce = [0; 12];
        nonce[..4].copy_from_slice(&number.to_le_bytes());
        let tag = check([8; 32], nonce, &pattern(65536));
        let blocks_before_carry = u32::from_le_bytes(*tag.first_chunk().unwrap()).wrapping_neg();
        assert!(blocks_before_carry < 1000);
        blocks_before_carry % 8
    });
    lanes.sort();
    assert_eq!(lanes, [0, 1, 2, 3, 4, 5, 6, 7]);
}

#[test]
fn full_words_on_both_sides_of_each_batch() {
    let mut rng = Rng::with_seed(6);
    for edge in (256..=1536).chain(7680..=9216).filter(|len| len % 256 == 0) {
        for len in [edge - 1, edge, edge + 1] {
            check(random_array(&mut rng), [0; 12], &vec![0xff; len]);
        }
    }
}

/// A message after each block of which the hash, begun with `associated`, lies just beside a multiple of
/// `2^128`. A carry then runs through whole limbs, which random input does once in `2^64` blocks.
fn steered(key: &[u8; 32], associated: &[u8], rng: &mut Rng) -> Vec<u8> {
    let (one, prime) = (BigUint::from(1u8), (BigUint::from(1u8) << 130) - 5u8);
    let r = u128::from_le_bytes(*psiv::hash_key(key).first_chunk().unwrap());
    let r = BigUint::from(r & 0x0fff_fffc_0fff_fffc_0fff_fffc_0fff_ffff);
    let inverse = r.modinv(&prime).unwrap();
    let absorb =
        |state, block: &[u8]| (state + BigUint::from_bytes_le(block) + (&one << 128)) * &r % &prime;
    let mut state = associated.chunks(16).fold(BigUint::ZERO, absorb);
    let mut message = Vec::new();
    while message.len() < 9216 {
        let target = (BigUint::from(rng.u8(1..=4)) << 128) + rng.u16(..) - 0x8000u16;
        let block: BigUint = (&target * &inverse + &prime - &state) % &prime;
        if &block >> 128 == one {
            message.extend(&block.to_bytes_le()[..16]);
            state = target % &prime;
        }
    }
    message
}

#[test]
fn carries_run_through_every_limb() {
    let mut rng = Rng::with_seed(7);
    for _ in 0..4 {
        let key = random_array(&mut rng);
        // Sealing a chain leaves the tag before out of its first pass, and opening starts with it.
        for associated in [&[][..], &NO_TAG] {
            check(key, [0; 12], &steered(&key, associated, &mut rng));
        }
    }
}
