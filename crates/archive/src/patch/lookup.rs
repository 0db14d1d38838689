//! A base's blocks by their checksums. It is asked at every byte, and larger than a cache, so it takes
//! many positions at once, and loads for all of them before it looks at any.

use super::table::Table;

pub(super) const BATCH: usize = 512;
/// Crafted bytes can crowd one place.
const PROBES: usize = 8;
/// Of a slot, these hold one more than a block's number, and the others some of its checksum.
const NUMBER: u32 = (1 << 20) - 1;

pub(super) struct Lookup {
    /// A Bloom filter, which turns away almost every position.
    filter: Vec<u64>,
    slots: Vec<u32>,
}

fn spread(weak: u64) -> u64 {
    weak.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

fn bits(weak: u64) -> u64 {
    let bit = |shift: u32| 1u64.wrapping_shl((spread(weak) >> shift) as u32);
    bit(40) | bit(34) | bit(28)
}

fn tag(weak: u64) -> u32 {
    spread(weak) as u32 >> 16 << 20
}

impl Lookup {
    pub fn of(table: &Table) -> Self {
        let room = (table.count as usize).next_power_of_two().max(4);
        let mut lookup = Self { filter: vec![0; room / 4], slots: vec![0; 2 * room] };
        for number in 0..table.count.min(NUMBER) {
            let weak = table.sum(number).weak;
            let word = lookup.word(weak);
            lookup.filter[word] |= bits(weak);
            if let Some(slot) = lookup.slot_for(weak, table).filter(|&it| lookup.slots[it] == 0) {
                lookup.slots[slot] = tag(weak) | (number + 1);
            }
        }
        lookup
    }

    fn word(&self, weak: u64) -> usize {
        (spread(weak) >> 46) as usize & (self.filter.len() - 1)
    }

    fn probe(&self, weak: u64, step: usize) -> usize {
        ((spread(weak) >> 42) as usize + step) & (self.slots.len() - 1)
    }

    /// The slot that holds this checksum, or that is free for it.
    fn slot_for(&self, weak: u64, table: &Table) -> Option<usize> {
        let fits =
            |held: u32| held & !NUMBER == tag(weak) && table.sum((held & NUMBER) - 1).weak == weak;
        (0..PROBES)
            .map(|step| self.probe(weak, step))
            .find(|&it| self.slots[it] == 0 || fits(self.slots[it]))
    }

    /// Each place among up to [`BATCH`] checksums that has a block, with that block's number.
    pub fn find(&self, weaks: &[u64], table: &Table) -> impl Iterator<Item = (usize, u32)> {
        let mut words = [0; BATCH];
        words.iter_mut().zip(weaks).for_each(|(word, &weak)| *word = self.filter[self.word(weak)]);
        let (mut passed, mut count) = ([0u16; BATCH], 0);
        for (at, (word, &weak)) in (0..).zip(words.iter().zip(weaks)) {
            passed[count % BATCH] = at;
            count += usize::from(bits(weak) & !word == 0);
        }
        let mut is_taken = [false; BATCH];
        for (is_taken, &at) in is_taken.iter_mut().zip(&passed[..count]) {
            *is_taken = self.slots[self.probe(weaks[usize::from(at)], 0)] != 0;
        }
        (0..count).filter(move |&it| is_taken[it]).filter_map(move |it| {
            let at = usize::from(passed[it]);
            Some((at, (self.slots[self.slot_for(weaks[at], table)?] & NUMBER).checked_sub(1)?))
        })
    }
}
