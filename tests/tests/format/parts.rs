//! Reading a part of a file needs that part, and no more.

use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::sync::atomic::{AtomicUsize, Ordering};

use sivcrypt_format::*;
use sivcrypt_tests::{Rng, pattern, random_bytes};

use crate::answers::{stored, unlocked, with_kit_key};
use crate::frames::{FRAME, text};
use crate::{
    HEADER, SEALED, SEGMENT, both_inputs, dead, decryptor, key, key_bytes, model, seal, unlock,
};

fn range(unlocked: Unlocked, start: usize, len: usize) -> Result<Vec<u8>, Error> {
    let (unlocked, mut part) =
        (unlocked.range(Offset::FromStart(start as u64), Some(len as u64)), Vec::new());
    unlocked.decrypt(&mut part).map(|_| part)
}

/// Counts the bytes that are read.
struct Counted<'a>(Cursor<&'a [u8]>, &'a AtomicUsize);

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| _ = self.1.fetch_add(count, Ordering::Relaxed))
    }
}

impl Seek for Counted<'_> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.0.seek(target)
    }
}

#[test]
fn a_range_is_good_right_up_to_damage_and_without_its_trailer() {
    for (name, start) in [
        ("format-v1/last-segment-changed", SEGMENT - 10),
        ("format-v1/first-segment-changed", SEGMENT),
        ("signatures/good-range", SEGMENT + 90),
    ] {
        for input in both_inputs(&stored(name)) {
            let part = range(unlocked(&with_kit_key(), input), start, 10);
            assert_eq!(part.expect(name), pattern(start + 10)[start..]);
        }
    }
}

#[test]
fn a_range_of_a_stream_expands_only_its_own_frames() {
    let no_table = stored("frames/no-table");
    let part = range(unlocked(&with_kit_key(), Input::stream(&no_table[..])), FRAME - 10, 10);
    assert_eq!(part.unwrap(), [0; 10]);

    let plaintext = text(FRAME + 10);
    let mut frames =
        model::frames_in(&key_bytes(1), &seal(dead().key(key(1)).compress(1), &plaintext));
    // The first block now uses a table of literals that no block has given.
    let has_window = frames[4] & 0x20 == 0;
    frames[12 + usize::from(has_window)] |= 3;
    let file = model::with_frames(&key_bytes(1), &frames);
    assert!(range(unlock(Input::stream(&file[..])), 0, 10).is_err());
    assert_eq!(range(unlock(Input::stream(&file[..])), FRAME, 10).unwrap(), plaintext[FRAME..]);
}

#[test]
fn only_a_salvage_takes_a_range_without_a_good_table() {
    let file = stored("frames/entry-with-another-length");
    let first_bytes = |salvages| {
        range(unlocked(&with_kit_key(), Input::positioned(&file[..]).salvage(salvages)), 0, 10)
    };
    assert!(matches!(first_bytes(false), Err(Error::Frames(FrameFault::BadTable))));
    assert_eq!(first_bytes(true).unwrap(), [0; 10]);
}

#[test]
fn a_salvage_blames_the_tail_only_if_it_needs_it() {
    let mut writer = dead().key(key(1)).pad(true).build().unwrap().writer(Vec::new()).unwrap();
    writer.write_all(b"text").unwrap();
    let mut file = writer.finish_with_index(&pattern(3 * SEGMENT)).unwrap();
    file[HEADER + SEALED] ^= 1;
    let salvage = || unlock(Input::positioned(&file[..]).salvage(true));
    assert_eq!(range(salvage(), 1, 2).unwrap(), b"ex");
    assert!(matches!(
        salvage().verify().unwrap().other_faults(),
        [Error::Frames(FrameFault::DamagedTail)]
    ));

    let file = seal(dead().key(key(1)).pad(true), &pattern(3 * SEGMENT));
    let found = unlock(Input::positioned(&file[..HEADER + SEALED]).salvage(true)).verify().unwrap();
    let faults = (found.end_fault(), found.other_faults());
    assert!(matches!(faults, (Some(Error::Truncated), [])), "{faults:?}");
}

/// Zstandard would take any bytes in a block that it stored raw.
#[test]
fn a_frame_with_a_lost_segment_is_lost_even_if_it_would_expand() {
    let mut plaintext = random_bytes(&mut Rng::with_seed(1), 3 * SEGMENT);
    plaintext.resize(FRAME, 0);
    let mut file = seal(dead().key(key(1)).compress(1), &plaintext);
    file[HEADER + SEALED] ^= 1;
    let found = unlock(Input::positioned(&file[..]).salvage(true)).verify().unwrap();
    assert_eq!(found.lost().first(), Some(&(0..FRAME as u64)));
}

#[test]
fn an_index_is_read_by_the_table_unless_a_whole_read_has_passed_it() {
    let index = pattern(FRAME + 5000);
    let mut writer = dead().key(key(1)).pad(true).build().unwrap().writer(Vec::new()).unwrap();
    writer.write_all(b"text").unwrap();
    let file = writer.finish_with_index(&index).unwrap();
    let (mut reader, mut found) = (decryptor().reader(&file[..]).unwrap(), Vec::new());
    reader.keep_index();
    reader.select(1..3).unwrap();
    assert_eq!(io::read_to_string(&mut reader).unwrap(), "ex");
    reader.index().unwrap().read_to_end(&mut found).unwrap();
    assert!(found == index);
}

#[test]
fn a_seek_drops_what_was_read_ahead() {
    // Only frames that have to be expanded wait for another thread.
    let plaintext = text(12 * FRAME);
    let file = seal(dead().key(key(1)).compress(1), &plaintext);
    let (mut reader, mut part) =
        (unlock(Input::positioned(&file[..])).reader().unwrap(), vec![0; FRAME + 1]);
    for start in [0, 9 * FRAME, FRAME] {
        reader.seek(SeekFrom::Start(start as u64)).unwrap();
        reader.read_exact(&mut part).unwrap();
        assert!(part == plaintext[start..][..part.len()]);
    }
}

#[test]
fn a_seek_within_a_segment_reads_nothing_and_a_stream_only_tells_its_position() {
    let (file, count) = (seal(dead().key(key(1)), &pattern(3 * SEGMENT)), AtomicUsize::new(0));
    let mut reader =
        decryptor().reader(Input::seekable(Counted(Cursor::new(&file), &count))).unwrap();
    let (mut byte, mut counts) = ([0], Vec::new());
    for position in [0, 200, 7] {
        reader.seek(SeekFrom::Start(position)).and_then(|_| reader.read_exact(&mut byte)).unwrap();
        assert_eq!(u64::from(byte[0]), position);
        counts.push(count.load(Ordering::Relaxed));
    }
    assert_eq!(counts, [counts[0]; 3]);

    let mut reader = decryptor().reader(Input::stream(&file[..])).unwrap();
    assert!(reader.seek(SeekFrom::Start(5)).is_err());
    reader.read_exact(&mut byte).unwrap();
    assert_eq!(reader.stream_position().unwrap(), 1);
}
