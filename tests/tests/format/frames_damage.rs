//! Frames that are damaged, and frames that a writer with the key has forged.

use std::io::{Cursor, Read, Seek, SeekFrom};

use sivcrypt_format::*;
use sivcrypt_tests::is_emulated;

use crate::frames::{FRAME, read_all, text};
use crate::{
    HEADER, SEALED, both_inputs, dead, decryptor, key, key_bytes, model, open, seal, unlock,
};

fn container_of(stored: &[u8]) -> Vec<u8> {
    model::with_frames(&key_bytes(1), stored)
}

fn salvage(unlocked: Unlocked) -> (Vec<u8>, Findings) {
    let mut output = Vec::new();
    let findings = unlocked.copy_to(&mut output).unwrap();
    assert_eq!(findings.bytes(), output.len() as u64);
    (output, findings)
}

/// Four frames and a bit, with a flipped bit in the middle of the second.
fn damaged() -> (Vec<u8>, Vec<u8>) {
    let plaintext = text(4 * FRAME + 300_000);
    let mut file = seal(dead().key(key(1)).compress(1), &plaintext);
    let at = file.len() * 35 / 100;
    file[at] ^= 1;
    (plaintext, file)
}

#[test]
fn damage_costs_the_frame_that_it_touches() {
    let (mut plaintext, file) = damaged();
    let second = FRAME as u64..2 * FRAME as u64;
    for input in both_inputs(&file) {
        let mut released = Vec::new();
        let error = unlock(input).decrypt(&mut released).unwrap_err();
        assert!(matches!(error, Error::DamagedSegment { plaintext, .. } if plaintext == second));
        assert!(released == plaintext[..FRAME]);
    }
    assert!(
        matches!(read_all(&file), Err(Error::DamagedSegment { plaintext, .. }) if plaintext == second)
    );

    let unlocked = || unlock(Input::positioned(&file[..]));
    let salvaging = || unlock(Input::positioned(&file[..]).salvage(true));
    let range = |start: usize| unlocked().range(Offset::FromStart(start as u64), Some(10));
    assert_eq!(range(2 * FRAME).decrypt(Vec::new()).unwrap(), 10);
    assert!(range(2 * FRAME - 1).decrypt(Vec::new()).is_err());
    assert_eq!(
        salvage(salvaging().range(Offset::FromStart(second.end - 1), Some(10))).1.lost().first(),
        Some(&(second.end - 1..second.end))
    );

    plaintext[FRAME..2 * FRAME].fill(0);
    let (output, salvaged) = salvage(salvaging());
    assert!(output == plaintext);
    for findings in [salvaged, unlocked().verify().unwrap()] {
        assert_eq!(findings.lost(), std::slice::from_ref(&second));
        assert!(findings.end_fault().is_none());
    }
}

#[test]
fn a_stream_is_salvaged_past_damage() {
    let (plaintext, file) = damaged();
    let (output, findings) = salvage(unlock(Input::stream(&file[..]).salvage(true)));
    assert!(output[2 * FRAME..] == plaintext[2 * FRAME..] && findings.end_fault().is_none());
}

#[test]
fn a_salvaging_reader_gives_an_error_for_what_is_lost_and_goes_on() {
    let ((plaintext, file), mut output) = (damaged(), Vec::new());
    let mut reader = decryptor().reader(Input::stream(&file[..]).salvage(true)).unwrap();
    let error = reader.read_to_end(&mut output).unwrap_err();
    assert!(matches!(error.downcast(), Ok(Error::Lost(lost)) if lost == (1 << 20..2 << 20)));
    reader.read_to_end(&mut output).unwrap();
    assert!(output == [&plaintext[..FRAME], &plaintext[2 * FRAME..]].concat());
}

#[test]
fn a_cut_file_keeps_the_frames_before_the_cut() {
    let plaintext = text(4 * FRAME);
    let file = seal(dead().key(key(1)).compress(1), &plaintext);
    let middle = file.len() * 7 / 10;
    let segment_start = HEADER + middle / SEALED * SEALED;
    // The search for a true end takes time with the square of what is left of the segment.
    for len in [if is_emulated() { segment_start + 3000 } else { middle }, segment_start] {
        for input in both_inputs(&file[..len]) {
            let (output, findings) = salvage(unlock(input.salvage(true)));
            assert!(output == plaintext[..2 * FRAME] && findings.end_fault().is_some());
        }
        let unlocked = || unlock(Input::positioned(&file[..len]));
        assert!(unlocked().verify().unwrap().end_fault().is_some());
        assert!(unlocked().decrypt(Vec::new()).is_err());
        assert_eq!(unlocked().range(Offset::FromStart(5), Some(9)).decrypt(Vec::new()).unwrap(), 9);
        assert!(unlocked().range(Offset::FromEnd(5), None).decrypt(Vec::new()).is_err());
    }
}

#[test]
fn bytes_after_the_end_and_a_damaged_header_cost_nothing() {
    let plaintext = text(FRAME + 5);
    let mut file = seal(dead().key(key(1)).compress(1), &plaintext);
    file.extend([0; 100_000]);
    file[HEADER - 1] ^= 1;
    let container = Container::open(Input::positioned(&file[..]).salvage(true)).unwrap();
    let (output, findings) = salvage(decryptor().unlock(container).unwrap());
    assert!(output == plaintext);
    assert!(matches!(findings.other_faults(), [Error::DamagedHeader, Error::TrailingBytes { .. }]));
}

#[test]
fn damage_to_the_padding_is_reported_and_costs_no_plaintext() {
    let plaintext = text(8 * FRAME + 10);
    let mut file = seal(dead().key(key(1)).pad(true), &plaintext);
    let at = file.len() - 100_000;
    file[at] ^= 1;
    assert!(matches!(open(&decryptor(), &file), Err(Error::Frames(FrameFault::DamagedTail))));
    assert!(!unlock(Input::positioned(&file[..])).verify().unwrap().is_intact());
    let (output, findings) = salvage(unlock(Input::positioned(&file[..]).salvage(true)));
    assert!(output == plaintext && !findings.is_intact() && findings.lost().is_empty());
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// A data frame that claims `size`, and holds `count` equal bytes.
fn frame(size: u32, count: u32) -> Vec<u8> {
    let mut frame = [&words(&[0xFD2F_B528])[..], &[0xa0], &words(&[size])].concat();
    for start in (0..count.max(1)).step_by(1 << 17) {
        let len = (count - start).min(1 << 17);
        frame.extend(words(&[7 << 24 | len << 3 | 2 | u32::from(start + len == count)]));
    }
    frame
}

fn skippable(kind: u32, content: &[u8]) -> Vec<u8> {
    [&words(&[0x184D_2A50 + kind, content.len() as u32]), content].concat()
}

/// The frames, with a table that gives each its content size.
fn with_table(frames: &[(Vec<u8>, u32)]) -> Vec<u8> {
    let entries = frames.iter().flat_map(|(frame, size)| words(&[frame.len() as u32, *size]));
    let footer = [&words(&[frames.len() as u32])[..], &[0], &words(&[0x8F92_EAB1])].concat();
    let table = skippable(14, &entries.chain(footer).collect::<Vec<_>>());
    frames.iter().flat_map(|(frame, _)| frame.clone()).chain(table).collect()
}

#[test]
fn forged_frames_are_refused_by_every_whole_read() {
    const FULL: u32 = FRAME as u32;
    let (full, last) = (|| (frame(FULL, FULL), FULL), || (frame(5, 5), 5));
    let (index, padding) = (|| (skippable(1, &frame(3, 3)), 0), || (skippable(0, &[0; 9]), 0));
    let good = with_table(&[full(), last(), index(), padding()]);
    assert!(read_all(&container_of(&good)).unwrap() == vec![7; FRAME + 5]);

    let header = |rest: &[u8]| (([&words(&[0xFD2F_B528]), rest, &[0x2b, 0, 0, 7]].concat()), 5);
    let windowed = |window| header(&[0x80, window, 5, 0, 0, 0]);
    assert_eq!(read_all(&container_of(&with_table(&[windowed(0x50)]))).unwrap(), [7; 5]);
    for (what, stored) in [
        ("nothing", Vec::new()),
        ("no frames", with_table(&[])),
        ("no table", frame(5, 5)),
        ("no last frame", with_table(&[full()])),
        ("a short frame inside", with_table(&[last(), last()])),
        ("a long frame", with_table(&[(frame(FULL + 1, FULL + 1), FULL + 1), last()])),
        ("a bomb", with_table(&[(frame(5, 100 * FULL), 5)])),
        ("less than it claims", with_table(&[(frame(5, 4), 5)])),
        ("no content size", with_table(&[header(&[0, 0])])),
        ("a large window", with_table(&[windowed(0x51)])),
        ("a dictionary", with_table(&[header(&[0x21, 1, 5])])),
        ("a wrong size in the table", with_table(&[(frame(5, 5), 6)])),
        ("an index too early", with_table(&[index(), last()])),
        ("an index after padding", with_table(&[last(), padding(), index()])),
        ("an index of no frame", with_table(&[last(), (skippable(1, b"index"), 0)])),
        ("data in the padding", with_table(&[last(), (skippable(0, &[0, 1]), 0)])),
        ("a long padding", with_table(&[last(), (skippable(0, &vec![0; 2 * FRAME - 7]), 0)])),
        ("another kind of frame", with_table(&[last(), (skippable(2, &[]), 0)])),
        ("bytes after the table", [&good[..], &[0]].concat()),
        ("two tables", [&good[..], &good[..]].concat()),
    ] {
        let file = container_of(&stored);
        assert!(matches!(read_all(&file), Err(Error::Frames(_))), "{what}");
        for input in both_inputs(&file) {
            assert!(matches!(unlock(input).verify(), Err(Error::Frames(_))), "{what}");
        }
        let mut released = Vec::new();
        assert!(unlock(Input::positioned(&file[..])).decrypt(&mut released).is_err(), "{what}");
        assert!(released.len().is_multiple_of(FRAME), "{what}: the last frame was released");
    }
}

#[test]
fn a_forged_table_is_refused_before_anything_is_allocated_for_it() {
    let good = with_table(&[(frame(5, 5), 5)]);
    for (from_end, word) in [(9, u32::MAX), (9, 1 << 27), (13, u32::MAX), (17, u32::MAX), (17, 12)]
    {
        let mut stored = good.clone();
        stored[good.len() - from_end..][..4].copy_from_slice(&word.to_le_bytes());
        let file = container_of(&stored);
        let tail = unlock(Input::positioned(&file[..])).range(Offset::FromEnd(1), None);
        assert!(matches!(tail.decrypt(Vec::new()), Err(Error::Frames(FrameFault::BadTable))));
        assert!(decryptor().reader(Cursor::new(file)).unwrap().seek(SeekFrom::End(0)).is_err());
    }
}
