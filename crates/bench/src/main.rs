//! Measures sivcrypt beside its peers, on Linux. `make bench` sets up the peers and runs this.
//!
//! With no arguments it runs every part, and rewrites the figures in the README and in `docs`. With
//! `--speed` it does so for the README and `docs/performance.md` alone. With the names of parts it
//! only prints those. `--smoke` tries the parts on small inputs, and leaves
//! the pages alone.

mod archives;
mod chart;
mod disk;
mod files;
mod footprint;
mod kernels;
mod logs;
mod machine;
mod measure;
mod nights;
mod options;
mod pages;
mod papers;
mod programs;
mod python;
mod repair;
mod report;
mod scaling;
mod serial;
mod shell;
mod signatures;
mod small_files;
mod threads;
mod workloads;

use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use pages::Section;
use report::Report;

/// A part's name, where the rows that it publishes go, and its code.
type Part = (&'static str, Section, fn(&mut Report));

const PARTS: &[Part] = &[
    ("aes", Section::Ciphers, kernels::aes),
    ("short", Section::Printed, kernels::short_messages),
    ("chacha", Section::Ciphers, kernels::chacha),
    ("capped", Section::Ciphers, kernels::capped),
    ("limits", Section::Printed, kernels::limits),
    ("field", Section::Ciphers, repair::kernel),
    ("files", Section::Memory, files::tmpfs),
    ("pipes", Section::Memory, files::pipes),
    ("threads", Section::Memory, threads::speed_and_cpu_time),
    ("disk", Section::Disk, disk::large_file),
    ("cold", Section::Disk, disk::cold_file),
    ("tree", Section::Disk, disk::small_tree),
    ("batch", Section::Disk, disk::small_files),
    ("small", Section::Options, small_files::tmpfs),
    ("armor", Section::Options, files::armor),
    ("options", Section::Options, options::to_null),
    ("signatures", Section::Options, signatures::tmpfs),
    ("logs", Section::Options, logs::speed_and_memory),
    ("repair", Section::Options, repair::files),
    ("archives", Section::Options, archives::real_tree),
    ("sizes", Section::Nights, archives::costs),
    ("entries", Section::Printed, archives::many_entries),
    ("nights", Section::Nights, nights::changing_files),
    ("unrelated", Section::Nights, nights::large_file),
    ("chain", Section::Nights, nights::long_chain),
    ("prune", Section::Nights, nights::pruned_year),
    ("python", Section::Options, python::package),
    ("scaling", Section::Options, scaling::time_and_memory),
    ("footprint", Section::Printed, footprint::one_thread),
    ("serial", Section::Printed, serial::ceilings),
    ("papers", Section::Papers, papers::claims),
];

fn main() -> ExitCode {
    let chosen: Vec<String> =
        std::env::args().skip(1).filter(|word| word != "--smoke" && word != "--speed").collect();
    let only_speed = std::env::args().any(|word| word == "--speed");
    let names: Vec<_> = PARTS.iter().map(|part| part.0).collect();
    if let Some(unknown) = chosen.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("error: no part is called {unknown}; there are {}", names.join(", "));
        return ExitCode::from(2);
    }

    println!("Measured on {}.\nPeers: {}.", machine::describe(), machine::peers());
    let mut reports = Vec::new();
    for &(name, section, run) in PARTS {
        let is_implied = chosen.is_empty() && (!only_speed || section.is_about_speed());
        if is_implied || chosen.iter().any(|word| word == name) {
            let (mut report, start) = (Report::default(), Instant::now());
            run(&mut report);
            println!("\n(`{name}` took {} s)", start.elapsed().as_secs());
            reports.push((section, report));
        }
    }
    if chosen.is_empty() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        for (page, text) in pages::rewritten(&root, &reports) {
            if !measure::is_smoke_test() {
                std::fs::write(root.join(page), text).expect("the page can be written");
            } else if page.ends_with(".md") {
                println!("\n===== {page} would be:\n\n{text}");
            }
        }
    }
    ExitCode::SUCCESS
}
