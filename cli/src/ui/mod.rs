//! Everything that goes to stderr.

mod escape;
pub mod progress;

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

pub use escape::{escape, redact};

use crate::args::environment;
use crate::failure::{Failure, Status};

static QUIET: AtomicBool = AtomicBool::new(false);
static ON_TERMINAL: LazyLock<bool> = LazyLock::new(|| std::io::stderr().is_terminal());

const RED: &str = "31";
const YELLOW: &str = "33";
const CYAN: &str = "36";

pub fn set_quiet(quiet: bool) {
    QUIET.store(quiet, Ordering::Relaxed);
}

/// Whether somebody is there to read about success.
pub fn is_watched() -> bool {
    *ON_TERMINAL && !QUIET.load(Ordering::Relaxed)
}

fn labelled(label: &str, colour: &str, text: &str) -> String {
    let capable = environment("TERM").is_some_and(|terminal| terminal != "dumb");
    if *ON_TERMINAL && capable && environment("NO_COLOR").is_none() {
        format!("\x1b[1;{colour}m{label}:\x1b[0m {text}\n")
    } else {
        format!("{label}: {text}\n")
    }
}

/// A stderr that is closed or full must not stop the work, so errors are dropped.
pub fn print(text: &str) {
    let _ = progress::suspend(|| std::io::stderr().write_all(redact(text).as_bytes()));
}

pub fn report(failure: &Failure) -> Status {
    if !failure.message.is_empty() {
        let hint = failure.hint.as_ref().map(|hint| labelled("hint", CYAN, hint));
        print(&(labelled("error", RED, &failure.message) + &hint.unwrap_or_default()));
    }
    failure.status
}

pub fn warn(message: impl Display) {
    if !QUIET.load(Ordering::Relaxed) {
        print(&labelled("warning", YELLOW, &message.to_string()));
    }
}

/// A line about success, for terminals only.
pub fn tell(line: impl Display) {
    if is_watched() {
        print(&format!("{line}\n"));
    }
}
