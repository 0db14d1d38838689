//! Each kind of damage, at the code's limit and one past it.

use std::io::{self, IoSliceMut};
use std::ops::Range;
use std::slice::from_ref;
use std::sync::LazyLock;

use sivcrypt_format::{Error, Input, ReadAt, Repairer};
use sivcrypt_tests::{Rng, random_bytes};

use crate::model::{self, BLOCK, BODY, GROUP};
use crate::sample::{GROUP_BLOCKS, LARGE, LIMIT, Sample, blocks, check, inputs, unlock, written};

/// 247 data blocks, and two rows of parity.
static MEDIUM: LazyLock<Sample> = LazyLock::new(|| Sample::new(1_000_000, 20));
const MEDIUM_LIMIT: usize = 64;

#[test]
fn the_smallest_file_survives_any_flipped_bit_but_not_one_in_each_block() {
    let sample = Sample::new(0, 5);
    assert_eq!(sample.blocks(), 2);
    let fields = (0..200).chain(BLOCK - 8..BLOCK + 40).chain(2 * BLOCK - 5..2 * BLOCK);
    for at in fields {
        sample.survives(&sample.edited(|file| file[at] ^= 1 << (at % 8)), 1);
    }
    // This one makes the block's mark a header's version.
    sample.survives(&sample.edited(|file| file[8] ^= 0x80), 1);
    sample.is_past_the_limit(
        &sample.edited(|file| (file[100], file[BLOCK + 100]) = (!file[100], !file[BLOCK + 100])),
    );
}

#[test]
fn small_files_survive_the_loss_of_either_half_or_anything_between() {
    for (len, data_blocks) in [(1000, 1), (5000, 2), (100_000, 25), (128_000, 32)] {
        let sample = Sample::new(len, 5);
        assert_eq!(sample.blocks(), 2 * data_blocks);
        for start in [0, 1, data_blocks / 2, data_blocks] {
            sample.survives(&sample.zeroed(start..start + data_blocks), data_blocks);
        }
        sample.is_past_the_limit(&sample.zeroed(0..data_blocks + 1));
    }
}

#[test]
fn flipped_bits_are_mended_until_one_column_has_too_many() {
    let (sample, mut rng) = (Sample::new(1_000_000, 50), Rng::with_seed(1));
    for _ in 0..4 {
        let mut file = sample.file.clone();
        for column in 0..32 {
            let mut members: Vec<_> = (column..sample.blocks()).step_by(32).collect();
            rng.shuffle(&mut members);
            members[..4]
                .iter()
                .for_each(|block| file[block * BLOCK + rng.usize(..BLOCK)] ^= 1 << rng.u8(..8));
        }
        sample.survives(&file, 128);
        assert_eq!(check(&file).margin_used_percent, 100);
    }
    let flipped =
        |count| sample.edited(|file| (0..count).for_each(|j| file[(3 + 32 * j) * BLOCK + 99] ^= 4));
    assert_eq!(check(&flipped(1)).margin_used_percent, 25);
    assert_eq!(check(&flipped(5)).margin_used_percent, 125);
    sample.is_past_the_limit(&flipped(5));
}

#[test]
fn a_zeroed_run_is_mended_anywhere_in_a_large_file() {
    for start in [0, 4096 - 100, GROUP_BLOCKS] {
        LARGE.survives(&LARGE.zeroed(start..start + LIMIT), LIMIT);
        LARGE.is_past_the_limit(&LARGE.zeroed(start..start + LIMIT + 1));
    }
    // Each group has a limit of its own.
    LARGE.survives(&LARGE.zeroed(GROUP_BLOCKS - LIMIT..GROUP_BLOCKS + LIMIT), 2 * LIMIT);
    LARGE.is_past_the_limit(&LARGE.zeroed(GROUP_BLOCKS - LIMIT - 1..GROUP_BLOCKS + 1));
}

#[test]
fn a_stream_that_fills_its_group_ends_in_an_empty_one() {
    let len = (GROUP - 5000..).find(|len| 111 + len + 16 * (len / 65536 + 1) == GROUP).unwrap();
    let sample = Sample::new(len, 1);
    assert_eq!(sample.blocks(), 4096 + 64 + 1 + 64);
    sample.survives(&sample.zeroed(4160..4160 + 64), 64);
    assert!(check(&sample.file[..4160 * BLOCK]).truncated);
}

#[test]
fn at_100_percent_all_data_can_go() {
    let sample = Sample::new(2_075_000, 100);
    assert_eq!(sample.blocks(), 511 + 512);
    sample.survives(&sample.zeroed(0..512), 512);
    sample.is_past_the_limit(&sample.zeroed(0..513));
}

#[test]
fn a_cut_tail_is_mended_while_only_parity_is_gone() {
    for (sample, limit) in [(&Sample::new(1000, 5), 1), (&*MEDIUM, MEDIUM_LIMIT), (&*LARGE, LIMIT)]
    {
        let cut = |bytes| &sample.file[..sample.file.len() - bytes];
        sample.survives(cut(1), 1);
        sample.survives(cut(limit * BLOCK), limit);
        sample.is_past_the_limit(cut(limit * BLOCK + 1));
    }
    LARGE.is_past_the_limit(&LARGE.file[..GROUP_BLOCKS * BLOCK]);
}

#[test]
fn what_follows_the_end_is_ignored() {
    let (noise, other) =
        (random_bytes(&mut Rng::with_seed(2), 1_500_000), Sample::new(5000, 20).file);
    for (tail, is_a_file) in
        [(&[0][..], false), (&noise, false), (&other, true), (&MEDIUM.file, true)]
    {
        let mut file = [&MEDIUM.file, tail].concat();
        MEDIUM.survives(&file, 0);
        let report = check(&file);
        assert_eq!(
            (report.is_whole(), report.trailing_bytes, report.trailing_file),
            (true, true, is_a_file)
        );
        if !is_a_file {
            file[blocks(MEDIUM.blocks() - MEDIUM_LIMIT..MEDIUM.blocks())].fill(0);
            MEDIUM.survives(&file, MEDIUM_LIMIT);
        }
    }
    assert!(!check(&MEDIUM.file).trailing_bytes);
}

#[test]
fn blocks_of_another_file_count_as_lost() {
    let other = Sample::new(MEDIUM.plaintext.len(), 20).file;
    let mixed = |run: Range<usize>| {
        MEDIUM.edited(|file| file[blocks(run.clone())].copy_from_slice(&other[blocks(run)]))
    };
    MEDIUM.survives(&mixed(0..7), 7);
    MEDIUM.survives(&mixed(9..9 + MEDIUM_LIMIT), MEDIUM_LIMIT);
    MEDIUM.survives(&mixed(MEDIUM.blocks() - MEDIUM_LIMIT..MEDIUM.blocks()), MEDIUM_LIMIT);
    MEDIUM.is_past_the_limit(&mixed(9..10 + MEDIUM_LIMIT));
    // Eight votes each.
    assert!(check(&mixed(0..8)).contradictory);

    // Blocks that are not at their own offset have no vote.
    let shifted = MEDIUM.edited(|file| {
        file[blocks(0..MEDIUM_LIMIT)].copy_from_slice(&other[blocks(1..MEDIUM_LIMIT + 1)])
    });
    MEDIUM.survives(&shifted, MEDIUM_LIMIT);
}

#[test]
fn a_small_file_written_over_a_large_one_is_not_repaired_away() {
    let small = Sample::new(10, 20).file;
    assert!(
        check(&MEDIUM.edited(|file| file[..small.len()].copy_from_slice(&small))).contradictory
    );
}

#[test]
fn stray_blocks_of_the_same_file_do_not_end_a_group() {
    for from in [GROUP_BLOCKS - 100, GROUP_BLOCKS] {
        let file = LARGE.edited(|file| file.copy_within(blocks(from..from + LIMIT), 50 * BLOCK));
        assert!(written(Repairer::new(Input::stream(&file[..]))).unwrap() == LARGE.file);
    }
}

#[test]
fn inserted_bytes_cost_at_most_one_block() {
    for (at, len, lost) in [
        (0, 1, 0),
        (5, 3, 1),
        (100 * BLOCK, 3 << 20, 0),
        (500_000, 777, 1),
        (MEDIUM.file.len() - 1, 9, 1),
    ] {
        let file = MEDIUM.edited(|file| drop(file.splice(at..at, vec![!file[at]; len])));
        assert!(written(Repairer::new(Input::positioned(&file[..]))).unwrap() == MEDIUM.file);
        assert_eq!((check(&file).lost_blocks, check(&file).is_whole()), (lost, false));
        for input in inputs(&file) {
            let mut output = Vec::new();
            assert!(unlock(input.salvage(true)).unwrap().copy_to(&mut output).unwrap().is_intact());
            assert!(output == MEDIUM.plaintext);
        }
    }
}

#[test]
fn removed_bytes_cost_the_blocks_that_they_touch() {
    for (sample, start, limit) in
        [(&*MEDIUM, 0, MEDIUM_LIMIT), (&*MEDIUM, 99, MEDIUM_LIMIT), (&*LARGE, 4000, LIMIT)]
    {
        let at = start * BLOCK + 9;
        let without = |len| [&sample.file[..at], &sample.file[at + len..]].concat();
        sample.survives(&without(limit * BLOCK - 9), limit);
        sample.is_past_the_limit(&without(limit * BLOCK + 100));
    }
}

#[test]
fn salvage_keeps_what_lies_around_a_gap_at_the_right_offsets() {
    let zeroed = LARGE.zeroed(4000..GROUP_BLOCKS + 10);
    let removed =
        LARGE.edited(|file| drop(file.drain(4000 * BLOCK + 1..(GROUP_BLOCKS + 10) * BLOCK)));
    for file in [zeroed, removed] {
        assert_eq!(check(&file).lost, from_ref(&((4000 * BODY) as u64..GROUP as u64)));
        for input in inputs(&file) {
            let mut output = Vec::new();
            let findings = unlock(input.salvage(true)).unwrap().copy_to(&mut output).unwrap();
            assert_eq!(findings.lost(), from_ref(&(247 << 16..254 << 16)));
            let mut expected = LARGE.plaintext.clone();
            expected[247 << 16..254 << 16].fill(0);
            assert!(output == expected);
        }
    }
}

#[test]
fn a_gap_longer_than_the_input_is_not_filled() {
    for (group, position) in [(0, 4000), (1, 0), (u32::MAX, 0)] {
        let mut file = MEDIUM.file[blocks(0..41)].to_vec();
        let stray = &mut file[blocks(40..41)];
        stray[10..12].copy_from_slice(&u16::to_le_bytes(position));
        stray[12..16].copy_from_slice(&group.to_le_bytes());
        stray[16..20].copy_from_slice(&((u32::from(position) + 1) * BODY as u32).to_le_bytes());
        model::seal(stray);
        assert!(check(&file).truncated);
        for input in inputs(&file) {
            let mut output = Vec::new();
            assert!(
                !unlock(input.salvage(true)).unwrap().copy_to(&mut output).unwrap().is_intact()
            );
            assert!(output.len() < file.len() && output[..2 << 16] == MEDIUM.plaintext[..2 << 16]);
        }
    }
}

/// A disk on which every read that touches some blocks fails.
struct BadSectors(Range<usize>, fn() -> io::Error);

impl ReadAt for BadSectors {
    fn size(&self) -> io::Result<u64> {
        MEDIUM.file.size()
    }

    fn read_at(&self, buffers: &mut [IoSliceMut<'_>], offset: u64) -> io::Result<usize> {
        let (count, bad) = (MEDIUM.file.read_at(buffers, offset)?, blocks(self.0.clone()));
        if (offset as usize) < bad.end && offset as usize + count > bad.start && count > 0 {
            Err(self.1())
        } else {
            Ok(count)
        }
    }
}

#[test]
fn unreadable_blocks_count_as_lost() {
    let media_error = || io::Error::from_raw_os_error(if cfg!(windows) { 23 } else { 5 });
    let read = |run: Range<usize>, error| {
        let (disk, mut output) = (BadSectors(run, error), Vec::new());
        let plaintext = unlock(Input::positioned(&disk)).and_then(|file| file.decrypt(&mut output));
        [
            plaintext.map(|_| output == MEDIUM.plaintext),
            written(Repairer::new(Input::positioned(&disk))).map(|file| file == MEDIUM.file),
        ]
    };
    for start in [0, 100, MEDIUM.blocks() - MEDIUM_LIMIT] {
        assert!(matches!(read(start..start + MEDIUM_LIMIT, media_error), [Ok(true), Ok(true)]));
    }
    assert!(matches!(read(0..MEDIUM_LIMIT + 1, media_error), [Err(_), Err(_)]));
    assert!(matches!(read(100..101 + MEDIUM_LIMIT, media_error), [Err(_), Err(_)]));

    // A share that has gone away is no damage.
    assert!(matches!(
        read(100..101, || io::ErrorKind::TimedOut.into()),
        [Err(Error::Read(_)), Err(Error::Read(_))]
    ));
}
