//! What threads gain, and what they cost.

use crate::measure::paired;
use crate::programs::{JOBS, Job, race, speed, with_a_gibibyte};
use crate::report::Report;
use crate::report::Target::{self, AtLeast};
use crate::shell::Scratch;

pub fn speed_and_cpu_time(report: &mut Report) {
    let scratch = with_a_gibibyte(Scratch::on_tmpfs());
    report.table("Threads, 1 GiB on tmpfs to /dev/null", "GB/s");
    for Job { name, ours, input, .. } in JOBS {
        let [one, two, many] = [1, 2, 16].map(|threads| format!("{ours} -T {threads} -c {input}"));
        let work = format!("Two threads to `/dev/null`, {name}");
        report.publish(&work, "one thread", race(&scratch, 5, &two, &one), Target::None);
        // Each process does the whole file, and the two have nothing to agree on.
        let separate = || 2.0 * speed(scratch.seconds_for_two(&one));
        let pair = paired(11, || speed(scratch.seconds(&two)), separate);
        report.publish(&work, "two separate processes", pair, AtLeast(1.0));

        let pair = race(&scratch, 3, &many, &two);
        report.row(&format!("16 threads, {name}"), "two threads", pair, Target::None);
        let _neighbour = scratch.busy_neighbour();
        let work = format!("Two threads beside a busy process, {name}");
        report.row(&work, "one thread", race(&scratch, 3, &two, &one), Target::None);
    }

    report.table("CPU time for the same 1 GiB, which spinning would raise", "s");
    let cpu = |threads: u8, output: &str| {
        scratch
            .usage(&format!("sivcrypt encrypt -k key -T {threads} plain -o {output}"))
            .cpu_seconds
    };
    for (work, threads, output) in [
        ("16 threads, to /dev/null", 16, "/dev/null"),
        ("Two threads, to a file", 2, "out"),
        ("16 threads, to a file", 16, "out"),
    ] {
        let pair = paired(2, || cpu(threads, output), || cpu(1, output));
        report.row(work, "one thread", pair, Target::None);
    }
}
