//! The whole program, beside plain copying and age.

use std::path::Path;

use crate::measure::{Pair, paired};
use crate::report::Report;
use crate::report::Target::{self, AtLeast, AtMost};
use crate::shell::{GIB, MIB, Scratch};

const ROUNDS: usize = 11;
/// For runs of a tenth of a second, where fewer would all fall into one noisy spell.
const MANY_ROUNDS: usize = 45;
/// For peers that take a second or more.
const FEW_ROUNDS: usize = 5;

/// A direction's name, our command, age's, and the file that a plain copy reads in their place.
const DIRECTIONS: [[&str; 4]; 2] = [
    ["Encrypting", "sivcrypt encrypt -k key", "age -R age.pub plain", "plain"],
    ["Decrypting", "sivcrypt decrypt -k key", "age -d -i age.id plain.age", "plain.siv"],
];

fn with_inputs(scratch: Scratch, len: u64) -> Scratch {
    scratch.create("plain", len);
    scratch.shell("sivcrypt encrypt -k key plain && age -R age.pub -o plain.age plain && sivcrypt decrypt -k key -c plain.siv | cmp - plain");
    scratch
}

fn gigabytes_per_second(seconds: f64) -> f64 {
    GIB as f64 / seconds / 1e9
}

fn race(scratch: &Scratch, rounds: usize, ours: &str, peer: &str) -> Pair {
    let rate = |line: &str| {
        if line.split([' ', '=']).any(|word| word == "out") {
            // A virtual machine hands idle memory back to its host, and whichever side is next to
            // use it would pay. So each gets memory that was in use a moment ago.
            scratch.clear_output();
            drop(std::hint::black_box(vec![1u8; (GIB + GIB / 4) as usize]));
        }
        gigabytes_per_second(scratch.seconds(line))
    };
    paired(rounds, || rate(ours), || rate(peer))
}

pub fn files(report: &mut Report) {
    let scratch = with_inputs(Scratch::on_tmpfs(), GIB);
    report.table("1 GiB on tmpfs", "GB/s");
    for [work, ours, age, input] in DIRECTIONS {
        for (place, output, floor) in [("/dev/null", "/dev/null", 4.0), ("a file", "out", 2.0)] {
            let (work, ours) =
                (format!("{work} to {place}"), format!("{ours} {input} -o {output}"));
            let rounds = if output == "out" { ROUNDS } else { MANY_ROUNDS };
            let dd = format!("dd if={input} of={output} bs=256K status=none");
            report.headline(
                &work,
                "`dd bs=256K`",
                race(&scratch, rounds, &ours, &dd),
                AtLeast(1.2),
            );
            let age = age.replacen("age", &format!("age -o {output}"), 1);
            report.row(&work, "age", race(&scratch, FEW_ROUNDS, &ours, &age), AtLeast(floor));
        }
    }
    // What a tool would reach if reading and the cipher were free.
    let zeros = "dd if=/dev/zero of=out bs=256K count=4096 status=none";
    let pair = race(&scratch, ROUNDS, zeros, "dd if=plain of=out bs=256K status=none");
    report.row("The limit to a file: `dd` writing zeros", "`dd bs=256K`", pair, Target::None);
    let pair = race(
        &scratch,
        MANY_ROUNDS,
        "sivcrypt encrypt -k key --deterministic -c plain",
        "sivcrypt encrypt -k key -c plain",
    );
    report.row("`--deterministic` to /dev/null", "ordinary mode", pair, AtLeast(0.3));
}

pub fn pipes(report: &mut Report) {
    let scratch = with_inputs(Scratch::on_tmpfs(), GIB);
    report.table("1 GiB through `cat FILE | ... | cat`", "GB/s");
    for [work, ours, _, input] in DIRECTIONS {
        let through =
            |filter| gigabytes_per_second(scratch.shell(&format!("cat {input} | {filter} | cat")));
        report.headline(
            &format!("{work} between pipes"),
            "`cat`",
            paired(ROUNDS, || through(ours), || through("cat")),
            AtLeast(1.0),
        );
    }
}

pub fn threads(report: &mut Report) {
    let scratch = with_inputs(Scratch::on_tmpfs(), GIB);
    report.table("Threads, 1 GiB on tmpfs to /dev/null", "GB/s");
    for [work, ours, _, input] in DIRECTIONS {
        let with = |threads: u8| format!("{ours} -T {threads} -c {input}");
        report.row(
            &format!("{work}, 2 threads"),
            "1 thread",
            race(&scratch, MANY_ROUNDS, &with(2), &with(1)),
            AtLeast(1.8),
        );
        report.row(
            &format!("{work}, 16 threads"),
            "2 threads",
            race(&scratch, ROUNDS, &with(16), &with(2)),
            Target::None,
        );
        let _neighbour = scratch.busy_neighbour();
        report.row(
            &format!("{work} beside a busy process, 2 threads"),
            "1 thread",
            race(&scratch, ROUNDS, &with(2), &with(1)),
            Target::None,
        );
    }

    let alone = || scratch.shell("sivcrypt verify -k key -T 1 plain.siv");
    let side_by_side = || {
        scratch.shell("sivcrypt verify -k key -T 1 plain.siv & sivcrypt verify -k key -T 1 plain.siv; wait $!")
    };
    let pair = paired(
        ROUNDS,
        || 2.0 * gigabytes_per_second(side_by_side()),
        || gigabytes_per_second(alone()),
    );
    report.row("The limit: two separate processes", "one", pair, Target::None);

    report.table("CPU time for the same 1 GiB, which spinning would raise", "s");
    let cpu = |threads: u8, output: &str| {
        scratch
            .usage(&format!("sivcrypt encrypt -k key -T {threads} plain -o {output}"))
            .cpu_seconds
    };
    for (work, threads, output) in [
        ("16 threads, to /dev/null", 16, "/dev/null"),
        ("2 threads, to a file", 2, "out"),
        ("16 threads, to a file", 16, "out"),
    ] {
        report.row(
            work,
            "1 thread",
            paired(FEW_ROUNDS, || cpu(threads, output), || cpu(1, output)),
            Target::None,
        );
    }
}

pub fn small_files(report: &mut Report) {
    let scratch = with_inputs(Scratch::on_tmpfs(), 1024);
    report.table("Small files on tmpfs", "files/s");
    for [work, ours, age, input] in DIRECTIONS {
        let (ours, age) = (format!("{ours} {input} -o out"), age.replacen("age", "age -o out", 1));
        let pair = paired(201, || scratch.seconds(&ours).recip(), || scratch.seconds(&age).recip());
        report.row(&format!("{work} 1 KiB, whole process"), "age", pair, AtLeast(2.0));
    }

    scratch.create("random", 4096 * 102_400);
    scratch.shell("mkdir few many; split -a 5 -b 4096 <(head -c 40960000 random) few/; split -a 5 -b 4096 <(head -c 409600000 random) many/");
    let batch = |folder| {
        scratch.seconds(&format!("sivcrypt encrypt -k key --recursive {folder} --output-dir out"))
    };
    let age_loop = || {
        scratch.shell(r#"mkdir -p out/few; for file in few/*; do age -R age.pub -o "out/$file" "$file"; done"#)
    };
    report.row(
        "Encrypting 10,000 files of 4 KiB",
        "a shell loop over age",
        paired(1, || 1e4 / batch("few"), || 1e4 / age_loop()),
        AtLeast(20.0),
    );
    report.table("Ten times the files", "ms");
    report.row(
        "100,000 files of 4 KiB",
        "10,000",
        paired(FEW_ROUNDS, || 1e3 * batch("many"), || 1e3 * batch("few")),
        AtMost(12.0),
    );
}

pub fn scaling(report: &mut Report) {
    let scratch = Scratch::on_tmpfs();
    scratch.create("small", 400 * MIB);
    scratch.create("large", 4 * GIB);
    scratch.shell("sivcrypt encrypt -k key small large");
    let lines = |ours, input: &str| {
        ["large", "small"].map(|name| format!("{ours} -T 2 -c {}", input.replace("plain", name)))
    };

    report.table("4 GiB against 400 MiB, 10.24 times as much, to /dev/null", "ms");
    for [work, ours, _, input] in DIRECTIONS {
        let [large, small] = lines(ours, input);
        report.row(
            work,
            "400 MiB",
            paired(ROUNDS, || 1e3 * scratch.seconds(&large), || 1e3 * scratch.seconds(&small)),
            AtMost(11.0),
        );
    }
    report.line(
        "\n| Peak memory, key file, 2 threads | 4 GiB | 400 MiB | Target |\n|---|--:|--:|---|",
    );
    for [work, ours, _, input] in DIRECTIONS {
        let [large, small] = lines(ours, input);
        let Pair { ours, peer, .. } =
            paired(3, || scratch.usage(&large).peak_mib, || scratch.usage(&small).peak_mib);
        let missed = if ours.max(peer) > 16.0 { ", **missed**" } else { "" };
        report
            .line(&format!("| {work} | {ours:.1} MiB | {peer:.1} MiB | at most 16 MiB{missed} |"));
    }
}

/// Runs where the build is, which is normally a real disk.
pub fn disk(report: &mut Report) {
    let binary = std::env::current_exe().expect("our own path");
    let scratch = Scratch::new(binary.parent().unwrap_or(Path::new(".")));
    scratch.create("plain", GIB);
    scratch.shell("sivcrypt encrypt -k key plain && sync plain");
    report.table("1 GiB from the page cache to a disk, synced", "GB/s");
    for [work, ours, _, input] in DIRECTIONS {
        let dd = format!("dd if={input} of=out bs=256K conv=fsync status=none");
        report.row(
            work,
            "`dd conv=fsync`",
            race(&scratch, FEW_ROUNDS, &format!("{ours} {input} -o out"), &dd),
            Target::None,
        );
    }
}
