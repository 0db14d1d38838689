//! One large file in memory, beside plain copying and age.

use crate::measure::paired;
use crate::programs::{JOBS, Job, add_age_input, race, race_to_file, speed, with_a_gibibyte};
use crate::report::Report;
use crate::report::Target::{self, AtLeast};
use crate::shell::{GIB, Scratch, scaled};

const DD: &str = "`dd bs=256K`";

fn dd(input: &str, output: &str) -> String {
    format!("dd if={input} of={output} bs=256K status=none")
}

pub fn tmpfs(report: &mut Report) {
    let scratch = with_a_gibibyte(Scratch::on_tmpfs());
    add_age_input(&scratch);
    report.table("1 GiB on tmpfs", "GB/s");
    for Job { name, ours, input, age } in JOBS {
        let (work, line) = (format!("File to file, {name}"), format!("{ours} {input} -o out"));
        let pair = race_to_file(&scratch, 10, &line, &dd(input, "out"));
        report.headline(&work, DD, pair, AtLeast(1.1));
        let pair = race_to_file(&scratch, 4, &line, &format!("age -o out {age}"));
        report.headline(&work, "age", pair, AtLeast(2.0));

        let (work, line) = (format!("File to `/dev/null`, {name}"), format!("{ours} -c {input}"));
        let pair = race(&scratch, 21, &line, &dd(input, "/dev/null"));
        report.headline(&work, DD, pair, AtLeast(1.0));
        let pair = race(&scratch, 2, &line, &format!("age -o /dev/null {age}"));
        report.publish(&work, "age", pair, AtLeast(4.0));
    }
    // What a tool would reach if reading and the cipher were free.
    let zeros = format!("{} count={}", dd("/dev/zero", "out"), scaled(GIB) >> 18);
    let pair = race_to_file(&scratch, 4, &zeros, &dd("plain", "out"));
    report.row("The limit to a file: `dd` writing zeros", DD, pair, Target::None);
}

pub fn pipes(report: &mut Report) {
    let scratch = with_a_gibibyte(Scratch::on_tmpfs());
    report.table("1 GiB through `cat FILE | ... | cat`", "GB/s");
    for Job { name, ours, input, .. } in JOBS {
        let through = |filter| speed(scratch.shell(&format!("cat {input} | {filter} | cat")));
        let pair = paired(9, || through(ours), || through("cat"));
        report.publish(&format!("Between two pipes, {name}"), "`cat`", pair, AtLeast(1.0));
        let through = |filter| speed(scratch.seconds_between_large_pipes(input, filter));
        let (work, pair) = (
            format!("Between two pipes of 1 MiB, {name}"),
            paired(9, || through(ours), || through("cat")),
        );
        report.headline(&work, "`cat`", pair, Target::None);
    }
}

pub fn armor(report: &mut Report) {
    let scratch = Scratch::on_tmpfs();
    scratch.create("plain", scaled(GIB));
    scratch.shell("sivcrypt encrypt -k key -a plain; base64 plain >plain.b64");
    report.table("Armor, 1 GiB on tmpfs to /dev/null", "GB/s");
    for (name, ours, peer) in [
        ("encrypting", "sivcrypt encrypt -k key -a -c plain", "base64 plain"),
        ("decrypting", "sivcrypt decrypt -k key -c plain.siv", "base64 -d plain.b64"),
    ] {
        let work = format!("`--armor`, 1 GiB to `/dev/null`, {name}");
        report.publish(&work, "`base64`", race(&scratch, 2, ours, peer), AtLeast(3.0));
    }
}
