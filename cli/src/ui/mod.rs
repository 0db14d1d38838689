//! Messages and progress.

pub mod progress;

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::{AutoStream, ColorChoice};
use anstyle::AnsiColor;
use sivcrypt_ops::{Failure, Remedy, Status, redact};

use crate::platform::process;
use crate::{hints, stdio};

static QUIET: AtomicBool = AtomicBool::new(false);
static IS_STDOUT_TAKEN: AtomicBool = AtomicBool::new(false);
static ON_TERMINAL: LazyLock<bool> = LazyLock::new(|| io::stderr().is_terminal());

pub fn set_quiet(quiet: bool) {
    QUIET.store(quiet, Ordering::Relaxed);
}

pub fn is_quiet() -> bool {
    QUIET.load(Ordering::Relaxed)
}

/// From now on, the names of entries go to stderr.
pub fn leave_stdout_alone() {
    IS_STDOUT_TAKEN.store(true, Ordering::Relaxed);
}

/// A list that nobody reads any more must not stop the work.
pub fn name_entry(name: &str) {
    match IS_STDOUT_TAKEN.load(Ordering::Relaxed) {
        true => print(&format!("{name}\n")),
        false => drop(progress::suspend(|| stdio::print(format!("{name}\n")))),
    }
}

/// Whether somebody is there to read about success.
pub fn is_watched() -> bool {
    *ON_TERMINAL && !is_quiet()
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
    let text = redact(text);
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

fn hint_line(remedy: &Remedy) -> Option<String> {
    hints::words_for(remedy).map(|words| labelled("hint", AnsiColor::Cyan, &words))
}

/// Advice that follows no error.
pub fn hint(remedy: &Remedy) {
    hint_line(remedy).filter(|_| !is_quiet()).iter().for_each(|line| print(line));
}

pub fn report(failure: &Failure) -> Status {
    // The reader of a pipe has had enough, as `head` does.
    if failure.cause.as_ref().is_none_or(|cause| cause.kind() != ErrorKind::BrokenPipe) {
        let hint = failure.remedy.as_ref().and_then(hint_line);
        print(&(labelled("error", AnsiColor::Red, &failure.message) + &hint.unwrap_or_default()));
    }
    failure.status
}

pub fn warn(message: impl Display) {
    if !is_quiet() {
        print(&labelled("warning", AnsiColor::Yellow, &message.to_string()));
    }
}

/// A line about success, for terminals only.
pub fn tell(line: impl Display) {
    if is_watched() {
        print(&format!("{line}\n"));
    }
}

/// The same, for logs too.
pub fn note(line: impl Display) {
    if !is_quiet() {
        print(&format!("{line}\n"));
    }
}
