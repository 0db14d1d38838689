//! An index's rows in memory. A small archive can hold gigabytes of long names, so where rows are
//! long they are kept compressed.

use std::io;
use std::sync::{Mutex, PoisonError};

/// A small page is quick to look into, and one of many rows compresses what they share.
const LEAST_BYTES: usize = 16 << 10;
const LEAST_ROWS: usize = 32;
/// A page whose rows are longer than this on average is compressed.
const ROW_BYTES: usize = 128;

struct Page {
    /// Where it starts among the bytes of all pages, uncompressed.
    start: u32,
    len: usize,
    /// Compressed, if there are fewer than `len`.
    bytes: Box<[u8]>,
}

#[derive(Default)]
pub(crate) struct Pages {
    full: Vec<Page>,
    last: Vec<u8>,
    last_start: u32,
    last_rows: usize,
    /// The compressed page that was read last, by its start. Most reading is in order.
    unpacked: Mutex<Option<(u32, Vec<u8>)>>,
}

impl Pages {
    /// Gives the row's position. All rows together must stay below 4 GiB.
    pub fn push(&mut self, row: &[u8]) -> io::Result<u32> {
        if self.last.len() >= LEAST_BYTES && self.last_rows >= LEAST_ROWS {
            let len = self.last.len();
            let is_long = len > ROW_BYTES * self.last_rows;
            let packed = is_long.then(|| zstd::bulk::compress(&self.last, 1)).transpose()?;
            let bytes = packed.as_deref().filter(|it| it.len() < len).unwrap_or(&self.last);
            let mut copy = Vec::new();
            copy.try_reserve_exact(bytes.len())?;
            copy.extend_from_slice(bytes);
            self.full.push(Page { start: self.last_start, len, bytes: copy.into() });
            (self.last_start, self.last_rows) = (self.last_start + len as u32, 0);
            self.last.clear();
        }
        let position = self.last_start + self.last.len() as u32;
        self.last.extend_from_slice(row);
        self.last_rows += 1;
        Ok(position)
    }

    pub fn shrink_to_fit(&mut self) {
        self.last.shrink_to_fit();
    }

    /// Shows `read` the bytes from a row's start.
    pub fn with<T>(&self, position: u32, read: impl FnOnce(&[u8]) -> T) -> T {
        if let Some(at) = position.checked_sub(self.last_start) {
            return read(&self.last[at as usize..]);
        }
        let page = &self.full[self.full.partition_point(|page| page.start <= position) - 1];
        let at = (position - page.start) as usize;
        if page.bytes.len() == page.len {
            return read(&page.bytes[at..]);
        }
        let mut unpacked = self.unpacked.lock().unwrap_or_else(PoisonError::into_inner);
        unpacked.take_if(|(start, _)| *start != page.start);
        let (_, bytes) = unpacked.get_or_insert_with(|| {
            (page.start, zstd::bulk::decompress(&page.bytes, page.len).expect("we compressed it"))
        });
        read(&bytes[at..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_rows_take_little_room_and_come_back_in_any_order() {
        let row = |number: usize| {
            format!("{number}{}", "x".repeat(if number < 1000 { 30_000 } else { 20 })).into_bytes()
        };
        let mut pages = Pages::default();
        let positions: Vec<_> = (0..20_000).map(|it| pages.push(&row(it)).unwrap()).collect();
        assert!(pages.full.iter().map(|page| page.bytes.len()).sum::<usize>() < 20_000 * 30);
        for number in (0..20_000).map(|it| it * 7919 % 20_000) {
            assert!(pages.with(positions[number], |bytes| bytes.starts_with(&row(number))));
        }
    }
}
