//! Counter mode and hashing in one loop. They use different execution units, so a hash step
//! between every two AES rounds is almost free.

use super::counter::{self, Counters};
use super::hash::{Product, Strides};
use super::{Lanes, REGISTERS, order};
use crate::kernel::aes::{AesKey, Hasher, Keystream, Order, advance};

/// Hashes one stride, and returns the keystream for one.
#[inline(always)]
fn stride<L: Lanes, const BIG: bool>(
    isa: L,
    key: &AesKey,
    counters: &mut Counters<L, BIG>,
    hash: &mut Strides<L, BIG>,
    hashed: &[u8],
) -> [L::Vector; REGISTERS] {
    let mut states = counters.take();
    counter::start(isa, key, &mut states);
    let mut product = Product::zero(isa);
    unroll!(index in [0, 1, 2, 3, 4, 5, 6, 7] {
        counter::round(isa, key, index + 1, &mut states);
        if index % 2 == 1 {
            for state in &mut states {
                *state = isa.pin(*state);
            }
            product = product.plus(isa, hash.term(hashed, (index + 2) % 8)).plus(isa, hash.term(hashed, (index + 1) % 8)).pin(isa);
        }
    });
    counter::round(isa, key, 9, &mut states);
    hash.state = isa.pin(product.reduce(isa));
    counter::finish(isa, key, &mut states);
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
    let bulk =
        Strides::<L, false>::capacity(hasher, other.len()).min(data.len() / L::STRIDE * L::STRIDE);
    if bulk > 0 {
        let mut counters = Counters::<L, false>::new(isa, keystream.counter);
        let mut hash = Strides::new(isa, hasher);
        for (masked, hashed) in
            data[..bulk].chunks_exact_mut(L::STRIDE).zip(other.chunks_exact(L::STRIDE))
        {
            counter::apply(
                isa,
                stride(isa, keystream.key, &mut counters, &mut hash, hashed),
                masked,
            );
        }
        hasher = hash.close(&other[bulk..]);
        other = &other[bulk + L::STRIDE..];
    }
    isa.counter_mode(Order::Little, skip(keystream, bulk), &mut data[bulk..]);
    isa.hash(Order::Little, hasher, other)
}

/// The hash runs one stride behind, so that it never waits for AES.
#[inline(always)]
pub(super) fn counter_mode_then_hash<L: Lanes, const BIG: bool>(
    isa: L,
    keystream: Keystream,
    mut hasher: Hasher,
    data: &mut [u8],
) -> u128 {
    let bulk = Strides::<L, BIG>::capacity(hasher, data.len());
    let mut done = 0;
    if bulk > 0 {
        done = bulk + L::STRIDE;
        let (mut behind, rest) = data[..done].split_at_mut(L::STRIDE);
        let mut counters = Counters::<L, BIG>::new(isa, keystream.counter);
        let mut first = counters.take();
        counter::encrypt(isa, keystream.key, &mut first);
        counter::apply(isa, first, behind);
        let mut hash = Strides::new(isa, hasher);
        for current in rest.chunks_exact_mut(L::STRIDE) {
            counter::apply(
                isa,
                stride(isa, keystream.key, &mut counters, &mut hash, behind),
                current,
            );
            behind = current;
        }
        hasher = hash.close(behind);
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
        let mut counters = Counters::<L, true>::new(isa, keystream.counter);
        let mut hash = Strides::new(isa, hasher);
        for current in data[..bulk].chunks_exact_mut(L::STRIDE) {
            counter::apply(
                isa,
                stride(isa, keystream.key, &mut counters, &mut hash, current),
                current,
            );
        }
        hasher = hash.close(&data[bulk..]);
        hashed = bulk + L::STRIDE;
    }
    let state = isa.hash(Order::Big, hasher, &data[hashed..]);
    isa.counter_mode(Order::Big, skip(keystream, bulk), &mut data[bulk..]);
    state
}
