//! Everything that goes to stderr.

pub mod escape;
pub mod progress;

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::{AutoStream, ColorChoice};
use anstyle::AnsiColor;

use crate::failure::{Failure, Status};
use crate::platform::process;

static QUIET: AtomicBool = AtomicBool::new(false);
static ON_TERMINAL: LazyLock<bool> = LazyLock::new(|| io::stderr().is_terminal());

pub fn set_quiet(quiet: bool) {
    QUIET.store(quiet, Ordering::Relaxed);
}

/// Whether somebody is there to read about success.
pub fn is_watched() -> bool {
    *ON_TERMINAL && !QUIET.load(Ordering::Relaxed)
}

/// Shows a bar if the work proves long. `total` is the number of bytes to read, if that is known.
pub fn start_progress(total: Option<u64>) {
    if is_watched() {
        progress::start(total);
    }
}

fn labelled(label: &str, colour: AnsiColor, text: &str) -> String {
    let style = match AutoStream::choice(&io::stderr()) {
        ColorChoice::Never => anstyle::Style::new(),
        _ => colour.on_default().bold(),
    };
    format!("{style}{label}:{style:#} {text}\n")
}

/// A stderr that is closed or broken must not stop the work, so errors are dropped.
pub fn print(text: &str) {
    let text = escape::redact(text);
    progress::suspend(|| {
        let (mut stderr, mut rest) = (AutoStream::always(io::stderr().lock()), text.as_bytes());
        while !rest.is_empty() {
            match stderr.write(rest).map_err(|error| error.kind()) {
                Ok(count @ 1..) => rest = &rest[count..],
                Err(ErrorKind::WouldBlock) => process::wait_for_stderr(),
                Err(ErrorKind::Interrupted) => {}
                _ => break,
            }
        }
    });
}

pub fn report(failure: &Failure) -> Status {
    if !failure.message.is_empty() {
        let hint = failure.hint.as_ref().map(|hint| labelled("hint", AnsiColor::Cyan, hint));
        print(&(labelled("error", AnsiColor::Red, &failure.message) + &hint.unwrap_or_default()));
    }
    failure.status
}

pub fn warn(message: impl Display) {
    if !QUIET.load(Ordering::Relaxed) {
        print(&labelled("warning", AnsiColor::Yellow, &message.to_string()));
    }
}

/// A line about success, for terminals only.
pub fn tell(line: impl Display) {
    if is_watched() {
        print(&format!("{line}\n"));
    }
}

pub fn say_if_waiting_for_entropy() {
    if !sivcrypt_format::entropy_is_ready() {
        warn("waiting for entropy: the kernel's random generator is not ready yet");
    }
}
