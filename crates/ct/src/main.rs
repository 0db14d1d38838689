//! Constant-time checks. Each also runs on planted leaks, and fails unless it catches them.

mod planted;
mod subject;
mod timing;
mod valgrind;

use std::process::ExitCode;

use sivcrypt_core::Backend;

fn main() -> ExitCode {
    let (all, fastest): (Vec<_>, _) = (subject::subjects().collect(), Backend::detect());
    let passed = match std::env::args().nth(1).as_deref() {
        Some("valgrind") => valgrind::run(Backend::available(), &all),
        Some("valgrind-portable") => valgrind::run(Backend::capped("portable").into_iter(), &all),
        // Under an emulator, AES in software would take most of the time.
        Some("valgrind-fastest") if !fastest.has_aes_hardware() => {
            valgrind::run([fastest].into_iter(), &Vec::from_iter(subject::CHACHA))
        }
        Some("valgrind-fastest") => valgrind::run([fastest].into_iter(), &all),
        Some("timing") => timing::run(),
        _ => {
            eprintln!(
                "usage: sivcrypt-ct valgrind | valgrind-portable | valgrind-fastest | timing"
            );
            return ExitCode::from(2);
        }
    };
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
