//! Nightly backups of files that change, beside rdiff and restic.

use crate::archives::RESTIC;
use crate::measure::{median, once, paired};
use crate::report::Report;
use crate::report::Target::{AtLeast, AtMost};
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

/// What some nights have cost, each but the first.
#[derive(Default)]
struct Costs {
    ours: f64,
    restic: f64,
    rdiff: f64,
    /// Seconds for each night: ours, and restic's.
    times: Vec<(f64, f64)>,
}

/// rdiff gets `tree/data`, if there is such a file.
fn some_nights(
    scratch: &Scratch,
    start: &str,
    nights: u64,
    change: impl Fn(u64) -> String,
) -> Costs {
    let (backup, mut costs) = (format!("{RESTIC} -r repository backup tree"), Costs::default());
    scratch.shell(&format!("mkdir tree; {start}; {NIGHT}; {RESTIC} -r repository init; {backup}"));
    let (has_data, before) =
        (scratch.path("tree/data").exists(), ["nights", "repository"].map(|it| scratch.size(it)));
    for night in 2..=scaled(nights).max(3) {
        let signature =
            if has_data { "rdiff -f -b 4096 signature tree/data signature;" } else { "" };
        scratch.shell(&format!("{signature} {}; sleep 0.03", change(night)));
        if has_data {
            scratch.shell("rdiff delta signature tree/data | zstd -3 >delta");
            costs.rdiff += scratch.size("delta");
        }
        costs.times.push((scratch.shell(NIGHT), scratch.shell(&backup)));
    }
    Costs {
        ours: scratch.size("nights") - before[0],
        restic: scratch.size("repository") - before[1],
        ..costs
    }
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

    report.table("The bytes of all nights after the first", "MB");
    let megabytes = |ours: f64, peer: f64| once(ours / 1e6, peer / 1e6);
    for (work, costs) in [("A SQLite file", &of_database), ("Its SQL dump", &of_dump)] {
        report.row(
            work,
            "`rdiff -b 4096`, then `zstd -3`",
            megabytes(costs.ours, costs.rdiff),
            AtMost(1.15),
        );
        report.row(work, "restic", megabytes(costs.ours, costs.restic), AtMost(0.05));
    }
    for (work, costs) in
        [("A log that grows and rotates", of_log), ("A disk image with one new file", of_image)]
    {
        report.row(work, "restic", megabytes(costs.ours, costs.restic), AtMost(1.0));
    }

    report.table("The speed of those with the SQLite file", "runs/s");
    let [ours, theirs] =
        [0, 1].map(|side| median(of_database.times.iter().map(|it| [it.0, it.1][side]).collect()));
    report.row("One night", "`restic backup`", once(1.0 / ours, 1.0 / theirs), AtLeast(2.0));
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
