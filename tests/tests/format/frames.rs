//! Compression and padding, in files that are whole.

use std::fs;
use std::io::{Cursor, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::process::Command;

use sivcrypt_format::*;
use sivcrypt_tests::{Rng, needs_programs, needs_vectors, pattern, random_bytes, vectors};

use crate::{both_inputs, dead, decryptor, key, key_bytes, model, open, seal, unlock};

pub const FRAME: usize = 1 << 20;

/// Bytes that compress to about a quarter, so that a frame takes several segments.
pub fn text(len: usize) -> Vec<u8> {
    let mut bytes = random_bytes(&mut Rng::with_seed(len as u64), len);
    bytes.chunks_mut(64).for_each(|line| line.iter_mut().skip(16).for_each(|byte| *byte = b' '));
    bytes
}

fn stored_in(file: &[u8]) -> Vec<u8> {
    model::frames_in(&key_bytes(1), file)
}

pub fn read_all(file: &[u8]) -> Result<Vec<u8>, Error> {
    let mut plaintext = Vec::new();
    let result = decryptor().reader(file)?.read_to_end(&mut plaintext);
    result.map(|_| plaintext).map_err(|error| error.downcast().unwrap())
}

#[test]
fn every_writer_and_reader_agree_around_a_frames_end() {
    for len in [0, 1, 65_536, FRAME - 1, FRAME, FRAME + 1, 6 * FRAME + 77] {
        let plaintext = text(len);
        for (level, pads, threads) in [(0, true, 2), (1, false, 1), (3, true, 3)] {
            let builder = || dead().key(key(1)).compress(level).pad(pads).threads(threads);
            let file = seal(builder(), &plaintext);
            let mut writer = builder().build().unwrap().writer(Vec::new()).unwrap();
            plaintext.chunks(300_001).for_each(|piece| writer.write_all(piece).unwrap());
            writer.flush().unwrap();
            assert!(writer.finish().unwrap() == file, "{len} at level {level}");
            assert_eq!(file.len() < len / 2, level > 0 && len > 1, "{len} at level {level}");

            assert!(read_all(&file).unwrap() == plaintext);
            for input in both_inputs(&file) {
                let mut opened = Vec::new();
                assert_eq!(
                    unlock(input).threads(threads).decrypt(&mut opened).unwrap(),
                    len as u64
                );
                assert!(opened == plaintext, "{len} at level {level}");
            }
            let findings = unlock(Input::positioned(&file[..])).verify().unwrap();
            assert_eq!((findings.is_intact(), findings.bytes()), (true, len as u64));
        }
    }
}

#[test]
fn ranges_and_seeks_are_in_plaintext_offsets() {
    for len in [3 * FRAME, 3 * FRAME + 500] {
        let plaintext = text(len);
        let file = seal(dead().key(key(1)).compress(1).pad(true), &plaintext);
        let mut reader = decryptor().reader(Cursor::new(&file)).unwrap();
        let starts = [0, 7, 2 * FRAME, FRAME - 1, FRAME, len - 1, len, len + 1, 9 * FRAME, 0];
        for (start, count) in starts.into_iter().flat_map(|at| [(at, 0), (at, 2), (at, FRAME + 9)])
        {
            let expected = &plaintext[start.min(len)..(start + count).min(len)];
            for input in both_inputs(&file) {
                let (offset, mut part) = (Offset::FromStart(start as u64), Vec::new());
                unlock(input).range(offset, Some(count as u64)).decrypt(&mut part).unwrap();
                assert!(part == expected, "{count} from {start}");
            }
            let mut part = Vec::new();
            reader.seek(SeekFrom::Start(start as u64)).unwrap();
            reader.by_ref().take(count as u64).read_to_end(&mut part).unwrap();
            assert!(part == expected, "{count} after a seek to {start}");
        }
        assert_eq!(reader.seek(SeekFrom::End(-600)).unwrap(), len as u64 - 600);
        let (mut read, mut tail) = (Vec::new(), Vec::new());
        reader.read_to_end(&mut read).unwrap();
        let unlocked = unlock(Input::positioned(&file[..]));
        unlocked.range(Offset::FromEnd(600), None).decrypt(&mut tail).unwrap();
        assert!(read == plaintext[len - 600..] && tail == read);
    }
}

#[test]
fn padding_hides_the_exact_length() {
    let padded = |len| stored_in(&seal(dead().key(key(1)).pad(true), &pattern(len))).len();
    assert_eq!(
        [0, 900, 100_000, 100_200, 100_400].map(padded),
        [1024, 1024, 100_352, 100_352, 102_400]
    );
}

#[test]
fn frames_go_with_armor_and_outlast_changing_keys() {
    let plaintext = text(FRAME + 1);
    let file = seal(dead().key(key(1)).compress(1).armor(true), &plaintext);
    let rekeyed =
        crate::rekey::rekey(Input::stream(&file[..]), dead().key(key(2)), OldSlots::Replace)
            .unwrap();
    assert!(open(&Decryptor::new().key(key(2)), &rekeyed).unwrap() == plaintext);
}

#[test]
fn settings_that_cannot_work_are_refused() {
    let builder = || dead().key(key(1));
    assert!(matches!(builder().compress(MAX_LEVEL + 1).build(), Err(Error::InvalidLevel)));
    for framed in [builder().pad(true), builder().compress(0)] {
        assert!(matches!(framed.deterministic(true).build(), Err(Error::DeterministicFrames)));
    }
}

#[needs_programs("zstd")]
#[test]
fn the_zstd_program_reads_what_the_segments_hold() {
    let (folder, plaintext) = (tempfile::tempdir().unwrap(), text(2 * FRAME + 5));
    for level in [0, 3] {
        let (file, path) =
            (dead().key(key(1)).compress(level).pad(true), folder.path().join("f.zst"));
        fs::write(&path, stored_in(&seal(file, &plaintext))).unwrap();
        let output =
            Command::new("zstd").args(["-dc", "--memory=1MiB"]).arg(path).output().unwrap();
        assert!(output.status.success() && output.stdout == plaintext, "level {level}");
    }
}

#[needs_vectors]
#[test]
fn files_of_an_independent_writer_open() {
    let index = fs::read(vectors::path("options/index.json")).unwrap();
    let index: serde_json::Value = serde_json::from_slice(&index).unwrap();
    let decryptor =
        Decryptor::new().key(Key::parse(index["key"].as_str().unwrap().as_bytes()).unwrap());
    for (name, len) in [("compressed", 2_097_157), ("compressed-padded", 1_048_576)] {
        let file = fs::read(vectors::path(&format!("options/{name}.siv"))).unwrap();
        assert!(open(&decryptor, &file).unwrap() == pattern(len), "{name}");
        let mut reader = decryptor.reader(Cursor::new(file)).unwrap();
        assert_eq!(reader.seek(SeekFrom::End(0)).unwrap(), len as u64);
    }
}

#[test]
fn every_fixture_with_frames_opens() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures");
    let read = |name: &str| fs::read(folder.join(name)).unwrap();
    let decryptor = Decryptor::new().key(Key::parse(&read("v1/key.txt")).unwrap());
    for (name, len) in [("compressed", 2_500_000), ("padded", 1500), ("compressed-padded", FRAME)] {
        let file = read(&format!("frames/{name}-{len}.siv"));
        assert!(open(&decryptor, &file).unwrap() == pattern(len), "{name}");
    }
}

#[test]
fn a_flush_writes_every_full_segment_and_changes_no_byte() {
    let (plaintext, builder) = (pattern(11 * SEGMENT_SIZE + 5), || dead().key(key(1)));
    let file = tempfile::NamedTempFile::new().unwrap();
    let (mut writer, mut len) = (builder().build().unwrap().writer(file.as_file()).unwrap(), 0);
    for piece in plaintext.chunks(2 * SEGMENT_SIZE + 30_000) {
        writer.write_all(piece).and_then(|()| writer.flush()).unwrap();
        len += piece.len();
        let expected = crate::HEADER + len / SEGMENT_SIZE * crate::SEALED;
        assert_eq!(fs::read(&file).unwrap().len(), expected);
    }
    writer.finish().unwrap();
    assert!(fs::read(&file).unwrap() == seal(builder(), &plaintext));
}

#[test]
fn only_what_will_not_shrink_is_stored_untried() {
    let noise = random_bytes(&mut Rng::with_seed(1), FRAME);
    let with_text = [&noise[..FRAME / 8 * 7], &text(FRAME / 8)].concat();
    let cases = [(noise[..20_011].repeat(52), 10), (with_text, 92), (noise.repeat(3), 101)];
    for (plaintext, most_percent) in cases {
        let file = seal(dead().key(key(1)).compress(3), &plaintext);
        assert!(file.len() < plaintext.len() * most_percent / 100, "{most_percent}");
        assert!(read_all(&file).unwrap() == plaintext);
    }
}
