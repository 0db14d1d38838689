//! Time grows with the input, and memory does not.

use crate::measure::paired;
use crate::programs::{JOBS, Job};
use crate::report::Report;
use crate::report::Target::AtMost;
use crate::shell::{GIB, Scratch, scaled};

pub fn time_and_memory(report: &mut Report) {
    let scratch = Scratch::on_tmpfs();
    scratch.create("small", scaled(GIB / 4));
    scratch.create("large", scaled(2 * GIB));
    scratch.shell("sivcrypt encrypt -k key small large");
    let lines = JOBS.map(|Job { name, ours, input, .. }| {
        let line = |size| format!("{ours} -T 2 -c {}", input.replace("plain", size));
        (format!("2 GiB, {name}"), line("large"), line("small"))
    });

    report.table("Eight times the input, to /dev/null", "ms");
    for (work, large, small) in &lines {
        let pair = paired(5, || 1e3 * scratch.seconds(large), || 1e3 * scratch.seconds(small));
        report.row(work, "256 MiB", pair, AtMost(9.0));
    }

    report.table("Peak memory, with a key file and two threads", "MiB");
    let mut peak = 0.0;
    for (work, large, small) in &lines {
        let pair = paired(2, || scratch.usage(large).peak_mib, || scratch.usage(small).peak_mib);
        report.row(work, "256 MiB", pair, AtMost(1.1));
        peak = pair.ours.max(pair.peer).max(peak);
    }
    report.notes.push(format!(
        "With a key file and two threads it needs about {peak:.0} MiB, whatever the input's size."
    ));
}
