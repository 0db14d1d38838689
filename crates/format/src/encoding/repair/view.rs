//! Unwrapping at any position, from many threads at once.

use std::collections::BTreeSet;
use std::io::{self, IoSliceMut, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Mutex;

use sivcrypt_core::gf256::Multiplier;

use super::blocks::Blocks;
use super::group::{Compare, Group};
use super::layout::{
    BLOCK_SIZE, BODY, BODY_SIZE, Block, BlockLabel, Family, GROUP_SIZE, stream_offset,
};
use super::monitor::RepairMonitor;
use super::scan::{Scanner, Sighting};
use super::source::BlockSource;
use crate::base::threads::lock;
use crate::io::transfer::uninterrupted;

/// The blocks in one read: few enough to stay in the cache until they are checked and copied.
const BLOCKS_PER_READ: usize = 33;

/// Threads that work side by side can be on both sides of a group's end.
const GROUPS_KEPT: usize = 2;

/// The stream in a file whose blocks are at their own offsets. Each call brings its own cursor.
///
/// It reads only the blocks that are asked for, and at a lost one all of that group.
pub struct BlockView {
    family: Family,
    len: u64,
    /// Whether a block stated `len`. If not, the file was cut.
    has_end: bool,
    multiplier: Multiplier,
    monitor: RepairMonitor,
    spare_buffers: Mutex<Vec<Blocks>>,
    mended: Mutex<Mended>,
}

#[derive(Default)]
struct Mended {
    /// The newest is last.
    groups: Vec<Group>,
    recorded: BTreeSet<u32>,
}

impl BlockView {
    /// `None` if the file's last good block is displaced, so that it must be read in order.
    pub fn open(
        file: &mut (impl Read + Seek),
        family: Family,
        multiplier: Multiplier,
        monitor: RepairMonitor,
    ) -> io::Result<Option<Self>> {
        let last = last_block(file, family)?;
        let Some(Sighting { label, .. }) = last.filter(|found| found.is_in_place()) else {
            return Ok(None);
        };
        let has_end = label.stream_len().is_some();
        monitor.update(|report| report.truncated |= !has_end);
        Ok(Some(Self {
            family,
            len: stream_offset(label.group) + label.count as u64,
            has_end,
            multiplier,
            monitor,
            spare_buffers: Mutex::default(),
            mended: Mutex::default(),
        }))
    }

    /// The length of the stream, or of what is left of it.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Reads from `offset` of the stream. Blocks that cannot be rebuilt give zeros.
    pub fn read_at(
        &self,
        file: &mut (impl Read + Seek),
        buffers: &mut [IoSliceMut<'_>],
        offset: u64,
    ) -> io::Result<usize> {
        let room: u64 = buffers.iter().map(|buffer| buffer.len() as u64).sum();
        if room == 0 || offset >= self.len {
            return Ok(0);
        }
        let group = (offset / GROUP_SIZE as u64) as u32;
        let (start, group_len) = ((offset % GROUP_SIZE as u64) as usize, self.group_len(group));
        let end = (start as u64 + room).min(group_len as u64) as usize;

        let mut scatter = Scatter { buffers: buffers.iter_mut(), room: &mut [] };
        self.each_block(
            file,
            group,
            start / BODY_SIZE..end.div_ceil(BODY_SIZE),
            |position, body| {
                let at = position * BODY_SIZE;
                scatter.put(&body[start.saturating_sub(at)..BODY_SIZE.min(end - at)]);
            },
        )?;
        if end == group_len && self.monitor.checks_parity() {
            self.check_end(file, group)?;
            if self.len == stream_offset(group) + GROUP_SIZE as u64 {
                self.check_end(file, group + 1)?;
            }
        }
        Ok(end - start)
    }

    fn group_len(&self, group: u32) -> usize {
        (self.len - stream_offset(group)).min(GROUP_SIZE as u64) as usize
    }

    /// Checks the blocks that no read of data needs.
    fn check_end(&self, file: &mut (impl Read + Seek), group: u32) -> io::Result<()> {
        let shape = self.family.shape(group, self.group_len(group));
        self.each_block(file, group, shape.data - 1..shape.blocks(), |_, _| {})
    }

    fn each_block(
        &self,
        file: &mut (impl Read + Seek),
        group: u32,
        positions: Range<usize>,
        mut take: impl FnMut(usize, &[u8]),
    ) -> io::Result<()> {
        let spare = lock(&self.spare_buffers).pop();
        let mut buffer = spare.map_or_else(|| Blocks::with_capacity(BLOCKS_PER_READ), Ok)?;
        for first in positions.clone().step_by(BLOCKS_PER_READ) {
            let count = BLOCKS_PER_READ.min(positions.end - first);
            buffer.grow_to(count);
            read_blocks(file, self.family.offset(group, first), &mut buffer[..count])?;
            for (position, block) in (first..).zip(&buffer[..count]) {
                let place = BlockLabel::read(block)
                    .map(|label| (label.family, label.group, label.position));
                if place == Some((self.family, group, position)) {
                    take(position, &block[BODY]);
                } else {
                    let mut mended = lock(&self.mended);
                    let body = self.mend(file, group, &mut mended)?.body(position);
                    take(position, body.unwrap_or(&[0; BODY_SIZE]));
                }
            }
        }
        lock(&self.spare_buffers).push(buffer);
        Ok(())
    }

    fn mend<'m>(
        &self,
        file: &mut (impl Read + Seek),
        number: u32,
        mended: &'m mut Mended,
    ) -> io::Result<&'m Group> {
        if let Some(index) = mended.groups.iter().position(|group| group.number == number) {
            return Ok(&mended.groups[index]);
        }
        let mut group = match mended.groups.len() {
            GROUPS_KEPT => mended.groups.remove(0),
            _ => Group::new(self.family)?,
        };
        group.restart(number);
        let len = self.group_len(number);
        group.len = (self.has_end || len == GROUP_SIZE).then_some(len);
        let start = file.seek(SeekFrom::Start(self.family.offset(number, 0)))?;
        let end = self.family.offset(number, self.family.shape(number, len).blocks());
        let mut source = BlockSource::new(Scanner::new(file, start), self.family);
        while uninterrupted(|| source.feed(&mut group, end))? {}
        group.mend(self.multiplier, Compare::Damaged)?;
        if mended.recorded.insert(number) {
            self.monitor.update(|report| {
                group.record(group.found, report);
                report.displaced |= source.has_displaced;
            });
        }
        mended.groups.push(group);
        Ok(&mended.groups[mended.groups.len() - 1])
    }
}

/// Searches backwards. In a whole file, that takes one block.
fn last_block(file: &mut (impl Read + Seek), family: Family) -> io::Result<Option<Sighting>> {
    let (mut end, mut window) = (file.seek(SeekFrom::End(0))?, BLOCK_SIZE as u64);
    while end > 0 {
        let start = file.seek(SeekFrom::Start(end.saturating_sub(window)))?;
        let (mut scanner, mut last) = (Scanner::new(&mut *file, start), None);
        while let Some(found) = uninterrupted(|| Ok(scanner.next(end)?.map(|(found, _)| found)))? {
            last = if found.label.family == family { Some(found) } else { last };
        }
        if last.is_some() {
            return Ok(last);
        }
        (end, window) = (start, (window * 4).min(1 << 20));
    }
    Ok(None)
}

/// What lies past the end of the file reads as zeros.
fn read_blocks(file: &mut (impl Read + Seek), offset: u64, blocks: &mut [Block]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    let mut room = blocks.as_flattened_mut();
    while !room.is_empty() {
        match uninterrupted(|| file.read(room))? {
            0 => break,
            count => room = &mut room[count..],
        }
    }
    room.fill(0);
    Ok(())
}

/// Fills buffers one after the other.
struct Scatter<'a, 'b> {
    buffers: std::slice::IterMut<'a, IoSliceMut<'b>>,
    room: &'a mut [u8],
}

impl Scatter<'_, '_> {
    fn put(&mut self, mut bytes: &[u8]) {
        loop {
            let len = bytes.len().min(self.room.len());
            let (target, room) = std::mem::take(&mut self.room).split_at_mut(len);
            target.copy_from_slice(&bytes[..len]);
            (self.room, bytes) = (room, &bytes[len..]);
            if bytes.is_empty() {
                return;
            }
            let Some(next) = self.buffers.next() else { return };
            self.room = next;
        }
    }
}
