//! Measures sivcrypt beside its peers, on Linux. `make bench` sets up the peers and runs this.
//!
//! With no arguments it runs every part, and rewrites the tables and the chart in `docs`. With the
//! names of parts it only prints those.

mod chart;
mod kernels;
mod measure;
mod papers;
mod programs;
mod report;
mod serial;
mod shell;
mod workloads;

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use sivcrypt_core::Backend;

use report::Report;

/// A part's name, its page, and its code.
type Part = (&'static str, &'static str, fn(&mut Report));

const PARTS: [Part; 12] = [
    ("aes", "performance", kernels::aes),
    ("short", "performance", kernels::short_messages),
    ("chacha", "performance", kernels::chacha),
    ("limits", "performance", kernels::limits),
    ("files", "performance", programs::files),
    ("pipes", "performance", programs::pipes),
    ("disk", "performance", programs::disk),
    ("small", "performance", programs::small_files),
    ("scaling", "performance", programs::scaling),
    ("threads", "performance", programs::threads),
    ("serial", "performance", serial::ceilings),
    ("papers", "papers", papers::claims),
];

fn machine() -> String {
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    let cpuinfo = read("/proc/cpuinfo");
    let field = |name| {
        let mut fields = cpuinfo.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(key, _)| key.trim() == name).map_or("unknown", |(_, value)| value.trim())
    };
    format!(
        "{} (family {}, model {}), {} cores, Linux {}, {} kernels",
        field("model name"),
        field("cpu family"),
        field("model"),
        std::thread::available_parallelism().map_or(1, usize::from),
        read("/proc/sys/kernel/osrelease").split('-').next().unwrap_or_default().trim(),
        Backend::detect().name(),
    )
}

fn version(program: &str, argument: &str) -> String {
    let output = Command::new(program)
        .arg(argument)
        .output()
        .map(|output| output.stdout)
        .unwrap_or_default();
    let text = String::from_utf8_lossy(&output);
    text.split_whitespace().find(|word| word.contains('.')).unwrap_or("missing").into()
}

/// Replaces what stands between a page's two markers.
fn publish(docs: &Path, page: &str, markdown: &str) {
    let path = docs.join(format!("{page}.md"));
    let text = fs::read_to_string(&path).expect("the page exists");
    let (open, close) = (format!("<!-- bench:{page} -->"), format!("<!-- /bench:{page} -->"));
    let (before, after) =
        text.split_once(&open).zip(text.split_once(&close)).expect("the page has its markers");
    fs::write(&path, format!("{}{open}\n\n{markdown}\n{close}{}", before.0, after.1))
        .expect("the page can be written");
}

fn main() -> ExitCode {
    let chosen: Vec<String> = std::env::args().skip(1).collect();
    if let Some(unknown) = chosen.iter().find(|name| PARTS.iter().all(|part| part.0 != *name)) {
        eprintln!(
            "error: no part is called {unknown}; there are {}",
            PARTS.map(|part| part.0).join(", ")
        );
        return ExitCode::from(2);
    }
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs");
    for page in PARTS.chunk_by(|a, b| a.1 == b.1) {
        let parts: Vec<_> = page
            .iter()
            .filter(|part| chosen.is_empty() || chosen.iter().any(|name| name == part.0))
            .collect();
        let Some((_, page, _)) = parts.first() else { continue };
        let mut report = Report::default();
        report.line(&format!("Measured on {}.", machine()));
        if *page == "performance" {
            report.line(&format!(
                "Peers: age {}, OpenSSL {}, and the crates in `Cargo.lock`.",
                version("age", "--version"),
                version("openssl", "version")
            ));
        }
        parts.iter().for_each(|part| part.2(&mut report));
        if chosen.is_empty() {
            publish(&docs, page, &report.markdown);
        }
        if chosen.is_empty() && !report.headlines.is_empty() {
            fs::write(docs.join(format!("{page}.svg")), chart::draw(&machine(), &report.headlines))
                .expect("the chart can be written");
        }
    }
    ExitCode::SUCCESS
}
