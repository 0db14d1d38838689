//! Counter mode and hashing in one loop. They use different execution units, so hash steps
//! between the AES rounds cost little.

use super::counter::{self, Whitened};
use super::hash::{Strides, blank_powers};
use super::{Lanes, REGISTERS, order};
use crate::kernel::aes::{AesKey, Hasher, Keystream, Order, advance};

/// For AES-256, the terms before which come two rounds instead of one.
const DOUBLED: [bool; REGISTERS] = [false, true, true, false, true, true, false, true];

/// Hashes one stride, and returns the keystream for one.
///
/// With `AES_256` the key is known to be that long, and the hash is spread over all its rounds
/// instead of the first eight. That gains a twentieth, for a second copy of the loop.
#[inline(always)]
fn stride<L: Lanes, const BIG: bool, const AES_256: bool>(
    isa: L,
    key: &AesKey,
    counters: &mut Whitened<L, BIG>,
    hash: &mut Strides<L, BIG>,
    hashed: &[u8],
) -> [L::Vector; REGISTERS] {
    let row = hash.next_row();
    let (mut states, mut number) = (counters.take(), 1);
    unroll!(index in [0, 1, 2, 3, 4, 5, 6, 7] {
        unroll!(repeat in [0, 1] {
            if repeat == 0 || AES_256 && DOUBLED[index] {
                counter::round(isa, key, number, &mut states);
                number += 1;
            }
        });
        if L::ends_step(index) {
            for state in &mut states {
                *state = isa.pin(*state);
            }
        }
        hash.add_term(row, hashed, index);
    });
    if AES_256 {
        counter::last_round(isa, key, number, &mut states);
    } else {
        counter::round(isa, key, number, &mut states);
        counter::finish(isa, key, &mut states);
    }
    states
}

fn skip(keystream: Keystream, bytes: usize) -> Keystream {
    Keystream { counter: advance(keystream.counter, bytes / 16), ..keystream }
}

#[inline(always)]
pub(super) fn counter_mode_beside_hash<L: Lanes>(
    isa: L,
    keystream: Keystream,
    data: &mut [u8],
    mut hasher: Hasher,
    mut other: &[u8],
) -> u128 {
    assert!(keystream.key.is_256(), "chains have only AES-256");
    let bulk =
        Strides::<L, false>::capacity(hasher, other.len()).min(data.len() / L::STRIDE * L::STRIDE);
    if bulk > 0 {
        let mut queue = Default::default();
        let mut counters = Whitened::<L, false>::new(isa, keystream, &mut queue);
        let mut powers = blank_powers();
        let mut hash = Strides::new(isa, hasher, bulk, &mut powers);
        for (masked, hashed) in
            data[..bulk].chunks_exact_mut(L::STRIDE).zip(other.chunks_exact(L::STRIDE))
        {
            counter::apply(
                isa,
                stride::<L, false, true>(isa, keystream.key, &mut counters, &mut hash, hashed),
                masked,
            );
        }
        hasher.state = hash.close(&other[bulk..]);
        other = &other[bulk + L::STRIDE..];
    }
    isa.counter_mode(Order::Little, skip(keystream, bulk), &mut data[bulk..]);
    isa.hash(Order::Little, hasher, other)
}

/// The hash runs two strides behind, so that it waits neither for AES nor for a store.
#[inline(always)]
pub(super) fn counter_mode_then_hash<L: Lanes, const BIG: bool, const AES_256: bool>(
    isa: L,
    keystream: Keystream,
    mut hasher: Hasher,
    data: &mut [u8],
) -> u128 {
    let bulk = Strides::<L, BIG>::capacity(hasher, data.len());
    let mut done = 0;
    if bulk > 0 {
        done = bulk + L::STRIDE;
        let (lead, rest) = data[..done].split_at_mut(2 * L::STRIDE);
        let mut queue = Default::default();
        let mut counters = Whitened::<L, BIG>::new(isa, keystream, &mut queue);
        for current in lead.chunks_exact_mut(L::STRIDE) {
            let mut states = counters.take();
            counter::all_rounds(isa, keystream.key, &mut states);
            counter::apply(isa, states, current);
        }
        let (mut older, mut newer) = lead.split_at(L::STRIDE);
        let mut powers = blank_powers();
        let mut hash = Strides::new(isa, hasher, bulk, &mut powers);
        for current in rest.chunks_exact_mut(L::STRIDE) {
            counter::apply(
                isa,
                stride::<L, BIG, AES_256>(isa, keystream.key, &mut counters, &mut hash, older),
                current,
            );
            (older, newer) = (newer, current);
        }
        hash.absorb(older);
        hasher.state = hash.close(newer);
    }
    if done == data.len() {
        return hasher.state;
    }
    isa.counter_mode(order(BIG), skip(keystream, done), &mut data[done..]);
    isa.hash(order(BIG), hasher, &data[done..])
}

#[inline(always)]
pub(super) fn hash_then_counter_mode<L: Lanes>(
    isa: L,
    keystream: Keystream,
    mut hasher: Hasher,
    data: &mut [u8],
) -> u128 {
    let bulk = Strides::<L, true>::capacity(hasher, data.len());
    let mut hashed = 0;
    if bulk > 0 {
        let mut queue = Default::default();
        let mut counters = Whitened::<L, true>::new(isa, keystream, &mut queue);
        let mut powers = blank_powers();
        let mut hash = Strides::new(isa, hasher, bulk, &mut powers);
        for current in data[..bulk].chunks_exact_mut(L::STRIDE) {
            counter::apply(
                isa,
                stride::<L, true, false>(isa, keystream.key, &mut counters, &mut hash, current),
                current,
            );
        }
        hasher.state = hash.close(&data[bulk..]);
        hashed = bulk + L::STRIDE;
    }
    let state = isa.hash(Order::Big, hasher, &data[hashed..]);
    isa.counter_mode(Order::Big, skip(keystream, bulk), &mut data[bulk..]);
    state
}
