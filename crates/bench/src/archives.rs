//! Compression and archives, on a real tree, beside tar, zstd and restic.

use crate::measure::{once, paired};
use crate::report::Report;
use crate::report::Target::{AtLeast, AtMost, None};
use crate::shell::{GIB, MIB, Scratch, scaled};

pub const RESTIC: &str = "RESTIC_PASSWORD=bench restic --quiet --no-cache";
const BUDGET: &str = "32 MiB, and 200 bytes an entry";

fn budget(entries: f64) -> f64 {
    32.0 + 200.0 * entries / MIB as f64
}

/// `tree` gets this machine's own headers, data, programs and libraries, up to a gibibyte.
fn with_a_real_tree() -> Scratch {
    let scratch = Scratch::on_tmpfs();
    let first_files = format!(
        r#"{{ find /usr/include /usr/share /usr/bin /usr/lib -type f -readable -size -64M -printf '%s %p\n' || true; }} |
        awk '(sum += $1) <= {} {{ print substr($0, length($1) + 3) }}'"#,
        scaled(GIB)
    );
    scratch.shell(&format!(
        "mkdir tree; {first_files} | tar cf - -C / -T - | tar xf - -C tree; tar cf tree.tar tree"
    ));
    scratch
}

pub fn real_tree(report: &mut Report) {
    let scratch = with_a_real_tree();
    let rate = |script: &str| scratch.size("tree.tar") / 1e9 / scratch.shell(script);
    let race = |ours: &str, peer: &str| paired(2, || rate(ours), || rate(peer));
    scratch.shell(&format!(
        "sivcrypt encrypt -k key -z tree.tar -o ours.siv
        zstd -3 -T0 <tree.tar | sivcrypt encrypt -k key -o theirs.siv
        sivcrypt pack -k key tree --snapshot state -o full.siv
        {RESTIC} -r repository init"
    ));

    report.table("A real tree of 1 GiB, from tmpfs to tmpfs", "GB/s");
    for (work, ours, peer, theirs, floor) in [
        (
            "`encrypt -z` of its tar",
            "sivcrypt encrypt -k key -z tree.tar -o out",
            r"`zstd -3 -T0 \| sivcrypt encrypt`",
            "zstd -3 -T0 <tree.tar | sivcrypt encrypt -k key -o out",
            1.0,
        ),
        (
            "`decrypt` of that",
            "sivcrypt decrypt -k key ours.siv -o out",
            r"`sivcrypt decrypt \| zstd -d`",
            "sivcrypt decrypt -k key -c theirs.siv | zstd -d >out",
            1.4,
        ),
        (
            "`pack` of a tree of 1 GiB",
            "sivcrypt pack -k key tree -o out",
            r"`tar \| zstd -3 -T0 \| sivcrypt encrypt`",
            "tar cf - tree | zstd -3 -T0 | sivcrypt encrypt -k key -o out",
            1.0,
        ),
        (
            "`unpack` of that",
            "sivcrypt unpack -k key full.siv -C out",
            r"`sivcrypt decrypt \| zstd -d \| tar`",
            "mkdir out; sivcrypt decrypt -k key -c theirs.siv | zstd -d | tar xf - -C out",
            1.0,
        ),
    ] {
        report.publish(work, peer, race(ours, theirs), AtLeast(floor));
    }
    // A repository can be filled for the first time only once.
    let backup = format!("{RESTIC} -r repository backup tree");
    let first = once(rate("sivcrypt pack -k key tree -o out"), rate(&backup));
    report.publish("`pack` of a tree of 1 GiB", "`restic backup`", first, AtLeast(2.0));
    let restore = format!("{RESTIC} -r repository restore latest --target out");
    let restored = race("sivcrypt unpack -k key full.siv -C out", &restore);
    report.publish("`unpack` of that", "`restic restore`", restored, AtLeast(2.0));

    report.table("Its size", "MB");
    let megabytes = |name| scratch.size(name) / 1e6;
    report.row(
        "`encrypt -z`",
        "`zstd -3`",
        once(megabytes("ours.siv"), megabytes("theirs.siv")),
        AtMost(1.05),
    );
    increment(report, &scratch, &backup);

    report.table("Peak memory, with a key file and two threads", "MiB");
    let entries = entries(&scratch);
    for (work, line, entries) in [
        ("`encrypt -z`", "encrypt -z tree.tar -o out", 0.0),
        ("`decrypt`", "decrypt ours.siv -o out", 0.0),
        ("`pack`", "pack tree -o out", entries),
        ("`unpack`", "unpack full.siv -C out", entries),
    ] {
        let peak = scratch.usage(&format!("sivcrypt {line} -k key -T 2")).peak_mib;
        report.row(work, BUDGET, once(peak, budget(entries)), AtMost(1.0));
    }
}

fn entries(scratch: &Scratch) -> f64 {
    scratch.shell("find tree -printf x >entries");
    scratch.size("entries")
}

/// What it costs to keep files apart, and to keep a state.
pub fn costs(report: &mut Report) {
    let scratch = with_a_real_tree();
    let rate = |script: &str| scratch.size("tree.tar") / 1e9 / scratch.shell(script);
    let night = "rm -f state; sivcrypt pack -k key tree --snapshot state -o out";
    report.table("A real tree of 1 GiB", "GB/s");
    let first = paired(4, || rate(night), || rate("sivcrypt pack -k key tree -o out"));
    report.row("The first night", "`pack` with no `--snapshot`", first, AtLeast(0.8));

    scratch.shell(&format!(
        "sivcrypt pack -k key tree -o apart.siv; sivcrypt pack -k key tree --solid -o solid.siv
        {RESTIC} -r repository init; {RESTIC} -r repository backup tree"
    ));
    report.table("Its size", "MB");
    let megabytes = |name| scratch.size(name) / 1e6;
    for (peer, theirs) in [("`pack --solid`", "solid.siv"), ("restic", "repository")] {
        report.row("`pack`", peer, once(megabytes("apart.siv"), megabytes(theirs)), None);
    }
    let allowed = 0.006 * megabytes("tree") + 100e-6 * entries(&scratch);
    report.row(
        "`STATE`",
        "0.6% of the data, and 100 bytes an entry",
        once(megabytes("state"), allowed),
        AtMost(1.0),
    );
}

fn increment(report: &mut Report, scratch: &Scratch, backup: &str) {
    let repository_size = || scratch.size("repository");
    let before = repository_size();
    scratch.shell("find tree -type f -size -8 | awk 'NR % 50 == 1 && NR < 150' | while read -r file; do echo edit >>\"$file\"; done");
    let ours = scratch.shell("sivcrypt pack -k key tree --snapshot state -o increment.siv");
    let theirs = scratch.shell(backup);
    report.table("An increment of three small files", "kB");
    let sizes = once(scratch.size("increment.siv") / 1e3, (repository_size() - before) / 1e3);
    report.row("`pack --snapshot`", "restic's second snapshot", sizes, AtMost(1.0));
    report.table("Its speed", "runs/s");
    let speeds = once(1.0 / ours, 1.0 / theirs);
    report.publish("An increment of three small files", "`restic backup`", speeds, AtLeast(2.0));
}

pub fn many_entries(report: &mut Report) {
    let (scratch, folders) = (Scratch::on_tmpfs(), scaled(1000));
    for folder in 0..folders {
        let path = scratch.path(&format!("tree/{}/a-folder-of-some-project-{folder}", folder % 10));
        std::fs::create_dir_all(&path).expect("a scratch folder");
        for file in 0..1000 {
            std::fs::write(path.join(format!("a-file-named-{file}.txt")), "")
                .expect("a scratch file");
        }
    }
    scratch
        .shell("sivcrypt pack -k key tree -o large.siv; sivcrypt pack -k key tree/0 -o small.siv");
    let lines = [
        ("`pack`", "pack tree -o out", "pack tree/0 -o out"),
        ("`unpack`", "unpack large.siv -C out", "unpack small.siv -C out"),
    ];
    let line = |words| format!("sivcrypt {words} -k key -T 2");

    report.table("1,000,000 entries", "ms");
    for (work, large, small) in lines {
        let time = |words| 1e3 * scratch.seconds(&line(words));
        report.row(work, "100,000", paired(3, || time(large), || time(small)), AtMost(11.0));
    }
    let shapes = ["*.ext#", "name-#", "*/cache-#/*", "/srv/#/data", "[a-f]#?.tmp"];
    let patterns = (0..1000)
        .map(|number| shapes[number % shapes.len()].replace('#', &number.to_string()) + "\n");
    std::fs::write(scratch.path("patterns"), String::from_iter(patterns)).expect("a scratch file");
    let filtered = 1e3 * scratch.seconds(&line("pack tree/0 --exclude-from patterns -o out"));
    report.row(
        "`pack` of 100,000, with 1,000 patterns",
        "2 s",
        once(filtered, 2000.0),
        AtMost(1.0),
    );
    report.table("Their peak memory, with two threads", "MiB");
    for (work, large, _) in lines {
        let peak = scratch.usage(&line(large)).peak_mib;
        report.row(work, BUDGET, once(peak, budget(1000.0 * folders as f64)), AtMost(1.0));
    }
}
