//! Choosing a night, and what is left after a loss.

use sivcrypt_tests::needs_programs;

use super::super::tree::*;
use super::*;

#[test]
fn readers_go_by_places_and_say_which_night_they_took() {
    let home = with_nights(3);
    let [first, second, third] = &archives(&home)[..] else { panic!() };
    let strays = "echo >b/README && head -c 300 b/z >b/upload.partial && sivcrypt encrypt -k key -z key -o b/other.siv";
    home.shell(&format!(
        "mv {first} b/z && cp {second} b/copy.siv && mv {third} b/a.siv && {strays}"
    ))
    .succeeds();
    home.run("unpack -k key b -C newest").finish().ended(0).says("of night 3 of 20");
    assert_same(&home, "t", "newest/t");
    restore(&home, "--at 2");
    home.assert_holds("out/t/log", log_of(2));
    home.run("unpack -k key b --at 2 --only t/log -c").prints(log_of(2));
    home.run("list -k key b --at 4").refuses(1, "no such night");
    home.run("list -k key b --at yesterday").refuses(2, "a date in UTC");
}

#[needs_programs("faketime")]
#[test]
fn a_date_chooses_the_last_night_up_to_it_while_the_clock_is_sound() {
    let home = Home::new();
    let pack = |time: &str| {
        home.write("t/when", time);
        home.shell(&format!("TZ=UTC faketime -f '@{time}' \"$BINARY\" {NIGHT}")).succeeds();
    };
    ["2026-03-01 02:00:00", "2026-03-01 23:00:00", "2026-03-03 02:00:00"]
        .into_iter()
        .for_each(pack);
    let at = |date| home.run("unpack -k key b --only t/when -c --at").arg(date);
    for date in ["2026-03-01", "2026-03-02", "2026-03-03 01:59", "2026-03-01T23:30:00Z"] {
        at(date).prints("2026-03-01 23:00:00");
    }
    at("2026-02-28").refuses(1, "no night up to");
    pack("2026-01-01 00:00:00");
    at("2026-03-02").refuses(2, "clock has gone back");
}

#[test]
fn a_fork_is_refused_with_what_chooses_each_head() {
    let home = with_nights(1);
    let state = home.read("state");
    for side in ["one", "two"] {
        home.write("state", &state);
        home.write("t/side", side);
        home.shell("sivcrypt pack -k key t --snapshot state --to-command -- sh -c 'cat >b/{}'")
            .succeeds();
    }
    for line in
        ["history b", "verify -k key b", "prune -k key b --keep-last 1", "list -k key b --at 2"]
    {
        home.run(line).fails(4, "--at 2-");
    }
    let refusal = home.run("unpack -k key b").refuses(4, "rolled back").stderr;
    let heads =
        refusal.lines().filter_map(|line| line.trim().strip_prefix("--at ")?.split(':').next());
    let mut sides = Vec::from_iter(
        heads.map(|at| home.run("unpack -k key b --only t/side -c --at").arg(at).succeeds().text()),
    );
    sides.sort();
    assert_eq!(sides, ["one", "two"]);
}

#[test]
fn a_newest_night_that_is_cut_anywhere_is_never_passed_over() {
    let home = with_nights(2);
    let (name, whole) = (&archives(&home)[1], home.read(&archives(&home)[1]));
    for len in [0, 50, 4096, whole.len() - 9, whole.len() - 8, whole.len() - 1] {
        home.write(name, &whole[..len]);
        for line in ["history b", "verify -k key b", "list -k key b", "unpack -k key b -C out"] {
            home.run(line).fails(4, "the newest whole night is 1");
        }
    }
    home.write(name, flipped(&whole, &[whole.len() - 1]));
    home.run("verify -k key").arg(name).fails(4, "last bytes");

    // Once a later night is whole, it is only a leftover.
    home.run(NIGHT).warns("full one");
    home.run("history b").succeeds();
    home.run("verify -k key b").warns("no night builds on it");
    home.write("b/unknown.siv", "");
    home.run("unpack -k key b -C out").fails(6, "unknown which night");
}

#[test]
fn salvage_gives_the_newest_version_of_each_name_that_can_be_rebuilt() {
    let home = with_nights(2);
    home.write("t/paged", noise(2, 100_000));
    night(&home);
    for (number, at) in [(4, 0), (5, 0), (6, 50_000)] {
        home.write("t/log", log_of(number));
        home.write(
            "t/paged",
            [
                &home.read("t/paged")[..at],
                &noise(number as u64, 4096),
                &home.read("t/paged")[at + 4096..],
            ]
            .concat(),
        );
        home.write("t/1", format!("edit {number}"));
        night(&home);
    }
    home.shell("rm b/*-00000004-*").succeeds();
    home.run("unpack -k key b -C out").refuses(4, "the newest whole night is 3").hints("--salvage");
    let run = home
        .run("unpack -k key b -C out --salvage")
        .fails(4, "t/log: its newest version is lost; it is restored as of night 2");
    run.says("night 5 builds on is missing").never_says("t/paged");
    home.assert_holds("out/t/log", log_of(2));
    home.assert_holds("out/t/paged", home.read("t/paged"));
    home.assert_holds("out/t/1", "edit 6");

    home.shell("rm -r out b/*-full.siv").succeeds();
    home.run("unpack -k key b -C out --salvage").fails(4, "t/log: lost");
    assert_eq!(files_in(&home, "out"), ["t/1", "t/2", "t/paged"]);
}

#[test]
fn salvage_goes_back_past_damage_and_into_an_earlier_chain() {
    let home = with_nights(2);
    home.write("t/log", noise(3, 500_000));
    home.run(NIGHT).arg("--full").succeeds();
    home.shell("truncate -s 200000 b/*-00000003-*").succeeds();
    home.run("unpack -k key b -C out --salvage").fails(4, "its index is lost").never_says("belong");
    home.assert_holds("out/t/log", log_of(2));
}

#[test]
fn salvage_loses_a_patched_file_only_if_it_needs_the_damaged_bytes() {
    const LEN: usize = 3 << 20;
    let home = Home::new();
    home.write("t/grown", noise(1, LEN));
    home.write("t/shrunk", noise(2, LEN));
    night(&home);
    home.shell("echo more >>t/grown && truncate -s 100K t/shrunk").succeeds();
    assert!(night(&home) < 10_000);
    let full = &archives(&home)[0];
    home.write(full, flipped(&home.read(full), &[LEN - 500_000, 2 * LEN - 500_000]));
    home.run("unpack -k key b -C out --salvage").fails(4, "t/grown: lost");
    assert_eq!(files_in(&home, "out"), ["t/shrunk"]);
    home.assert_holds("out/t/shrunk", home.read("t/shrunk"));
}

#[test]
fn salvage_does_not_go_back_to_a_file_that_was_read_in_part() {
    let home = home_with(&["t/other", "b/.keep"]);
    home.write("t/file", noise(1, 9_000_000));
    home.shell(&format!("sivcrypt pack -T1 -k key t --snapshot state {SHRINKING}"))
        .finish()
        .ended(6);
    home.write("t/file", noise(2, 300_000));
    night(&home);
    let last = archives(&home).pop().unwrap();
    home.write(&last, flipped(&home.read(&last), &[150_000]));
    home.run("unpack -k key b -C out --salvage").fails(4, "t/file: lost");
    assert_eq!(files_in(&home, "out"), ["t/other"]);
}

#[test]
fn a_patched_file_takes_the_name_of_the_only_link_that_is_asked_for() {
    let home = with_nights(1);
    home.shell("ln t/log t/twin && echo more >>t/log").succeeds();
    assert!(night(&home) < 10_000);
    restore(&home, "--only t/twin");
    assert_eq!(files_in(&home, "out"), ["t/twin"]);
    home.assert_holds("out/t/twin", home.read("t/log"));
}

#[test]
fn changes_need_only_their_own_archive() {
    let home = with_nights(2);
    home.shell("rm t/1 && echo >t/3 && echo >>t/log").succeeds();
    night(&home);
    let changes = "changed t/\ndeleted t/1\nadded   t/3\nchanged t/log\n";
    home.run("list -k key --changes").arg(&archives(&home)[2]).prints(changes);
    home.run("list -k key --changes").piping(home.read(&archives(&home)[2])).prints(changes);
    let lines = home.run("list -k key b --changes --json").succeeds().json();
    assert!(
        lines[1]["path"] == "t/1" && lines[1]["change"] == "deleted" && lines[3]["size"] == 40_001
    );
}

#[test]
fn a_gap_between_named_files_is_noticed() {
    let home = with_nights(4);
    home.shell("sivcrypt verify -k key b/*-0000000[34]-*").succeeds();
    home.shell("rm b/*-00000002-*").succeeds();
    home.shell("sivcrypt verify -k key b/*").fails(6, "night 3 builds on");
    home.run("verify -k key --recursive b").fails(6, "night 3 builds on");
    home.run("verify -k key b").fails(4, "night 4 cannot be restored");
}

#[test]
fn verifying_a_folder_passes_over_no_container() {
    for options in ["", "-z"] {
        let home = with_nights(1);
        home.run("encrypt -k key t/log -o b/other.siv").args(options).succeeds();
        home.run("verify -k key b").succeeds();
        home.write("b/other.siv", flipped(&home.read("b/other.siv"), &[5000]));
        home.run("verify -k key b").fails(4, "other.siv");
    }
}

#[test]
fn a_chain_is_longer_than_the_limits_on_files_and_memory() {
    let home = Home::new();
    for number in 1..=40 {
        home.write("t/log", noise(1, 2000 * number + 4096));
        home.run(NIGHT).args(["", "--armor", "--parity"][number % 3]).succeeds();
    }
    let limits = "ulimit -n 20 && ulimit -d 32768";
    home.shell(&format!("{limits} && sivcrypt unpack -q -T1 -k key b/* -C out && sivcrypt prune -q -T1 -k key b --keep-last 1")).succeeds();
    assert_same(&home, "t", "out/t");
    assert_eq!(archives(&home).len(), 2);
}
