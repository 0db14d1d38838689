use std::ops::Range;

/// The state of a file's repair blocks, as far as they were read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RepairReport {
    /// The amount of repair data, from 1 to 100.
    pub parity_percent: u8,
    /// The blocks of 4 KiB that are damaged, unreadable or missing, parity included.
    pub lost_blocks: u64,
    /// How much of the parity it takes to rebuild them, in the worst place. Above 100, it is too
    /// little. Blocks that another copy had do not count.
    pub margin_used_percent: u32,
    /// What cannot be rebuilt, in bytes of the container without its repair data.
    pub lost: Vec<Range<u64>>,
    /// Whether the file's end is lost, so that its true length is unknown.
    pub truncated: bool,
    /// Whether good blocks lie in the wrong place, as after bytes were inserted or removed.
    pub displaced: bool,
    /// Whether good blocks contradict each other, as when two files that start alike are mixed.
    pub contradictory: bool,
    /// Whether bytes follow the last block. They are no damage. Only a [`Repairer`] looks.
    ///
    /// [`Repairer`]: crate::Repairer
    pub trailing_bytes: bool,
    /// Whether those bytes seem to hold another sivcrypt file, or a part of one.
    pub trailing_file: bool,
    /// How much longer the file is than it was written, as when it is a tar around a sivcrypt file.
    pub foreign_bytes: u64,
}

impl RepairReport {
    /// Whether every block is good and in its place.
    pub fn is_whole(&self) -> bool {
        self.lost_blocks == 0 && !self.displaced && self.is_repairable()
    }

    /// Whether the original file can be had, which is also true of a whole one.
    pub fn is_repairable(&self) -> bool {
        self.lost.is_empty() && !self.truncated && !self.contradictory
    }

    /// Whether there was damage, and nothing is lost to it.
    pub fn was_mended(&self) -> bool {
        !self.is_whole() && self.is_repairable()
    }

    /// Whether writing the file anew would lose more than about a block of something else.
    pub fn holds_more(&self) -> bool {
        self.trailing_file || self.foreign_bytes > 4096
    }

    pub(crate) fn add_lost(&mut self, range: Range<u64>) {
        // Threads come upon the groups in any order.
        let at = self.lost.partition_point(|other| other.start < range.start);
        self.lost.insert(at, range);
        for next in [at + 1, at] {
            if next > 0 && self.lost.get(next).is_some_and(|r| r.start == self.lost[next - 1].end) {
                self.lost[next - 1].end = self.lost.remove(next).end;
            }
        }
    }

    /// What cannot be mended, in words.
    pub(crate) fn losses(&self) -> String {
        const SHOWN: usize = 8;
        let mut parts = Vec::new();
        if !self.lost.is_empty() {
            let total: u64 = self.lost.iter().map(|range| range.end - range.start).sum();
            let spans = self.lost.iter().map(|range| format!("{}-{}", range.start, range.end - 1));
            let more =
                (self.lost.len() > SHOWN).then(|| format!("and {} more", self.lost.len() - SHOWN));
            let spans = Vec::from_iter(spans.take(SHOWN).chain(more)).join(", ");
            parts.push(format!("{total} bytes of the container are lost ({spans})"));
        }
        parts.extend(self.truncated.then(|| "the file's end is lost".into()));
        parts.extend(self.contradictory.then(|| "its blocks seem to come from two files".into()));
        parts.join("; ")
    }
}
