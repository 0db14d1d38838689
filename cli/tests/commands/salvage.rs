//! `--salvage`.

use std::time::{Duration, UNIX_EPOCH};

use serde_json::json;

use crate::harness::*;

const LEN: usize = 5 * SEGMENT + 300;

fn without(segments: &[usize]) -> Vec<u8> {
    let mut data = pattern(LEN);
    for &index in segments {
        data.chunks_mut(SEGMENT).nth(index).unwrap().fill(0);
    }
    data
}

#[test]
fn a_whole_file_is_a_success() {
    Home::with_container(LEN).run("decrypt -k key --salvage -c data.siv").prints(pattern(LEN));
}

#[test]
fn lost_segments_become_zeros_and_are_listed() {
    let home = Home::with_data(LEN);
    for cipher in CIPHERS {
        let file = home.run("encrypt -k key -c data --cipher").arg(cipher).succeeds().stdout;
        home.write("bad.siv", flipped(&file, &[HEADER, HEADER + 3 * SEALED + 77]));
        home.run("decrypt -k key --salvage -f bad.siv").fails(4, "0-65535").says("196608-262143");
        home.assert_holds("bad", without(&[0, 3]));
        let piped = home.run("decrypt -k key --salvage").piping(home.read("bad.siv"));
        piped.fails(4, "196608-262143").printed(without(&[0, 3]));
    }
    home.assert_files(&["bad", "bad.siv", "data", "key"]);
}

#[test]
fn a_damaged_tag_loses_two_segments() {
    let home = Home::with_container(LEN);
    let file = flipped(&home.read("data.siv"), &[HEADER + 2 * SEALED - 1]);
    let run = home.run("decrypt -k key --salvage").piping(file);
    run.fails(4, "65536-196607").printed(without(&[1, 2]));
}

#[test]
fn a_truncated_file_gives_what_it_has() {
    let home = Home::with_container(LEN);
    for (extra, zeros) in [(0, 0), (5, 0), (116, 100)] {
        home.write("cut.siv", &home.read("data.siv")[..HEADER + 2 * SEALED + extra]);
        let run = home.run("decrypt -k key --salvage -c cut.siv").fails(4, "truncated");
        run.printed([pattern(2 * SEGMENT), vec![0; zeros]].concat());
    }
}

#[test]
fn damage_in_armor_costs_what_it_costs_in_a_binary_file() {
    let home = Home::with_data(LEN);
    let text = home.run("encrypt -k key -a -c data").succeeds().stdout;
    let line_end = (130_000..).find(|&at| text[at] == b'\n').unwrap();
    let other_digit = |at: usize| if text[at] == b'B' { b'C' } else { b'B' };
    let sector = 31 * 4096..32 * 4096;
    for (place, byte, is_lost) in [
        (line_end - 9..line_end, b'*', true),
        (line_end - 1..line_end, other_digit(line_end - 1), true),
        (line_end + 1..line_end + 10, b'\n', true),
        (sector.clone(), 0, true),
        (sector, 0xff, true),
        (line_end..line_end + 1, b'*', false),
        (line_end..line_end + 1, b'J', false),
    ] {
        let mut bad = text.clone();
        bad[place].fill(byte);
        home.write("bad.siv", &bad);
        let (said, expected) = match is_lost {
            true => ("bytes 65536-131071", without(&[1])),
            false => ("", pattern(LEN)),
        };
        for run in [
            home.run("decrypt -k key --salvage -c bad.siv"),
            home.run("decrypt -k key --salvage").piping(bad),
        ] {
            run.finish().ended(if is_lost { 4 } else { 0 }).says(said).printed(&expected);
        }
        let report = home.run("verify -k key --json bad.siv").fails(4, said).json();
        let damaged = is_lost.then(|| json!({"offset": SEGMENT, "length": SEGMENT}));
        assert_eq!(report[0]["damaged"], json!(damaged.as_slice()));
    }
}

#[test]
fn bytes_after_the_end_cost_nothing() {
    for (len, extra) in [
        (0, vec![0; 400]),
        (100, vec![0; 285]),
        (2 * SEGMENT, vec![0]),
        (LEN, vec![0; 3 * SEGMENT]),
        (LEN, pattern(2 * SEGMENT)),
    ] {
        let home = Home::with_container(len);
        let file = home.read("data.siv");
        let said = format!("ends after {} bytes, and other bytes follow; no plaintext", file.len());
        home.write("padded.siv", [file, extra].concat());
        home.run("decrypt -k key padded.siv").refuses(4, "").hints("--salvage");
        home.run("decrypt -k key --salvage -c padded.siv").fails(4, &said).printed(pattern(len));
        let piped = home.run("decrypt -k key --salvage").piping(home.read("padded.siv"));
        piped.fails(4, &said).printed(pattern(len));
    }
}

#[test]
fn a_damaged_header_costs_nothing_while_the_keys_slot_is_whole() {
    let home = Home::with_data(LEN);
    home.run("keygen -o other").succeeds();
    let file = home.run("encrypt -k other -k key -c data").succeeds().stdout;
    let end =
        home.run("inspect --json").piping(&file).succeeds().json()[0]["header_bytes"].as_u64();
    let end = end.unwrap() as usize;
    // The magic, a version of 0, the other key's slot, the MAC and the checksum.
    for offset in [1, 8, 40, end - 10, end - 1] {
        home.write("bad.siv", flipped(&file, &[offset]));
        home.run("decrypt -k key bad.siv").refuses(4, "header is damaged").hints("--salvage");
        let run = home.run("decrypt -k key --salvage -c bad.siv");
        run.fails(4, "the header is damaged; no plaintext is lost").printed(pattern(LEN));
    }
}

#[test]
fn a_partial_result_does_not_take_the_time_of_the_original() {
    let (home, then) = (Home::with_container(LEN), UNIX_EPOCH + Duration::from_secs(1 << 30));
    home.write("data.siv", flipped(&home.read("data.siv"), &[HEADER]));
    home.set_modified("data.siv", then);
    home.run("decrypt -k key --salvage data.siv").fails(4, "0-65535");
    assert_ne!(home.modified("data"), then);
}

#[test]
fn nothing_is_written_without_a_header_that_opens() {
    let home = Home::with_container(100);
    home.run("keygen -o other").succeeds();
    home.run("decrypt -k other --salvage data.siv").refuses(3, "wrong key");
    home.write("data.siv", flipped(&home.read("data.siv"), &[40]));
    home.run("decrypt -k key --salvage data.siv")
        .refuses(4, "header is damaged")
        .never_says("hint");
}

#[test]
fn a_range_is_reported_in_positions_of_the_whole_file() {
    let home = Home::with_container(LEN);
    home.write("cut.siv", &home.read("data.siv")[..HEADER + 2 * SEALED]);
    let run = home.run("decrypt -k key --salvage --offset 100000 -c cut.siv");
    run.fails(4, "after 131072 bytes").printed(&pattern(2 * SEGMENT)[100_000..]);
}

#[test]
fn an_offset_past_a_cut_reports_where_the_cut_is() {
    let home = Home::with_container(1 << 20);
    home.write("cut.siv", &home.read("data.siv")[..500_000]);
    // Seven whole segments, and what would be the plaintext of an eighth.
    let said = format!("after {} bytes is unknown", 500_000 - HEADER - 8 * (SEALED - SEGMENT));
    home.run("decrypt -k key --salvage --offset 900000 -c cut.siv").fails(4, &said).printed("");
    home.run("decrypt -k key --salvage --offset 900000")
        .piping(home.read("cut.siv"))
        .fails(4, &said);
}
