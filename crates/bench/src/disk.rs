//! To stable storage.

use crate::measure::{fastest, once, paired};
use crate::programs::{JOBS, Job, speed, with_a_gibibyte};
use crate::report::Report;
use crate::report::Target::{AtLeast, AtMost};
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

pub fn cold_file(report: &mut Report) {
    let scratch = with_a_gibibyte(Scratch::on_disk());
    for Job { name, ours, input, .. } in JOBS {
        let ours = format!("{ours} {input} -o out");
        let dd = format!("dd if={input} of=out bs=256K conv=fsync status=none");
        let rate = |script| {
            scratch.chill(input);
            speed(from_rest(&scratch, script))
        };
        report.table("1 GiB from a disk to a disk, synced", "GB/s");
        let (work, pair) =
            (format!("1 GiB from a cold disk, {name}"), paired(5, || rate(&ours), || rate(&dd)));
        report.publish(&work, "`dd conv=fsync`", pair, AtLeast(1.0));

        scratch.chill(input);
        let count = format!(
            "{ours}; echo $((($(fincore -bno RES {input}) + $(fincore -bno RES out)) >> 20)) >&2"
        );
        let cached = scratch.reported_number(["bash", "-ec", &count]);
        report.table("What that leaves in the page cache", "MiB");
        report.row("The input and the output", "128 MiB", once(cached, 128.0), AtMost(1.0));
    }
}

/// This machine's own headers and documentation.
pub fn small_tree(report: &mut Report) {
    let scratch = Scratch::on_disk();
    scratch.shell(&format!(
        "mkdir tree; {{ find /usr/include /usr/share -type f -readable -size -64k || true; }} |
        awk 'NR <= {}' | tar cf - -C / -T - | tar xf - -C tree",
        scaled(30_000)
    ));
    let size = scratch.size("tree");
    report.table("`pack` of up to 30,000 files under 64 KiB, to a disk", "MB/s");
    for state in ["cold", "warm"] {
        let rate = |script| {
            scratch.shell("sync -f .; tar cf - tree | cat");
            if state == "cold" {
                scratch.chill("tree");
            }
            size / 1e6 / scratch.shell(script)
        };
        let theirs = "tar cf - tree | zstd -3 -T0 | sivcrypt encrypt -k key -o out";
        let pair = paired(3, || rate("sivcrypt pack -k key tree -o out"), || rate(theirs));
        let peer = r"`tar \| zstd -3 -T0 \| sivcrypt encrypt`";
        report.publish(&format!("`pack` of small files, {state}"), peer, pair, AtLeast(1.5));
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
