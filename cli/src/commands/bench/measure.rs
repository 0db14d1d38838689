//! The timing. Each round seals some messages and opens them again, so every opening is a real one.

use std::hint::black_box;
use std::io;
use std::time::{Duration, Instant};

use sivcrypt_core::aead::{Nonce, Tag};
use sivcrypt_core::chain::{ChainCipher, Segment};
use sivcrypt_core::{AeadInOut, Error};

pub const SEGMENT: usize = sivcrypt_format::SEGMENT_SIZE;

/// As much as a segment of a container has.
const ASSOCIATED_DATA: [u8; 16] = [0; 16];

/// Packet sizes and the share of bytes that each carries, from section 3 of "The Security and
/// Performance of the Galois/Counter Mode (GCM) of Operation".
const INTERNET_MIX: [(usize, f64); 4] = [(44, 0.05), (552, 0.15), (576, 0.2), (1500, 0.6)];

/// Bytes per second.
#[derive(Clone, Copy)]
pub struct Speed {
    pub seal: f64,
    pub open: f64,
}

/// Messages that each start on a cache line.
struct Messages {
    memory: Vec<u8>,
    len: usize,
    count: usize,
}

impl Messages {
    fn new(len: usize, count: usize) -> Self {
        Self { memory: vec![1; len.next_multiple_of(64) * count + 64], len, count }
    }

    fn each(&mut self) -> Vec<&mut [u8]> {
        let start = self.memory.as_ptr().addr().wrapping_neg() % 64;
        let slots = self.memory[start..].chunks_exact_mut(self.len.next_multiple_of(64));
        slots.take(self.count).map(|slot| &mut slot[..self.len]).collect()
    }
}

/// Takes the median round, which a busy spell on the machine moves less than the mean.
fn round_trips<T: Clone + Default>(
    mut messages: Messages,
    span: Duration,
    mut seal: impl FnMut(&mut [&mut [u8]], &mut [T]) -> Result<(), Error>,
    mut open: impl FnMut(&mut [&mut [u8]], &[T]) -> Result<(), Error>,
) -> io::Result<Speed> {
    let bytes = (messages.len * messages.count) as f64;
    let mut tags = vec![T::default(); messages.count];
    let mut slots = messages.each();
    let (mut sealing, mut opening) = (Vec::new(), Vec::new());
    let failed = |_| io::Error::other("a cipher failed to seal and open a message");
    let begun = Instant::now();
    while sealing.is_empty() || begun.elapsed() < span {
        let start = Instant::now();
        seal(black_box(&mut slots), &mut tags).map_err(failed)?;
        let middle = Instant::now();
        open(black_box(&mut slots), &tags).map_err(failed)?;
        opening.push(middle.elapsed());
        sealing.push(middle - start);
    }
    let rate = |mut times: Vec<Duration>| {
        times.sort_unstable();
        // A coarse clock can give zero.
        bytes / times[times.len() / 2].max(Duration::from_nanos(1)).as_secs_f64()
    };
    Ok(Speed { seal: rate(sealing), open: rate(opening) })
}

/// Separate messages of `len` bytes.
pub fn messages<C: AeadInOut>(cipher: &C, len: usize, span: Duration) -> io::Result<Speed> {
    let nonce = Nonce::<C>::default();
    round_trips::<Tag<C>>(
        // Enough to dwarf the reading of the clock, and few enough to stay in cache.
        Messages::new(len, (32768 / len).clamp(4, 256)),
        span,
        |slots, tags| {
            slots.iter_mut().zip(tags).try_for_each(|(data, tag)| {
                let data = (&mut **data).into();
                *tag = cipher.encrypt_inout_detached(black_box(&nonce), &ASSOCIATED_DATA, data)?;
                Ok(())
            })
        },
        |slots, tags| {
            slots.iter_mut().zip(tags).try_for_each(|(data, tag)| {
                let data = (&mut **data).into();
                cipher.decrypt_inout_detached(black_box(&nonce), &ASSOCIATED_DATA, data, tag)
            })
        },
    )
}

/// Segments as a container has them: each is authenticated with the tag before it, and is
/// encrypted while the next is hashed.
pub fn chain(cipher: &impl ChainCipher, span: Duration) -> io::Result<Speed> {
    let nonce = |index: usize| [index as u8; 12];
    let mut segments = [Segment::default(), Segment::default()];
    round_trips::<[u8; 16]>(
        Messages::new(SEGMENT, 8),
        span,
        |slots, tags| {
            let [current, next] = &mut segments;
            let (mut current, mut next, mut tag) = (current, next, ASSOCIATED_DATA);
            cipher.hash(current, &nonce(0), slots[0]);
            for index in 0..slots.len() {
                tag = cipher.link(current, &tag);
                tags[index] = tag;
                if let [data, plaintext, ..] = &mut slots[index..] {
                    cipher.finish_and_hash(current, data, next, &nonce(index + 1), plaintext);
                    (current, next) = (next, current);
                } else {
                    cipher.finish(current, slots[index]);
                }
            }
            Ok(())
        },
        |slots, tags| {
            let mut previous = &ASSOCIATED_DATA;
            for (index, (data, tag)) in slots.iter_mut().zip(tags).enumerate() {
                cipher.open(&nonce(index), previous, data, tag)?;
                previous = tag;
            }
            Ok(())
        },
    )
}

/// The speed on the Internet's mix of packets. The shares are of bytes, so it is time per byte that
/// adds up, not speed.
pub fn internet_index(at: impl Fn(usize) -> io::Result<Speed>) -> io::Result<Speed> {
    let (mut sealing, mut opening) = (0.0, 0.0);
    for (len, share) in INTERNET_MIX {
        let speed = at(len)?;
        sealing += share / speed.seal;
        opening += share / speed.open;
    }
    Ok(Speed { seal: 1.0 / sealing, open: 1.0 / opening })
}
