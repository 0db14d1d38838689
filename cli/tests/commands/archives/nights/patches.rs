//! What a change costs, and what is never matched.

use sivcrypt_tests::{needs_programs, needs_root};

use super::super::tree::*;
use super::*;

const SIZE: usize = 1_000_000;

/// With the size of a night in which nothing changed.
fn with_a_file() -> (Home, usize) {
    let home = Home::new();
    home.write("t/file", noise(1, SIZE));
    night(&home);
    let empty = night(&home);
    (home, empty)
}

#[test]
fn a_change_costs_about_its_own_bytes() {
    let (home, empty) = with_a_file();
    home.write("new", noise(2, 10_000));
    for (change, most) in [
        ("chmod 600 t/file", 400),
        ("cat new >>t/file", 10_500),
        ("printf x | dd of=t/file bs=1 seek=500000 conv=notrunc status=none", 4096 + 500),
        (
            "{ head -c 300001 t/file; echo inserted; tail -c +300002 t/file; } >next && mv next t/file",
            4096 + 800,
        ),
        ("tail -c +100000 t/file >next && mv next t/file", 4096 + 800),
        ("mv t/file t/file.1 && cat new >>t/file.1 && echo >t/file", 11_200),
        ("cp -p t/file.1 t/copy && rm t/file.1", 700),
        ("truncate -s 20M t/copy && cat new >>t/copy", 10_000 + 4096 + 1200),
        ("ln t/copy t/a-link", 1000),
        ("truncate -s 5000 t/copy", 5000 + 800),
    ] {
        home.shell(change).succeeds();
        let size = night(&home) - empty;
        assert!(size <= most, "`{change}` took {size} bytes");
        restore(&home, "");
        assert_same(&home, "t", "out/t");
    }
}

#[test]
fn a_file_that_is_read_and_found_the_same_costs_nothing() {
    let (home, _) = with_a_file();
    home.run(NIGHT).arg("--recheck").succeeds();
    home.run("list -k key b --changes").prints("");
    home.shell("chmod $(stat -c %a t/file) t/file").succeeds();
    night(&home);
    home.run("list -k key b --changes").prints("");
}

#[needs_programs("faketime")]
#[test]
fn times_that_are_not_before_the_run_prove_nothing() {
    let home = home_with(&["t/small"]);
    for _ in 0..2 {
        home.shell(&format!("faketime '2020-01-01' \"$BINARY\" {NIGHT}")).succeeds();
    }
    home.run("list -k key b --changes").prints("changed t/small\n");
}

#[test]
fn other_files_are_never_matched() {
    let (home, _) = with_a_file();
    home.write("t/guess", noise(1, SIZE));
    assert!(night(&home) > SIZE);
}

#[needs_root]
#[test]
fn nor_are_those_of_another_owner() {
    let (home, _) = with_a_file();
    home.shell("cp -p t/file twin && chown 7 twin && cp -p twin t/twin && mv twin t/file")
        .succeeds();
    assert!(night(&home) > 2 * SIZE);
}

#[test]
fn the_state_is_small_and_has_no_hash_of_less_than_a_block() {
    let (home, _) = with_a_file();
    home.write("t/small", noise(2, 4095));
    night(&home);
    let (state, has) = (home.read("state"), |state: &[u8], data: &[u8]| {
        state.windows(16).any(|it| *it == blake3::hash(data).as_bytes()[..16])
    });
    let file = noise(1, SIZE);
    assert!(state.len() < SIZE * 6 / 1000 + 3 * 100 + 200);
    assert!(has(&state, &file[..4096]) && has(&state, &file[SIZE - SIZE % 4096 - 4096..]));
    assert!(!has(&state, &noise(2, 4095)) && !has(&state, &file[SIZE - SIZE % 4096..]));
}

#[test]
fn a_damaged_table_costs_bytes_and_no_data() {
    let (home, _) = with_a_file();
    home.write("state", flipped(&home.read("state"), &[2000]));
    home.shell("echo more >>t/file").succeeds();
    assert!(night(&home) > SIZE);
    restore(&home, "");
    assert_same(&home, "t", "out/t");
}

#[test]
fn tar_restores_whole_files_and_never_names_a_patch() {
    for (option, is_whole) in [("", false), ("--whole-files", true), ("--no-compress", true)] {
        let (home, _) = with_a_file();
        home.shell("echo more >>t/file && mkdir out").succeeds();
        home.run(NIGHT).args(option).succeeds();
        let run = home.run("decrypt -k key -o night.tar").arg(&archives(&home)[2]);
        drop(if is_whole { run.succeeds() } else { run.fails(6, "patches").hints("unpack") });
        home.shell("tar xf night.tar -C out 2>/dev/null").succeeds();
        assert_eq!(files_in(&home, "out"), [if is_whole { "t/file" } else { "@sivcrypt-patch" }]);
        assert_eq!(home.read("state").len() < 400, is_whole);
    }
}

#[test]
fn a_large_increment_with_no_patch_decrypts_as_a_whole() {
    let (home, _) = with_a_file();
    home.write("t/other", noise(2, 6 * SIZE));
    night(&home);
    home.run("decrypt -k key -o night.tar").arg(&archives(&home)[2]).succeeds();
}

#[test]
fn holes_cost_no_time_and_stay_holes() {
    let home = Home::new();
    home.write("t/image", noise(1, 8192));
    for _ in 0..2 {
        home.shell("truncate -s +500G t/image && head -c 8192 t/image >>t/image").succeeds();
        night(&home);
    }
    restore(&home, "");
    home.shell("stat -c '%s %b' t/image out/t/image | uniq | wc -l; tail -c 8192 out/t/image | cmp -n 8192 - t/image").prints("1\n");
}
