//! Small files in memory, where starting and opening are most of the work.

use crate::measure::paired;
use crate::programs::{JOBS, Job, add_age_input, with_inputs};
use crate::report::Report;
use crate::report::Target::{AtLeast, AtMost};
use crate::shell::{Scratch, scaled};

pub fn tmpfs(report: &mut Report) {
    let scratch = with_inputs(Scratch::on_tmpfs(), 1024);
    add_age_input(&scratch);
    report.table("Small files on tmpfs", "files/s");
    for Job { name, ours, input, age } in JOBS {
        let (ours, age) = (format!("{ours} {input} -o out"), format!("age -o out {age}"));
        let pair = paired(101, || scratch.seconds(&ours).recip(), || scratch.seconds(&age).recip());
        report.publish(&format!("One file of 1 KiB on tmpfs, {name}"), "age", pair, AtLeast(2.0));
    }

    for count in [300, 4000, 40_000] {
        scratch.create_small_files(&count.to_string(), scaled(count));
    }
    let batch = |count: u64| {
        scratch.seconds(&format!("sivcrypt encrypt -k key --recursive {count} --output-dir out"))
    };
    let age_loop = r#"mkdir -p out/300; for f in 300/*; do age -R age.pub -o "out/$f" "$f"; done"#;
    let files = scaled(300) as f64;
    let pair = paired(2, || files / batch(300), || files / scratch.shell(age_loop));
    report.publish("300 files of 4 KiB on tmpfs", "a shell loop over age", pair, AtLeast(20.0));

    report.table("Ten times the files", "ms");
    let pair = paired(2, || 1e3 * batch(40_000), || 1e3 * batch(4000));
    report.row("40,000 files of 4 KiB", "4,000", pair, AtMost(12.0));
}
