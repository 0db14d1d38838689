//! Every kernel against an independent implementation.

use aes::cipher::BlockCipherEncrypt;
use polyval::universal_hash::UniversalHash;
use sivcrypt_core::aead::consts::U12;
use sivcrypt_core::aead::{Aead, Payload};
use sivcrypt_core::hazmat::{self, Aes, Convention, PolynomialHash};
use sivcrypt_core::*;
use sivcrypt_tests::{Rng, lengths_to, pattern, random_array, random_bytes, reference};

/// Every length up to four strides of the widest AES loop, then both sides of larger strides.
fn lengths() -> impl Iterator<Item = usize> {
    lengths_to(2100).chain(
        [3072, 4096, 8192, 8704, 16384, 65536]
            .into_iter()
            .flat_map(|len| [len - 17, len - 1, len, len + 1, len + 16]),
    )
}

/// POLYVAL shares a reduction among 2 strides from 64 on, 4 from 96 and 8 from 160. These leave
/// every remainder of them, for each width of stride.
fn lengths_of_many_strides() -> impl Iterator<Item = usize> {
    let counts = || (64..=66).chain(96..=100).chain(160..=168);
    [128, 256, 512]
        .into_iter()
        .flat_map(move |stride| counts().map(move |count| count * stride + count % 3))
}

fn aes_lengths() -> impl Iterator<Item = usize> {
    lengths().chain(lengths_of_many_strides())
}

fn agrees<C: AeadInOut<NonceSize = U12> + KeySizeUser>(
    lengths: impl Iterator<Item = usize>,
    ours: fn(&Key<C>, Backend) -> C,
    peer: impl Fn(&Key<C>, &Nonce, Payload) -> Vec<u8>,
) {
    let mut rng = Rng::with_seed(1);
    for len in lengths {
        let key = Key::<C>::from_fn(|_| rng.u8(..));
        let nonce = random_array(&mut rng).into();
        let aad_len = if len % 16 == 5 { rng.usize(..1700) } else { len % 37 };
        let (aad, message) = (random_bytes(&mut rng, aad_len), pattern(len));
        let expected = peer(&key, &nonce, Payload { msg: &message, aad: &aad });
        for backend in Backend::available() {
            let (cipher, misalignment) = (ours(&key, backend), rng.usize(..64));
            let mut buffer = [&vec![0xee; misalignment], &message, &[0xee; 64][..]].concat();
            let data = &mut buffer[misalignment..][..len];
            let tag = cipher.encrypt_inout_detached(&nonce, &aad, data.into()).unwrap();
            assert!([data, &tag[..]].concat() == expected, "sealing {len} bytes on {backend:?}");
            cipher.decrypt_inout_detached(&nonce, &aad, data.into(), &tag).unwrap();
            assert!(data == message, "opening {len} bytes on {backend:?}");
            assert!(
                buffer[..misalignment]
                    .iter()
                    .chain(&buffer[misalignment + len..])
                    .all(|&byte| byte == 0xee)
            );
        }
    }
}

fn by_crate<P: Aead<NonceSize = U12> + KeyInit>(
    key: &Key<P>,
    nonce: &Nonce,
    payload: Payload,
) -> Vec<u8> {
    P::new(key).encrypt(nonce, payload).unwrap()
}

#[test]
fn aes_gcm_siv_with_its_crate() {
    agrees(aes_lengths(), Aes128GcmSiv::with_backend, by_crate::<aes_gcm_siv::Aes128GcmSiv>);
    agrees(aes_lengths(), Aes256GcmSiv::with_backend, by_crate::<aes_gcm_siv::Aes256GcmSiv>);
}

#[test]
fn aes_gcm_with_its_crate() {
    agrees(aes_lengths(), Aes128Gcm::with_backend, by_crate::<aes_gcm::Aes128Gcm>);
    agrees(aes_lengths(), Aes192Gcm::with_backend, by_crate::<aes_gcm::AesGcm<aes::Aes192, U12>>);
    agrees(aes_lengths(), Aes256Gcm::with_backend, by_crate::<aes_gcm::Aes256Gcm>);
}

#[test]
fn chacha20_poly1305_with_its_crate() {
    agrees(
        lengths(),
        ChaCha20Poly1305::with_backend,
        by_crate::<chacha20poly1305::ChaCha20Poly1305>,
    );
}

#[test]
fn psiv_with_the_reference() {
    agrees(lengths(), ChaCha20Poly1305Psiv::with_backend, |key, nonce, payload| {
        reference::psiv::seal(&key.0, &nonce.0, payload.aad, payload.msg)
    });
}

#[test]
fn aes_counters_wrap_in_every_lane() {
    let key = [3; 32];
    let peer = aes::Aes256::new(&key.into());
    let starts = (0..=100).flat_map(|ahead| [0u32, 1 << 31].map(|edge| edge.wrapping_sub(ahead)));
    for (convention, start) in
        starts.flat_map(|start| [(Convention::GcmSiv, start), (Convention::Gcm, start)])
    {
        let counter = |index: u32| {
            let (mut block, count) = ([0xff; 16], start.wrapping_add(index));
            match convention {
                Convention::Gcm => block[12..].copy_from_slice(&count.to_be_bytes()),
                _ => block[..4].copy_from_slice(&count.to_le_bytes()),
            }
            block
        };
        let mut blocks: Vec<aes::Block> = (0..107).map(|index| counter(index).into()).collect();
        peer.encrypt_blocks(&mut blocks);
        let expected: Vec<u8> = blocks.into_iter().flatten().collect();
        for backend in Backend::available() {
            let (aes, hash) = (
                Aes::new(&key, backend).unwrap(),
                PolynomialHash::new(convention, &[9; 16], backend),
            );
            let (mut alone, mut stitched) = (vec![0; expected.len()], vec![0; expected.len()]);
            aes.counter_mode(convention, counter(0), &mut alone);
            let digest = aes.counter_mode_then_hash(counter(0), &hash, [1; 16], &mut stitched);
            assert!(alone == expected && stitched == expected, "from {start:#x} on {backend:?}");
            assert_eq!(digest, hash.absorb([1; 16], &expected));
        }
    }
}

#[test]
fn polyval_with_its_crate_in_two_pieces() {
    let mut rng = Rng::with_seed(2);
    for blocks in 0..200 {
        let (key, data) = (random_array(&mut rng), random_bytes(&mut rng, 16 * blocks));
        let mut peer = polyval::Polyval::new(&key.into());
        peer.update_padded(&data);
        let (expected, (head, tail)) =
            (peer.finalize().0, data.split_at(16 * rng.usize(..=blocks)));
        for backend in Backend::available() {
            let hash = PolynomialHash::new(Convention::GcmSiv, &key, backend);
            assert_eq!(
                hash.absorb(hash.absorb([0; 16], head), tail),
                expected,
                "{blocks} blocks on {backend:?}"
            );
        }
    }
}

#[test]
fn psiv_counters_carry_in_every_lane() {
    let (key, nonce) = ([5; 32], [6; 12]);
    for start in (0..=36)
        .flat_map(|ahead| [0u64, 1 << 31, 1 << 32, 1 << 63].map(|edge| edge.wrapping_sub(ahead)))
    {
        let tag = (u128::from(start) | u128::MAX << 64).to_le_bytes();
        for len in [33 * 64, 35 * 64 + 1] {
            let expected = reference::psiv::keystream(&key, &nonce, &tag, len);
            for backend in Backend::available() {
                let mut data = vec![0; len];
                hazmat::psiv_keystream(
                    &ChaCha20Poly1305Psiv::with_backend(&key.into(), backend),
                    &nonce,
                    &tag,
                    &mut data,
                );
                assert!(data == expected, "from {start:#x} on {backend:?}");
            }
        }
    }
}

#[test]
fn chacha20_with_its_crate_near_the_edges_of_the_counter() {
    use chacha20::cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};
    let (key, nonce) = (random_array(&mut Rng::with_seed(8)), [6; 12]);
    for counter in (0..=36).flat_map(|ahead| [ahead, (1 << 31) - ahead, u32::MAX - 36 - ahead]) {
        let mut expected = pattern(35 * 64 + 1);
        let mut peer = chacha20::ChaCha20::new(&key.into(), &nonce.into());
        peer.seek(64 * u64::from(counter));
        peer.apply_keystream(&mut expected);
        for backend in Backend::available() {
            let mut data = pattern(expected.len());
            hazmat::chacha20(backend, &key, &nonce, counter, &mut data).unwrap();
            assert!(data == expected, "from {counter:#x} on {backend:?}");
        }
    }
}

#[test]
fn the_chacha20_counter_ends_instead_of_wrapping() {
    let run =
        |len| hazmat::chacha20(Backend::detect(), &[0; 32], &[0; 12], u32::MAX, &mut vec![0; len]);
    assert_eq!((run(64), run(65)), (Ok(()), Err(Error)));
}

#[test]
fn poly1305_with_the_largest_limbs() {
    let mut rng = Rng::with_seed(3);
    // With r = 1 or 2, sums of full blocks pass right by the modulus, on both sides.
    let small =
        |r| std::array::from_fn(|index| if index == 0 { r } else { 0xff * u8::from(index >= 16) });
    for key in [[0xff; 32], small(0), small(1), small(2), random_array(&mut rng)] {
        for len in (0..1800).step_by(16).chain([3056, 3072, 3328, 16368, 16384, 16896, 65536 + 15])
        {
            let mut near_modulus = vec![0xff; len];
            near_modulus.iter_mut().take(1).for_each(|byte| *byte = rng.u8(0xf0..));
            let extremes = (0..len).map(|_| [0, 0xff, 0xff, 0xff, 0xfc][rng.usize(..5)]).collect();
            for message in [vec![0xff; len], vec![0; len], near_modulus, extremes] {
                let expected = reference::psiv::poly1305(&key, &message);
                let peer = poly1305::Poly1305::new(&key.into()).compute_unpadded(&message);
                assert_eq!(expected, peer.0);
                for backend in Backend::available() {
                    assert_eq!(
                        hazmat::poly1305(backend, &key, &message),
                        expected,
                        "{len} bytes on {backend:?}"
                    );
                }
            }
        }
    }
}
