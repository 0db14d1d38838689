//! Ranges, verifying and salvage.

use std::io::{self, IoSliceMut, Read, Seek, SeekFrom};
use std::sync::atomic::{AtomicU64, Ordering};

use sivcrypt_format::*;
use sivcrypt_tests::pattern;

use crate::{
    HEADER, SEALED, SEGMENT, both_inputs, dead, decryptor, key, key_bytes, model, seal, unlock,
};

fn range(input: Input, offset: Offset, length: Option<usize>) -> (Vec<u8>, Result<u64, Error>) {
    let mut output = Vec::new();
    let result =
        unlock(input).range(offset, length.map(|length| length as u64)).decrypt(&mut output);
    (output, result)
}

#[test]
fn a_range_is_that_slice_of_the_plaintext() {
    for len in [0, 100, 2 * SEGMENT, 5 * SEGMENT + 100] {
        let (plaintext, edges) =
            (pattern(len), [0, 1, SEGMENT - 1, SEGMENT, 2 * SEGMENT, len, len + 1, 9 * SEGMENT]);
        let file = seal(dead().key(key(1)), &plaintext);
        for (offset, length) in edges.into_iter().flat_map(|offset| {
            edges.map(|length| (offset, Some(length).filter(|&length| length < 9 * SEGMENT)))
        }) {
            let expected = |start: usize| {
                &plaintext[start.min(len)..length.map_or(len, |length| len.min(start + length))]
            };
            for input in both_inputs(&file) {
                let (output, result) = range(input, Offset::FromStart(offset as u64), length);
                assert!(
                    output == expected(offset) && result.unwrap() == output.len() as u64,
                    "{offset}, {length:?} of {len}"
                );
            }
            let (output, result) =
                range(Input::positioned(&file[..]), Offset::FromEnd(offset as u64), length);
            assert!(
                result.is_ok() && output == expected(len.saturating_sub(offset)),
                "-{offset}, {length:?} of {len}"
            );
        }
        assert!(matches!(
            range(Input::stream(&file[..]), Offset::FromEnd(1), None).1,
            Err(Error::NotSeekable)
        ));
    }
}

#[test]
fn a_tail_of_a_truncated_file_fails_and_its_middle_does_not() {
    let file = seal(dead().key(key(1)), &pattern(5 * SEGMENT));
    for cut in [&file[..HEADER + 3 * SEALED], &file[..HEADER + 3 * SEALED + 999]] {
        for offset in
            [Offset::FromEnd(70_000), Offset::FromStart(70_000), Offset::FromStart(1 << 40)]
        {
            let (output, result) = range(Input::positioned(cut), offset, None);
            assert!(
                output.is_empty() && matches!(result, Err(Error::Truncated | Error::BadEnd { .. }))
            );
        }
        assert!(range(Input::stream(cut), Offset::FromStart(1 << 40), Some(1)).1.is_err());
        for input in both_inputs(cut) {
            assert_eq!(range(input, Offset::FromStart(70_000), Some(70_000)).1.unwrap(), 70_000);
        }
    }
}

/// A container of 10 GiB, which holds zeros except for its header and its last 40 segments.
struct Huge {
    header: Vec<u8>,
    tail: Vec<u8>,
    read: AtomicU64,
}

const HUGE_SEGMENTS: u64 = 10 << 14;
const TAIL_START: u64 = HEADER as u64 + (HUGE_SEGMENTS - 40) * SEALED as u64;

impl ReadAt for Huge {
    fn size(&self) -> io::Result<u64> {
        Ok(TAIL_START + self.tail.len() as u64)
    }

    fn read_at(&self, buffers: &mut [IoSliceMut<'_>], offset: u64) -> io::Result<usize> {
        match offset {
            ..111 => self.header.read_at(buffers, offset),
            TAIL_START.. => self.tail.read_at(buffers, offset - TAIL_START),
            _ => io::repeat(0).take(TAIL_START - offset).read_vectored(buffers),
        }
        .inspect(|&count| _ = self.read.fetch_add(count as u64, Ordering::SeqCst))
    }
}

struct HugeCursor<'a>(&'a Huge, u64);

impl Read for HugeCursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0
            .read_at(&mut [IoSliceMut::new(buffer)], self.1)
            .inspect(|&count| self.1 += count as u64)
    }
}

impl Seek for HugeCursor<'_> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.1 = match target {
            SeekFrom::Start(offset) => offset,
            SeekFrom::Current(step) => self.1.wrapping_add_signed(step),
            SeekFrom::End(step) => self.0.size()?.wrapping_add_signed(step),
        };
        Ok(self.1)
    }
}

#[test]
fn one_mib_from_ten_gib_reads_under_two() {
    let (file_key, plaintext) = ([6; 32], pattern(40 * SEGMENT));
    let mut tail = vec![0; 16];
    for (index, data) in (HUGE_SEGMENTS - 40..).zip(plaintext.chunks(SEGMENT).chain([&[][..]])) {
        tail.extend(model::segment(&file_key, index, &tail[tail.len() - 16..], data));
    }
    let header = model::header(
        model::PARAMS,
        &[model::key_slot(&key_bytes(1), &[0; 12], &file_key)],
        &file_key,
    );
    let huge = Huge { header, tail: tail.split_off(16), read: 0.into() };
    let (back, length) = ((2 << 20) + 5, 1 << 20);
    let check = |output: Vec<u8>| {
        assert!(output == plaintext[plaintext.len() - back..][..length]);
        assert!(huge.read.swap(0, Ordering::SeqCst) < 2 << 20);
    };

    check(
        range(Input::positioned(&huge), Offset::FromStart((10 << 30) - back as u64), Some(length))
            .0,
    );
    check(range(Input::positioned(&huge), Offset::FromEnd(back as u64), Some(length)).0);
    let (mut reader, mut output) =
        (decryptor().reader(Input::seekable(HugeCursor(&huge, 0))).unwrap(), vec![0; length]);
    assert_eq!(reader.seek(SeekFrom::End(-(back as i64))).unwrap(), (10 << 30) - back as u64);
    reader.read_exact(&mut output).unwrap();
    check(output);
}

#[test]
fn salvage_keeps_every_segment_that_verifies() {
    let plaintext = pattern(20 * SEGMENT + 500);
    let mut file = seal(dead().key(key(1)), &plaintext);
    // A damaged tag, here that of segment 7, also loses the segment after it.
    for position in [SEALED + 3, 8 * SEALED - 1, 15 * SEALED] {
        file[HEADER + position] ^= 1;
    }
    let middle = [SEGMENT..2 * SEGMENT, 7 * SEGMENT..9 * SEGMENT, 15 * SEGMENT..16 * SEGMENT];
    let cases = [
        (file.len(), plaintext.len(), None),
        (HEADER + 18 * SEALED + 5, 18 * SEGMENT, None),
        (HEADER + 18 * SEALED + 116, 18 * SEGMENT + 100, Some(18 * SEGMENT)),
    ];
    for (stored, len, lost_end) in cases {
        let lost: Vec<_> = middle.iter().cloned().chain(lost_end.map(|start| start..len)).collect();
        let mut expected = plaintext[..len].to_vec();
        lost.iter().for_each(|range| expected[range.clone()].fill(0));
        for (salvaged, verified) in
            both_inputs(&file[..stored]).into_iter().zip(both_inputs(&file[..stored]))
        {
            let mut output = Vec::new();
            for findings in [
                unlock(salvaged.salvage(true)).copy_to(&mut output).unwrap(),
                unlock(verified).verify().unwrap(),
            ] {
                assert!(
                    findings
                        .lost()
                        .iter()
                        .map(|range| range.start as usize..range.end as usize)
                        .eq(lost.clone())
                );
                assert_eq!(
                    (findings.bytes(), findings.end_fault().is_some()),
                    (len as u64, stored < file.len())
                );
                assert!(!findings.is_intact());
            }
            assert!(output == expected);
        }
    }
}
