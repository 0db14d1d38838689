//! AES rounds over several vectors at once, and counter mode.

use super::{Lanes, Narrow, REGISTERS, Single, order};
use crate::kernel::aes::{AesKey, Block, Keystream, Order, TOP_BIT};
use crate::kernel::memory;
use crate::wipe::wipe;

const LANE_NUMBERS: [Block; 4] =
    [0u128.to_le_bytes(), 1u128.to_le_bytes(), 2u128.to_le_bytes(), 3u128.to_le_bytes()];

/// Round `number`, from 1 to the last but one.
#[inline(always)]
pub(super) fn round<L: Lanes, const N: usize>(
    isa: L,
    key: &AesKey,
    number: usize,
    states: &mut [L::Vector; N],
) {
    let round_key = isa.splat(&key.round_keys[number - L::KEY_LAG]);
    for state in states {
        *state = isa.aes_round(*state, round_key);
    }
}

/// The rounds after the ninth, where the key sizes differ.
#[inline(always)]
pub(super) fn finish<L: Lanes, const N: usize>(isa: L, key: &AesKey, states: &mut [L::Vector; N]) {
    let mut last = 10;
    unroll!(number in [10, 12] {
        if key.rounds > number {
            round(isa, key, number, states);
            round(isa, key, number + 1, states);
            last = number + 2;
        }
    });
    last_round(isa, key, last, states);
}

#[inline(always)]
pub(super) fn last_round<L: Lanes, const N: usize>(
    isa: L,
    key: &AesKey,
    last: usize,
    states: &mut [L::Vector; N],
) {
    let (late_key, last_key) =
        (isa.splat(&key.round_keys[last - 1]), isa.splat(&key.round_keys[last]));
    for state in states {
        *state = isa.aes_last(*state, late_key, last_key);
    }
}

#[inline(always)]
pub(super) fn start<L: Lanes, const N: usize>(isa: L, key: &AesKey, states: &mut [L::Vector; N]) {
    let first_key = isa.splat(&key.round_keys[0]);
    for state in states {
        *state = isa.aes_first(*state, first_key);
    }
}

#[inline(always)]
pub(super) fn encrypt<L: Lanes, const N: usize>(isa: L, key: &AesKey, states: &mut [L::Vector; N]) {
    start(isa, key, states);
    all_rounds(isa, key, states);
}

#[inline(always)]
pub(super) fn all_rounds<L: Lanes, const N: usize>(
    isa: L,
    key: &AesKey,
    states: &mut [L::Vector; N],
) {
    unroll!(number in [1, 2, 3, 4, 5, 6, 7, 8, 9] {
        round(isa, key, number, states);
    });
    finish(isa, key, states);
}

#[inline(always)]
pub(super) fn encrypt_block<S: Single>(isa: S, key: &AesKey, block: Block) -> Block {
    let mut state = [isa.enter(u128::from_le_bytes(block))];
    encrypt(isa, key, &mut state);
    isa.leave(state[0]).to_le_bytes()
}

/// The next counter blocks, one in each lane.
pub(super) struct Counters<L: Lanes, const BIG: bool> {
    isa: L,
    next: L::Vector,
}

impl<L: Lanes, const BIG: bool> Counters<L, BIG> {
    #[inline(always)]
    pub fn new(isa: L, first: u128) -> Self {
        Self::starting_at(isa, isa.single().enter(first))
    }

    #[inline(always)]
    fn starting_at(isa: L, first: Narrow<L>) -> Self {
        Self {
            isa,
            next: isa.add_words(isa.broadcast(first), isa.load(LANE_NUMBERS.as_flattened())),
        }
    }

    #[inline(always)]
    pub fn take<const N: usize>(&mut self) -> [L::Vector; N] {
        let step = self.isa.splat(&(L::BLOCKS as u128).to_le_bytes());
        let mut blocks = [self.next; N];
        for block in &mut blocks {
            *block = self.isa.reorder::<BIG>(self.next);
            self.next = self.isa.add_words(self.next, step);
        }
        blocks
    }
}

/// One stride of counter blocks in memory.
#[derive(Default)]
#[repr(align(16))]
pub(super) struct Queue([[u32; 4]; REGISTERS]);

impl Drop for Queue {
    #[inline(always)]
    fn drop(&mut self) {
        wipe(&mut self.0);
    }
}

/// Counter blocks that have been through [`start`], for loops that have no vector unit to spare.
///
/// Where [`Lanes::SCALAR_COUNTERS`] says so, they wait in a queue, and scalar instructions rewrite
/// the one word that counts. That is done a stride ahead, so that no load waits for those stores.
pub(super) struct Whitened<'a, L: Lanes, const BIG: bool> {
    vectors: Counters<L, BIG>,
    key: &'a AesKey,
    queue: &'a mut Queue,
    next: u32,
    key_word: u32,
}

impl<'a, L: Lanes, const BIG: bool> Whitened<'a, L, BIG> {
    const COUNTING_WORD: usize = if BIG { 3 } else { 0 };

    #[inline(always)]
    pub fn new(isa: L, Keystream { key, counter }: Keystream<'a>, queue: &'a mut Queue) -> Self {
        let key_word = memory::load(&key.round_keys[0][4 * Self::COUNTING_WORD..]);
        let mut whitened = Self {
            vectors: Counters::new(isa, counter),
            key,
            queue,
            next: counter as u32,
            key_word,
        };
        if L::SCALAR_COUNTERS {
            let block = u128::from_le_bytes(order(BIG).write(counter))
                ^ u128::from_le_bytes(key.round_keys[0]);
            whitened.queue.0 = [memory::cast(block); REGISTERS];
            whitened.refill();
        }
        whitened
    }

    #[inline(always)]
    fn refill(&mut self) {
        unroll!(index in [0, 1, 2, 3, 4, 5, 6, 7] {
            let count = if BIG { self.next.swap_bytes() } else { self.next };
            memory::store_word(count ^ self.key_word, &mut self.queue.0[index][Self::COUNTING_WORD]);
            self.next = self.next.wrapping_add(1);
        });
    }

    #[inline(always)]
    pub fn take(&mut self) -> [L::Vector; REGISTERS] {
        let isa = self.vectors.isa;
        let mut states = [isa.zero(); REGISTERS];
        if L::SCALAR_COUNTERS {
            unroll!(index in [0, 1, 2, 3, 4, 5, 6, 7] {
                states[index] = isa.broadcast(memory::cast(self.queue.0[index]));
            });
            self.refill();
        } else {
            states = self.vectors.take();
            start(isa, self.key, &mut states);
        }
        states
    }
}

#[inline(always)]
pub(super) fn apply<L: Lanes>(isa: L, keystream: [L::Vector; REGISTERS], stride: &mut [u8]) {
    unroll!(index in [0, 1, 2, 3, 4, 5, 6, 7] {
        let bytes = &mut stride[index * L::BYTES..];
        isa.store(isa.xor(keystream[index], isa.load(bytes)), bytes);
    });
}

#[inline(always)]
pub(super) fn run<L: Lanes, const BIG: bool>(isa: L, keystream: Keystream, data: &mut [u8]) {
    if L::BLOCKS > 1 {
        memory::align_frame();
    }
    let mut counters = Counters::<L, BIG>::new(isa, keystream.counter);
    let mut strides = data.chunks_exact_mut(L::STRIDE);
    for stride in &mut strides {
        let mut states = counters.take();
        encrypt(isa, keystream.key, &mut states);
        apply(isa, states, stride);
    }
    run_short(isa, keystream.key, counters, strides.into_remainder());
}

/// One vector at a time. They are independent of each other, so the CPU overlaps them.
#[inline(always)]
fn run_short<L: Lanes, const BIG: bool>(
    isa: L,
    key: &AesKey,
    mut counters: Counters<L, BIG>,
    data: &mut [u8],
) {
    for bytes in data.chunks_mut(L::BYTES) {
        let mut state = counters.take::<1>();
        encrypt(isa, key, &mut state);
        isa.store_partial(isa.xor(state[0], isa.load_partial(bytes)), bytes);
    }
}

/// A short message is one long chain of latencies, so its tag stays in a vector register.
#[inline(always)]
pub(super) fn run_from_tag<L: Lanes>(isa: L, key: &AesKey, input: Block, data: &mut [u8]) -> Block {
    let one = isa.single();
    let mut state = [one.enter(u128::from_le_bytes(input))];
    encrypt(one, key, &mut state);
    let tag = one.leave(state[0]).to_le_bytes();
    if data.len() < L::STRIDE {
        run_short(
            isa,
            key,
            Counters::<L, false>::starting_at(isa, one.or(state[0], one.enter(TOP_BIT))),
            data,
        );
    } else {
        isa.counter_mode(Order::Little, Keystream::from_tag(key, tag), data);
    }
    tag
}
