//! From the page cache to stable storage.

use crate::measure::{fastest, paired};
use crate::programs::{JOBS, Job, speed, with_a_gibibyte};
use crate::report::Report;
use crate::report::Target::AtLeast;
use crate::shell::{Scratch, scaled};

/// Seconds for a script that finds the disk with nothing left to do.
pub fn from_rest(scratch: &Scratch, script: &str) -> f64 {
    scratch.shell("sync -f .");
    scratch.shell(script)
}

pub fn large_file(report: &mut Report) {
    let scratch = with_a_gibibyte(Scratch::on_disk());
    report.table("1 GiB from the page cache to a disk, synced", "GB/s");
    for Job { name, ours, input, .. } in JOBS {
        let ours = format!("{ours} {input} -o out");
        let dd = format!("dd if={input} of=out bs=256K conv=fsync status=none");
        let rate = |script| speed(from_rest(&scratch, script));
        let pair = fastest(8, || rate(&ours), || rate(&dd));
        report.headline(&format!("1 GiB to a disk, {name}"), "`dd conv=fsync`", pair, AtLeast(1.0));
    }
}

pub fn small_files(report: &mut Report) {
    let (scratch, count) = (Scratch::on_disk(), scaled(2000));
    scratch.create_small_files("plain", count);
    scratch.shell("sivcrypt encrypt -k key --recursive plain/. --output-dir plain.siv");
    report.table("Small files to a disk, synced", "files/s");
    for Job { name, ours, input, .. } in JOBS {
        let ours = format!("{ours} --recursive {input} --output-dir out");
        let one_sync = format!("{ours} --no-sync; sync -f out");
        let rate = |script| count as f64 / from_rest(&scratch, script);
        report.publish(
            &format!("2,000 files of 4 KiB, {name}"),
            "`--no-sync`, then one `sync -f`",
            paired(5, || rate(&ours), || rate(&one_sync)),
            AtLeast(0.7),
        );
    }
}
