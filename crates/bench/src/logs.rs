//! Logs beside ordinary files, and how reading them grows with runs and torn bytes.

use std::io::Write;

use sivcrypt_format::{Encryptor, Key, LogEnd};

use crate::measure::{fastest, paired};
use crate::programs::{speed, with_a_gibibyte};
use crate::report::Report;
use crate::report::Target::{AtLeast, AtMost};
use crate::shell::{MIB, Scratch, scaled};

const WRITE: &str = "sivcrypt encrypt -k key -o out";
const READ: &str = "sivcrypt decrypt -k key -o out";

pub fn speed_and_memory(report: &mut Report) {
    let scratch = with_a_gibibyte(Scratch::on_tmpfs());
    scratch.shell("sivcrypt encrypt -k key --log plain -o log");
    report.table("Logs, 1 GiB to tmpfs", "GB/s");
    let piped = |input, command| speed(scratch.shell(&format!("cat {input} | {command}")));
    let write_log = format!("{WRITE} --log");
    for (name, log, ordinary) in [
        ("writing", ("plain", &*write_log), ("plain", WRITE)),
        ("reading", ("log", READ), ("plain.siv", READ)),
    ] {
        let pair = fastest(10, || piped(log.0, log.1), || piped(ordinary.0, ordinary.1));
        report.publish(
            &format!("`--log`, 1 GiB from a pipe, {name}"),
            "an ordinary file",
            pair,
            AtLeast(0.7),
        );
    }
    let read_log = format!("{READ} log");

    report.table("Logs, peak memory", "MiB");
    for (name, line) in [("Writing", format!("{write_log} plain")), ("Reading", read_log)] {
        report.row(
            name,
            "16 MiB",
            paired(1, || scratch.usage(&line).peak_mib, || 16.0),
            AtMost(1.0),
        );
    }
    growth(report, &scratch);
}

fn growth(report: &mut Report, scratch: &Scratch) {
    let key = Key::parse(&std::fs::read(scratch.path("key")).expect("a key file")).expect("a key");
    let encryptor = Encryptor::builder().key(key).build().expect("one key is enough");
    let create = |name: &str, runs: u64, torn: u64| {
        let mut log = Vec::new();
        for number in 0..scaled(runs) {
            let end = LogEnd::of(&log[..]).expect("a log");
            let mut run = encryptor.log_writer(end, &mut log).expect("a run");
            writeln!(run, "run {number}").expect("memory");
            run.finish().expect("memory");
        }
        log.extend(sivcrypt_tests::random_bytes(
            &mut sivcrypt_tests::Rng::with_seed(1),
            scaled(torn) as usize,
        ));
        std::fs::write(scratch.path(name), log).expect("room for a scratch file");
    };
    report.table("Reading a log, with ten times as much", "ms");
    for (work, less, runs, torn, status) in
        [("20,000 runs", "2,000", 2000, 0, 0), ("20 MiB torn", "2 MiB", 0, 2 * MIB, 6)]
    {
        create("less", runs.max(1), torn);
        create("more", (10 * runs).max(1), 10 * torn);
        let time = |log| {
            1e3 * scratch.shell(&format!(
                "sivcrypt verify -k key {log} && (({status} == 0)) || (($? == {status}))"
            ))
        };
        report.row(work, less, paired(3, || time("more"), || time("less")), AtMost(11.0));
    }
}
