//! `--offset` and `--length`.

use crate::harness::*;

const LEN: usize = 4 * SEGMENT + 1000;

#[test]
fn a_range_comes_from_a_file_a_pipe_or_armor() {
    let (home, data) = (Home::with_container(LEN), pattern(LEN));
    home.run("encrypt -k key -a -o text.siv").piping(&data).succeeds();
    for (options, range) in [
        ("--length 10", 0..10),
        ("--length 0", 0..0),
        ("--offset 65535 --length 2", SEGMENT - 1..SEGMENT + 1),
        ("--offset 64K --length 128KiB", SEGMENT..3 * SEGMENT),
        ("--offset 200000", 200_000..LEN),
        ("--offset 256k --length 1M", 4 * SEGMENT..LEN),
        ("--offset 1 --length 18446744073709551615", 1..LEN),
        ("--offset 1GiB", 0..0),
        ("--offset 18446744073709551615", 0..0),
    ] {
        let (line, expected) = (format!("decrypt -k key -c {options}"), &data[range]);
        home.run(&line).arg("data.siv").prints(expected);
        home.run(&line).arg("text.siv").prints(expected);
        home.run(&line).piping(home.read("data.siv")).prints(expected);
    }
}

#[test]
fn a_negative_offset_counts_from_the_end_of_a_file() {
    let (home, data) = (Home::with_container(LEN), pattern(LEN));
    for (options, range) in [
        ("--offset -1", LEN - 1..LEN),
        ("--offset=-64K --length 5", LEN - SEGMENT..LEN - SEGMENT + 5),
        ("--offset -1G", 0..LEN),
    ] {
        home.run(&format!("decrypt -k key -c data.siv {options}")).prints(&data[range]);
    }
    let piped = home.run("decrypt -k key --offset -1 -o out").piping(home.read("data.siv"));
    piped.refuses(2, "not a pipe");
}

#[test]
fn only_damage_inside_the_range_counts() {
    let home = Home::with_container(LEN);
    let offsets = [0, 2, 4].map(|segment| HEADER + segment * SEALED);
    home.write("bad.siv", flipped(&home.read("data.siv"), &offsets));
    let (line, expected) =
        ("decrypt -k key --offset 64K --length", &pattern(2 * SEGMENT)[SEGMENT..]);
    home.run(&format!("{line} 64K -c bad.siv")).prints(expected);
    home.run(&format!("{line} 64K")).piping(home.read("bad.siv")).prints(expected);
    home.run(&format!("{line} 65537 bad.siv")).refuses(4, "131072-196607");
}

#[test]
fn the_tail_of_a_truncated_file_cannot_be_read() {
    let home = Home::with_container(LEN);
    for kept in [2 * SEALED, 2 * SEALED + 500] {
        home.write("cut.siv", &home.read("data.siv")[..HEADER + kept]);
        for options in ["--offset -10", "--offset -100K --length 1", "--offset 100K", "--offset 1G"]
        {
            home.run(&format!("decrypt -k key -c cut.siv {options}")).refuses(4, "truncated");
        }
        for offset in ["100K", "1G"] {
            let piped = home.run("decrypt -k key -o out --offset").arg(offset);
            piped.piping(home.read("cut.siv")).refuses(4, "truncated");
        }
        home.run("decrypt -k key -c cut.siv --length 10").prints(pattern(10));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_range_reads_little_more_than_itself() {
    let home = Home::with_container(8 << 20);
    // A shell's counters take in those of the children that it has waited for.
    let script = "sivcrypt decrypt -k key data.siv --offset 4000000 --length 1M &&
        sed -n 's/^rchar: //p' /proc/$$/io";
    let read: usize = home.shell(script).succeeds().text().trim().parse().unwrap();
    assert!((1 << 20..2 << 20).contains(&read), "{read} bytes were read");
}
