//! Damage that the fuzzer chooses, aimed at the boundaries of a format's units.

use arbitrary::Arbitrary;

#[derive(Arbitrary, Clone, Copy, Debug)]
pub enum Place {
    NearBoundary(u8, i8),
    BeforeEnd(u8),
    Anywhere(u32),
}

impl Place {
    /// A position from 0 to `len`.
    pub fn resolve(self, len: usize, unit: usize) -> usize {
        match self {
            Self::NearBoundary(index, step) => {
                let boundary = usize::from(index) % (len / unit + 1) * unit;
                boundary.saturating_add_signed(step.into()).min(len)
            }
            Self::BeforeEnd(back) => len.saturating_sub(back.into()),
            Self::Anywhere(position) => position as usize % (len + 1),
        }
    }
}

#[derive(Arbitrary, Debug)]
pub enum Edit<'a> {
    Flip(Place, u8),
    Overwrite(Place, &'a [u8]),
    Insert(Place, &'a [u8]),
    Remove(Place, Place),
    Truncate(Place),
    Repeat { from: Place, to: Place, at: Place },
    SwapUnits(u8, u8),
}

/// Applies the first few edits. More would only bury the valid parts.
pub fn apply(edits: &[Edit], bytes: &mut Vec<u8>, unit: usize) {
    for edit in edits.iter().take(4) {
        let len = bytes.len();
        let at = |place: &Place| place.resolve(len, unit);
        let span = |a, b| at(a).min(at(b))..at(a).max(at(b));
        let (replaced, new) = match edit {
            Edit::Flip(place, bit) => {
                if let Some(byte) = bytes.get_mut(at(place)) {
                    *byte ^= 1 << (bit % 8);
                }
                continue;
            }
            Edit::SwapUnits(a, b) => {
                let [a, b] = [a, b].map(|&index| usize::from(index) % (len / unit).max(1) * unit);
                if let Ok([a, b]) = bytes.get_disjoint_mut([a..a + unit, b..b + unit]) {
                    a.swap_with_slice(b);
                }
                continue;
            }
            Edit::Overwrite(place, new) => (at(place)..len.min(at(place) + new.len()), *new),
            Edit::Insert(place, new) => (span(place, place), *new),
            Edit::Remove(from, to) => (span(from, to), &[][..]),
            Edit::Truncate(place) => (at(place)..len, &[][..]),
            Edit::Repeat { from, to, at } => (span(at, at), &bytes[span(from, to)]),
        };
        *bytes = [&bytes[..replaced.start], new, &bytes[replaced.end..]].concat();
    }
}
