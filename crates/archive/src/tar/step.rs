//! The steps of a patch, which give a file from its first byte to its last.

use std::collections::BTreeMap;

use crate::fields::{Fields, put_number};

/// The name that tar sees on each member of a patch.
pub(crate) const NAME: &[u8] = b"@sivcrypt-patch";
/// The most that one of those members holds.
pub(super) const MOST_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy)]
pub(crate) enum Step<'a> {
    New(&'a [u8]),
    Hole(u64),
    /// A range of the base.
    Copy {
        from: u64,
        len: u64,
    },
}

impl<'a> Step<'a> {
    pub fn len(self) -> u64 {
        match self {
            Self::New(bytes) => bytes.len() as u64,
            Self::Hole(len) | Self::Copy { len, .. } => len,
        }
    }

    pub(super) fn write_to(self, output: &mut Vec<u8>) {
        output.push(match self {
            Self::New(_) => 0,
            Self::Hole(_) => 1,
            Self::Copy { .. } => 2,
        });
        put_number(output, self.len());
        match self {
            Self::New(bytes) => output.extend_from_slice(bytes),
            Self::Hole(_) => {}
            Self::Copy { from, .. } => put_number(output, from),
        }
    }

    fn take_from(input: &mut &'a [u8]) -> Option<Self> {
        let ([kind], len) = (input.array().ok()?, input.number::<u64>().ok().filter(|&it| it > 0)?);
        Some(match kind {
            0 => Self::New(input.split_off(..len.try_into().ok()?)?),
            1 => Self::Hole(len),
            2 => Self::Copy { from: input.number().ok()?, len },
            _ => return None,
        })
    }
}

/// Reads the steps of one patch. No byte of the base may be copied twice, so a file never has more
/// data than its chain holds.
#[derive(Default)]
pub(super) struct Steps {
    /// In the file.
    pub position: u64,
    /// The end of each range that was copied, by its start.
    copied: BTreeMap<u64, u64>,
}

impl Steps {
    /// The next step, with its offset in the file, unless it breaks a rule.
    pub fn next<'a>(&mut self, input: &mut &'a [u8]) -> Option<(u64, Step<'a>)> {
        let (offset, step) = (self.position, Step::take_from(input)?);
        self.position = offset.checked_add(step.len())?;
        if let Step::Copy { from, len } = step {
            let end = from.checked_add(len)?;
            if self.copied.range(..end).next_back().is_some_and(|(_, &other)| other > from) {
                return None;
            }
            self.copied.insert(from, end);
        }
        Some((offset, step))
    }
}
