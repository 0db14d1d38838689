//! `--salvage`.

use std::time::{Duration, UNIX_EPOCH};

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
fn armor_with_a_bad_character_loses_one_segment() {
    let home = Home::with_data(LEN);
    let mut text = home.run("encrypt -k key -a -c data").succeeds().stdout;
    let at = (130_000..).find(|&at| text[at] != b'\n' && text[at] != b'A').unwrap();
    text[at] = b'*';
    let run = home.run("decrypt -k key --salvage").piping(text);
    run.fails(4, "65536-131071").printed(without(&[1]));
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
    home.run("decrypt -k key --salvage data.siv").refuses(4, "header is damaged");
}

#[test]
fn a_range_is_reported_in_positions_of_the_whole_file() {
    let home = Home::with_container(LEN);
    home.write("cut.siv", &home.read("data.siv")[..HEADER + 2 * SEALED]);
    let run = home.run("decrypt -k key --salvage --offset 100000 -c cut.siv");
    run.fails(4, "after 131072 bytes").printed(&pattern(2 * SEGMENT)[100_000..]);
}
