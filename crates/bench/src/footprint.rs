//! What a small device must have: flash and memory.

use crate::measure::once;
use crate::report::Report;
use crate::report::Target::AtMost;
use crate::shell::{MIB, Scratch, scaled};

pub fn one_thread(report: &mut Report) {
    let scratch = Scratch::on_tmpfs();
    scratch.shell("cp \"$(type -P sivcrypt)\" binary");
    report.table("The binary", "MB");
    report.row("Its size", "6 MB", once(scratch.size("binary") / 1e6, 6.0), AtMost(1.0));

    scratch.shell(&format!(
        "head -c {} /dev/urandom | base64 >file; sivcrypt pack -k key file --snapshot state -o full.siv; echo more >>file",
        scaled(150 * MIB)
    ));
    let line = |words| format!("sivcrypt {words} -k key -T 1");
    report.table("Peak memory with one thread, for 200 MB", "MiB");
    for (work, words, most) in [
        ("`encrypt`", "encrypt file -o out", 6.0),
        ("`pack`", "pack file -o out", 10.0),
        ("An increment", "pack file --snapshot state -o out", 10.0),
    ] {
        let peak = scratch.usage(&line(words)).peak_mib;
        report.row(work, &format!("{most} MiB"), once(peak, most), AtMost(1.0));
    }

    report.table("The least `ulimit -d`, in steps of 256 KiB", "MiB");
    for (work, words) in [
        ("`pack`", "pack file -o out"),
        ("`unpack`", "unpack full.siv -C out"),
        ("`encrypt --parity`", "encrypt --parity file -o out"),
    ] {
        let script = format!(
            "for kib in $(seq 1024 256 65536); do rm -rf out; (ulimit -d $kib; {}) 2>/dev/null && break; done; echo $kib >&2",
            line(words)
        );
        let least = scratch.reported_number(["bash", "-c", &script]) / 1024.0;
        report.row(work, "5 MiB", once(least, 5.0), AtMost(1.0));
    }
}
