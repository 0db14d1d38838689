//! The hash of a patched file. It passes over pages of zeros, so holes cost no time, and it does not
//! matter where a file system puts them.

use zeroize::Zeroizing;

const PAGE: usize = 4096;
static ZEROS: [u8; PAGE] = [0; PAGE];

pub(crate) struct ContentHash {
    pages: Zeroizing<blake3::Hasher>,
    numbers: blake3::Hasher,
    /// A page that has come in part, and its number.
    open: Zeroizing<Vec<u8>>,
    open_number: Option<u64>,
}

impl ContentHash {
    pub fn new() -> Self {
        let (pages, numbers, open_number) = Default::default();
        Self { pages, numbers, open: ZEROS.to_vec().into(), open_number }
    }

    /// Offsets must ascend. What is never given is zeros.
    pub fn add(&mut self, mut offset: u64, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let (number, within) = (offset / PAGE as u64, (offset % PAGE as u64) as usize);
            if self.open_number != Some(number) {
                self.close_page();
            }
            let len = if within == 0 && bytes.len() >= PAGE {
                let pages = bytes.as_chunks().0;
                self.add_pages(number, pages);
                pages.len() * PAGE
            } else {
                let len = bytes.len().min(PAGE - within);
                self.open[within..][..len].copy_from_slice(&bytes[..len]);
                self.open_number = Some(number);
                len
            };
            (offset, bytes) = (offset + len as u64, &bytes[len..]);
        }
    }

    fn close_page(&mut self) {
        if let Some(number) = self.open_number.take() {
            let page = std::mem::take(&mut self.open);
            self.add_pages(number, page.as_chunks().0);
            self.open = page;
            self.open.fill(0);
        }
    }

    fn add_pages(&mut self, mut number: u64, pages: &[[u8; PAGE]]) {
        for run in pages.split(|page| *page == ZEROS) {
            self.pages.update(run.as_flattened());
            for kept in number..number + run.len() as u64 {
                self.numbers.update(&kept.to_le_bytes());
            }
            number += run.len() as u64 + 1;
        }
    }

    pub fn finish(mut self, size: u64) -> [u8; 32] {
        self.close_page();
        let (pages, numbers) = (self.pages.finalize(), self.numbers.finalize());
        blake3::hash(&[pages.as_bytes(), numbers.as_bytes(), &size.to_le_bytes()[..]].concat())
            .into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_bytes_count_and_not_how_they_come() {
        let mut file = vec![0; 40_000];
        file[5000..13_000].fill(1);
        file[39_999] = 2;
        let hash = |file: &[u8], step: usize, skips_zeros: bool| {
            let mut hash = ContentHash::new();
            let pieces = (0..).step_by(step).zip(file.chunks(step));
            pieces
                .filter(|(_, it)| !skips_zeros || it.iter().any(|&byte| byte != 0))
                .for_each(|(offset, it)| hash.add(offset, it));
            hash.finish(file.len() as u64)
        };
        let whole = hash(&file, file.len(), false);
        for step in [1, 512, 4096, 5000, 9000] {
            assert_eq!([hash(&file, step, false), hash(&file, step, true)], [whole; 2], "{step}");
        }
        assert_ne!(hash(&[&file[..], &[0]].concat(), 512, true), whole);
        file[4096..20_480].rotate_right(4096);
        assert_ne!(hash(&file, 512, true), whole);
    }
}
