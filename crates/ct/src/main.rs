//! Constant-time checks. Each also runs on planted leaks, and fails unless it catches them.

mod planted;
mod subject;
mod timing;
mod valgrind;

use std::process::ExitCode;

use sivcrypt_core::Backend;

fn main() -> ExitCode {
    let passed = match std::env::args().nth(1).as_deref() {
        Some("valgrind") => valgrind::run(Backend::available()),
        Some("valgrind-portable") => valgrind::run(Backend::capped("portable").into_iter()),
        Some("timing") => timing::run(),
        _ => {
            eprintln!("usage: sivcrypt-ct valgrind | valgrind-portable | timing");
            return ExitCode::from(2);
        }
    };
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
