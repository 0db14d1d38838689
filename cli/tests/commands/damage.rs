//! Each way that a container can be wrong has its own message, and leaves no output.

use crate::harness::*;

const LEN: usize = 3 * SEGMENT + 100;

#[track_caller]
fn assert_refused(home: &Home, file: &[u8], status: i32, cause: &str) -> Finished {
    home.write("bad.siv", file);
    home.run("decrypt -k key -o out").piping(file).refuses(status, cause).says("standard input");
    home.run("verify -k key bad.siv").finish().ended(status);
    home.run("decrypt -k key bad.siv").refuses(status, cause).says("bad.siv: ")
}

#[test]
fn a_damaged_header_is_not_taken_for_a_wrong_key() {
    let home = Home::with_container(10);
    let file = home.read("data.siv");
    for offset in [1, 9, 10, 12, 20, 80, HEADER - 1] {
        assert_refused(&home, &flipped(&file, &[offset]), 4, "the header is damaged");
    }
}

#[test]
fn a_forged_header_does_not_open() {
    let home = Home::with_container(10);
    let file = home.read("data.siv");
    assert_refused(&home, &with_header_bytes(&file, 80, &[!file[80]]), 3, "wrong key");
    assert_refused(&home, &with_header_bytes(&file, 12, &[200]), 3, "wrong key").hints("newer");
}

#[test]
fn a_damaged_segment_is_named_by_its_range() {
    let home = Home::with_container(LEN);
    let file = flipped(&home.read("data.siv"), &[HEADER + SEALED + 5]);
    assert_refused(&home, &file, 4, "damaged segment: plaintext bytes 65536-131071")
        .says(&format!("stored at bytes {}-{}", HEADER + SEALED, HEADER + 2 * SEALED - 1))
        .hints("--salvage");
    home.run("decrypt -k key -c bad.siv").fails(4, "damaged segment").printed(pattern(SEGMENT));
}

#[test]
fn truncation_is_named_wherever_it_falls() {
    let home = Home::with_container(LEN);
    let file = home.read("data.siv");
    for len in [3, 12, HEADER - 1, HEADER, HEADER + 500, HEADER + SEALED, file.len() - 1] {
        assert_refused(&home, &file[..len], 4, "truncated");
    }
}

#[test]
fn appended_bytes_are_refused_after_a_whole_number_of_segments() {
    let home = Home::with_container(2 * SEGMENT);
    let file = home.read("data.siv");
    assert_refused(&home, &[&file[..], b"\n"].concat(), 4, "appended");
    for extra in [&[0; 16][..], &[0; SEGMENT], &[0; SEALED], &file] {
        assert_refused(&home, &[&file, extra].concat(), 4, "to verify");
    }
}

#[test]
fn segments_cannot_be_dropped_repeated_or_swapped() {
    let home = Home::with_container(LEN);
    let file = home.read("data.siv");
    let segments: Vec<_> = file[HEADER..].chunks(SEALED).collect();
    for order in [&[0, 2, 3][..], &[0, 1, 1, 2, 3], &[1, 0, 2, 3]] {
        let payload = order.iter().flat_map(|&index| segments[index]);
        let file: Vec<u8> = file[..HEADER].iter().chain(payload).copied().collect();
        assert_refused(&home, &file, 4, "to verify");
    }
}

#[test]
fn a_newer_file_is_status_5() {
    let home = Home::with_container(10);
    let file = home.read("data.siv");
    assert_refused(&home, &with_header_bytes(&file, 8, &[2]), 5, "version 2").says("newer");
    assert_refused(&home, &with_header_bytes(&file, 9, &[3]), 5, "newer sivcrypt");
    assert_refused(&home, &with_header_bytes(&file, 10, &[0x10]), 5, "newer sivcrypt");
    home.run("inspect bad.siv").refuses(5, "newer sivcrypt");
}
