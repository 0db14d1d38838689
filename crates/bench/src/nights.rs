//! Nightly backups of files that change, beside rdiff, restic, borg and age.

use std::array::from_fn;

use crate::archives::RESTIC;
use crate::measure::{median, once, paired};
use crate::report::Target::{AtLeast, AtMost};
use crate::report::{Report, Target, rounded};
use crate::shell::{GIB, Scratch, scaled};

const NIGHT: &str = "sivcrypt pack -k key tree --snapshot state --output-dir nights";
const TABLE: &str = "create table readings(id integer primary key, sensor, value, note); create index by_sensor on readings(sensor, id);";

/// New readings from 50 sensors, and corrections to one old reading in 5,000.
fn readings(database: &str, rows: u64) -> String {
    format!(
        r#"sqlite3 {database} "with recursive n(i) as (select 1 union all select i + 1 from n limit {rows})
        insert into readings(sensor, value, note) select abs(random()) % 50, random() % 100000, hex(randomblob(32)) from n;
        update readings set value = value + 1 where abs(random()) % 5000 = 0""#
    )
}

fn database(name: &str, rows: u64) -> String {
    format!("sqlite3 {name} '{TABLE}'; {}", readings(name, rows))
}

fn log_lines(count: u64) -> String {
    format!(
        r#"awk -v seed=$RANDOM 'BEGIN {{ srand(seed); for (i = 0; i < {count}; i++) printf "camera %d saw %d at %.6f\n", rand() * 50, rand() * 1e9, rand() * 1e6 }}' >>tree/log"#
    )
}

const BORG: &str = "BORG_PASSPHRASE=bench BORG_BASE_DIR=$PWD borg";

/// A way to store a night.
struct Tool {
    name: &'static str,
    start: String,
    night: String,
    /// The folder that grows by what is sent.
    store: String,
}

/// Ours, restic, and then the others. All compress with zstd at its usual level.
fn tools() -> [Tool; 5] {
    let borg = |name, folder, options| Tool {
        name,
        start: format!("{BORG} init -e repokey {folder}"),
        night: format!("{BORG} create -C zstd,3 {options} {folder}::$(date +%s%N) tree"),
        store: format!("{folder}/data"),
    };
    [
        Tool {
            name: "sivcrypt",
            start: "true".into(),
            night: NIGHT.into(),
            store: "nights".into(),
        },
        Tool {
            name: "restic",
            start: format!("{RESTIC} -r repository init"),
            night: format!("{RESTIC} -r repository backup tree"),
            store: "repository".into(),
        },
        borg("borg", "coarse", ""),
        borg("borg, 4 KiB chunks", "fine", "--chunker-params buzhash,10,23,12,4095"),
        Tool {
            name: "tar, zstd and age",
            start: "mkdir whole".into(),
            night: "tar cSf - tree | zstd -3 -T0 | age -R age.pub -o whole/$(date +%s%N)".into(),
            store: "whole".into(),
        },
    ]
}

/// What a night after the first has cost each of the [`tools`].
struct Costs {
    /// The mean.
    megabytes: [f64; 5],
    /// The median.
    seconds: [f64; 5],
    rdiff_megabytes: f64,
}

/// rdiff gets `tree/data`, if there is such a file.
fn some_nights(
    scratch: &Scratch,
    start: &str,
    nights: u64,
    change: impl Fn(u64) -> String,
) -> Costs {
    let (tools, nights) = (tools(), scaled(nights).max(3));
    scratch.shell(&format!("mkdir tree; {start}"));
    let before = tools.each_ref().map(|tool| {
        scratch.shell(&format!("{}; {}", tool.start, tool.night));
        scratch.size(&tool.store)
    });
    let (has_data, mut rdiff, mut times) = (scratch.path("tree/data").exists(), 0.0, Vec::new());
    for night in 2..=nights {
        let signature =
            if has_data { "rdiff -f -b 4096 signature tree/data signature;" } else { "" };
        scratch.shell(&format!("{signature} {}; sleep 0.03", change(night)));
        if has_data {
            scratch.shell("rdiff delta signature tree/data | zstd -3 >delta");
            rdiff += scratch.size("delta");
        }
        times.push(tools.each_ref().map(|tool| scratch.shell(&tool.night)));
    }
    let mean = |bytes: f64| bytes / 1e6 / (nights - 1) as f64;
    Costs {
        megabytes: from_fn(|tool| mean(scratch.size(&tools[tool].store) - before[tool])),
        seconds: from_fn(|tool| median(times.iter().map(|night| night[tool]).collect())),
        rdiff_megabytes: mean(rdiff),
    }
}

/// For the README.
fn comparison(lines: &[(&str, [f64; 5])]) -> String {
    let names = tools().map(|tool| tool.name).join(" | ");
    let rows =
        lines.iter().map(|(work, it)| format!("| {work} | {} |\n", it.map(rounded).join(" | ")));
    format!("| One night | {names} |\n|---|--:|--:|--:|--:|--:|\n{}", String::from_iter(rows))
}

pub fn changing_files(report: &mut Report) {
    let (rows, more) = (scaled(300_000), scaled(10_000));
    let live = Scratch::on_tmpfs();
    let of_database =
        some_nights(&live, &database("tree/data", rows), 30, |_| readings("tree/data", more));
    let dump = "sqlite3 live .dump >dump; mv dump tree/data";
    let of_dump = some_nights(
        &Scratch::on_tmpfs(),
        &format!("{}; {dump}", database("live", rows)),
        6,
        |_| format!("{}; {dump}", readings("live", more)),
    );
    let of_log = some_nights(&Scratch::on_tmpfs(), &log_lines(rows), 9, |night| {
        let rotate = if night % 4 == 0 {
            "! test -e tree/log.1 || mv tree/log.1 tree/log.2; mv tree/log tree/log.1;"
        } else {
            ""
        };
        format!("{}; {rotate} {}", log_lines(more), log_lines(more))
    });
    let image = "truncate -s 256M tree/image; mke2fs -q -t ext4 -d /usr/include tree/image";
    let of_image = some_nights(&Scratch::on_tmpfs(), image, 4, |night| {
        format!("head -c 1M /dev/urandom >new; debugfs -w -R 'write new new-{night}' tree/image")
    });

    report.notes.push(comparison(&[
        ("MB, for a SQLite file that grows", of_database.megabytes),
        ("MB, for a log that rotates", of_log.megabytes),
        ("MB, for a disk image with a new file", of_image.megabytes),
        ("Seconds, for the SQLite file", of_database.seconds),
    ]));
    report.table("The bytes of a night after the first, on average", "MB");
    for (work, costs, of_restic) in [
        ("A SQLite file", &of_database, 0.05),
        ("Its SQL dump", &of_dump, 0.05),
        ("A log that grows and rotates", &of_log, 1.0),
        ("A disk image with one new file", &of_image, 1.0),
    ] {
        let [ours, peers @ ..] = costs.megabytes;
        if costs.rdiff_megabytes > 0.0 {
            let pair = once(ours, costs.rdiff_megabytes);
            report.row(work, "`rdiff -b 4096`, then `zstd -3`", pair, AtMost(1.15));
        }
        for (tool, theirs) in tools()[1..].iter().zip(peers) {
            let target = if tool.name == "restic" { AtMost(of_restic) } else { Target::None };
            report.row(work, tool.name, once(ours, theirs), target);
        }
    }

    report.table("The speed of those with the SQLite file", "runs/s");
    let [ours, peers @ ..] = of_database.seconds;
    for (tool, theirs) in tools()[1..].iter().zip(peers) {
        let target = if tool.name == "restic" { AtLeast(2.0) } else { Target::None };
        report.row("One night", tool.name, once(1.0 / ours, 1.0 / theirs), target);
    }
    let (ours, theirs) = (
        "sivcrypt unpack -k key nights -C out; cmp out/tree/data tree/data",
        format!("{RESTIC} -r repository restore latest --target out; cmp out/tree/data tree/data"),
    );
    let restored = paired(4, || 1.0 / live.shell(ours), || 1.0 / live.shell(&theirs));
    report.row("Restoring night 30", "`restic restore`", restored, AtLeast(2.0));

    report.table(
        "A file that keeps its content, beside a night in which only its folder's time moves",
        "bytes",
    );
    let cost = |change: &str| {
        let before = live.size("nights");
        live.shell(&format!("touch tree; {change}; {NIGHT}"));
        live.size("nights") - before
    };
    let empty = cost("true");
    for (work, change) in
        [("A new mode", "chmod 600 tree/data"), ("A new name", "mv tree/data tree/moved")]
    {
        report.row(work, "400", once(cost(change) - empty, 400.0), AtMost(1.0));
    }
}

pub fn large_file(report: &mut Report) {
    let (scratch, len) = (Scratch::on_tmpfs(), scaled(4 * GIB));
    let fill = |key| {
        format!(
            "head -c {len} /dev/zero | openssl enc -aes-128-ctr -K {key:032} -iv {key:032} | dd of=data bs=1M conv=notrunc status=none"
        )
    };
    let pack = "sivcrypt pack -k key -T 1 data --snapshot state --to-command -- wc -c";
    scratch.shell(&format!("{}; {pack}; {}", fill(1), fill(2)));
    let usage = scratch.usage(pack);
    report.table("A file of 4 GiB that has nothing in common with its base, on one thread", "MB/s");
    report.row("`pack`", "200", once(len as f64 / 1e6 / usage.cpu_seconds, 200.0), AtLeast(1.0));
    report.table("Its peak memory", "MiB");
    report.row("`pack`", "16", once(usage.peak_mib, 16.0), AtMost(1.0));
}

pub fn long_chain(report: &mut Report) {
    let (scratch, short) = (Scratch::on_tmpfs(), scaled(365));
    let night = "sivcrypt pack -k key tree --snapshot state -o long/$night.siv";
    scratch.shell(&format!(
        "mkdir tree long; for night in $(seq {}); do {}; {night}; ((night != {short})) || cp -R long short; done",
        10 * short,
        log_lines(100)
    ));
    let time = |folder: &str| {
        1e3 * scratch.shell(&format!("ulimit -n 64; sivcrypt unpack -k key {folder} -C out"))
    };
    report.table("Restoring the last of 3,650 nights, with 64 descriptors", "ms");
    report.row(
        "`unpack`",
        "365 nights",
        paired(8, || time("long"), || time("short")),
        AtMost(11.0),
    );
}

/// restic gets only the days that its rule can keep, and repacks all that is unused.
pub fn pruned_year(report: &mut Report) {
    const RULE: &str = "--keep-daily 7 --keep-weekly 4 --keep-monthly 6";
    let (scratch, days) = (Scratch::on_tmpfs(), scaled(365));
    let day = |day: u64| {
        format!(
            "export TZ=UTC; now=$(date -d '2024-12-31 02:00 UTC + {day} days' '+%F %T'); {}; {}",
            readings("tree/data", 1000),
            log_lines(1000)
        )
    };
    scratch.shell(&format!(
        "mkdir tree; {}; {RESTIC} -r repository init",
        database("tree/data", 10_000)
    ));
    let mut peak: f64 = 0.0;
    for number in 1..=days {
        let may_be_kept = format!(
            "(({number} > {days} - 7)) || (({number} > {days} - 35 && $(date -d \"$now\" +%u) == 7)) || (($(date -d \"$now UTC + 1 day\" +%-d) == 1))"
        );
        scratch.shell(&format!(
            r#"{}; faketime -f "@$now" {NIGHT}; if {may_be_kept}; then {RESTIC} -r repository backup tree --time "$now"; fi"#,
            day(number)
        ));
        peak =
            peak.max(scratch.usage(&format!("sivcrypt prune -k key -T 2 nights {RULE}")).peak_mib);
    }
    scratch.shell(&format!("TZ=UTC {RESTIC} -r repository forget {RULE} --prune --max-unused 0; sivcrypt unpack -k key nights -C out; diff -r tree out/tree"));
    report.table("365 nights of a database and a log, pruned each night", "MB");
    let sizes = ["nights", "repository"].map(|it| scratch.size(it) / 1e6);
    report.row("7 daily, 4 weekly and 6 monthly", "restic", once(sizes[0], sizes[1]), AtMost(0.5));
    report.table("The peak memory of any of those runs, with two threads", "MiB");
    report.row("`prune`", "32", once(peak, 32.0), AtMost(1.0));
}
