//! The in-memory jobs, built alike for our ciphers and the peers'.

use std::hint::black_box;

use aws_lc_rs::aead::{Aad, Algorithm, LessSafeKey, Nonce, UnboundKey};
use sivcrypt_core::chain::{ChainCipher, Segment};
use sivcrypt_core::hazmat::{Aes, Convention};
use sivcrypt_core::{AeadInOut, Backend};

use crate::measure::{Work, timed};

pub const SEGMENT: usize = 65536;
pub const KEY: [u8; 32] = [7; 32];
const NONCE: [u8; 12] = [0; 12];
const AAD: [u8; 16] = [0; 16];

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Seal,
    Open,
}

impl Direction {
    pub const BOTH: [Self; 2] = [Self::Seal, Self::Open];

    pub fn name(self) -> &'static str {
        match self {
            Self::Seal => "sealing",
            Self::Open => "opening",
        }
    }
}

/// Messages that start on cache lines, each with room for its tag.
struct Messages {
    memory: &'static mut [u8],
    len: usize,
}

impl Messages {
    /// As many as one batch of the pipeline holds, or for short ones as fit the first-level cache.
    fn new(len: usize) -> Self {
        let size = (len + 16).next_multiple_of(64) * (16384 / (len + 16)).max(4);
        let memory = vec![1; size + 64].leak();
        let start = memory.as_ptr().align_offset(64);
        Self { memory: &mut memory[start..][..size], len }
    }

    fn each(&mut self) -> impl Iterator<Item = &mut [u8]> {
        self.memory
            .chunks_exact_mut((self.len + 16).next_multiple_of(64))
            .map(|slot| &mut slot[..self.len + 16])
    }

    fn bytes(&mut self) -> usize {
        self.each().count() * self.len
    }
}

/// Seals and opens in turn, and times one of the two, so that every opening is a real one.
fn round_trips<C: 'static>(
    cipher: C,
    len: usize,
    direction: Direction,
    seal: impl Fn(&C, &mut [u8]) + 'static,
    open: impl Fn(&C, &mut [u8]) + 'static,
) -> Work {
    let mut messages = Messages::new(len);
    let bytes = messages.bytes();
    Box::new(move || {
        let sealing = timed(bytes, || messages.each().for_each(|slot| seal(&cipher, slot)));
        let opening = timed(bytes, || messages.each().for_each(|slot| open(&cipher, slot)));
        if direction == Direction::Seal { sealing } else { opening }
    })
}

pub fn aead(cipher: impl AeadInOut + 'static, len: usize, direction: Direction) -> Work {
    round_trips(
        cipher,
        len,
        direction,
        move |cipher, slot| {
            let (data, tag) = slot.split_at_mut(len);
            tag.copy_from_slice(
                &cipher
                    .encrypt_inout_detached(&black_box(Default::default()), &AAD, data.into())
                    .unwrap(),
            );
        },
        move |cipher, slot| {
            let (data, tag) = slot.split_at_mut(len);
            let tag = (&*tag).try_into().unwrap();
            cipher
                .decrypt_inout_detached(&black_box(Default::default()), &AAD, data.into(), tag)
                .unwrap();
        },
    )
}

pub fn aws_lc(algorithm: &'static Algorithm, len: usize, direction: Direction) -> Work {
    let nonce = || Nonce::assume_unique_for_key(NONCE);
    round_trips(
        LessSafeKey::new(UnboundKey::new(algorithm, &KEY).unwrap()),
        len,
        direction,
        move |key, slot| {
            let (data, tag) = slot.split_at_mut(len);
            tag.copy_from_slice(
                key.seal_in_place_separate_tag(nonce(), Aad::from(AAD), data).unwrap().as_ref(),
            );
        },
        move |key, slot| {
            key.open_in_place(nonce(), Aad::from(AAD), slot).unwrap();
        },
    )
}

pub fn aegis_256(direction: Direction) -> Work {
    let cipher = |key| aegis::aegis256::Aegis256::<16>::new(&key, &[0; 32]);
    round_trips(
        KEY,
        SEGMENT,
        direction,
        move |key, slot| {
            let (data, tag) = slot.split_last_chunk_mut().unwrap();
            *tag = cipher(*key).encrypt_in_place(data, &AAD);
        },
        move |key, slot| {
            let (data, tag) = slot.split_last_chunk_mut().unwrap();
            cipher(*key).decrypt_in_place(data, tag, &AAD).unwrap();
        },
    )
}

/// What a worker of the pipeline does to a file: finish one segment while it hashes the next.
pub fn chain(cipher: impl ChainCipher + 'static) -> Work {
    let mut slots: Vec<_> = Box::leak(Box::new(Messages::new(SEGMENT)))
        .each()
        .map(|slot| &mut slot[..SEGMENT])
        .collect();
    let (mut current, mut next) = (Box::<Segment>::default(), Box::<Segment>::default());
    let (mut tag, mut index) = (AAD, 0u128);
    cipher.hash(&mut current, &NONCE, slots[0]);
    Box::new(move || {
        let count = slots.len();
        timed(count * SEGMENT, || {
            for slot in 0..count {
                let [data, plaintext] = slots.get_disjoint_mut([slot, (slot + 1) % count]).unwrap();
                index += 1;
                tag = cipher.link(&mut current, &tag);
                cipher.finish_and_hash(
                    &mut current,
                    data,
                    &mut next,
                    index.to_le_bytes().first_chunk().unwrap(),
                    plaintext,
                );
                std::mem::swap(&mut current, &mut next);
            }
        })
    })
}

/// The serial step alone, counted as the bytes of the segments that it links.
pub fn links(cipher: impl ChainCipher + 'static) -> Work {
    let mut segments: Vec<Segment> = (0..16).map(|_| Segment::default()).collect();
    let (plaintext, mut tag) = (vec![1; SEGMENT], AAD);
    Box::new(move || {
        segments.iter_mut().for_each(|segment| cipher.hash(segment, &NONCE, &plaintext));
        timed(segments.len() * SEGMENT, || {
            segments.iter_mut().for_each(|segment| tag = cipher.link(segment, &tag))
        })
    })
}

pub fn counter_mode(backend: Backend) -> Work {
    let (aes, mut messages) = (Aes::new(&KEY, backend).unwrap(), Messages::new(SEGMENT));
    let bytes = messages.bytes();
    Box::new(move || {
        timed(bytes, || {
            messages
                .each()
                .for_each(|slot| aes.counter_mode(Convention::GcmSiv, AAD, &mut slot[..SEGMENT]))
        })
    })
}

pub fn chacha20(backend: Backend) -> Work {
    let mut messages = Messages::new(SEGMENT);
    let bytes = messages.bytes();
    let apply = move |slot: &mut [u8]| {
        sivcrypt_core::hazmat::chacha20(backend, &KEY, &NONCE, 0, &mut slot[..SEGMENT]).unwrap()
    };
    Box::new(move || timed(bytes, || messages.each().for_each(apply)))
}
