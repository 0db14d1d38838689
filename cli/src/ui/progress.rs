//! One bar for the whole run, which appears only once the work proves long.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(300);

struct Progress {
    total: Option<u64>,
    done: AtomicU64,
    started: OnceLock<Instant>,
    bar: OnceLock<ProgressBar>,
}

static PROGRESS: OnceLock<Progress> = OnceLock::new();

/// `total` is the number of bytes to read, if that is known.
pub fn start(total: Option<u64>) {
    if super::is_watched() {
        PROGRESS.get_or_init(|| Progress {
            total,
            done: AtomicU64::new(0),
            started: OnceLock::new(),
            bar: OnceLock::new(),
        });
    }
}

pub fn advance(bytes: usize) {
    let Some(progress) = PROGRESS.get() else { return };
    let done = progress.done.fetch_add(bytes as u64, Ordering::Relaxed) + bytes as u64;
    // The clock starts after the header, so that a prompt does not count as work.
    if done > 4096 && progress.started.get_or_init(Instant::now).elapsed() > PATIENCE {
        progress.bar.get_or_init(|| new_bar(progress.total, done)).set_position(done);
    }
}

fn new_bar(total: Option<u64>, done: u64) -> ProgressBar {
    let template = match total {
        Some(_) => "[{wide_bar}] {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left",
        None => "{bytes} in {elapsed}, {bytes_per_sec}",
    };
    let style = ProgressStyle::with_template(template)
        .expect("the templates are valid")
        .progress_chars("=> ");
    let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::stderr()).with_style(style);
    bar.with_elapsed(PATIENCE).with_position(done)
}

fn bar() -> Option<&'static ProgressBar> {
    PROGRESS.get()?.bar.get()
}

/// Takes the bar off the screen while something else uses the terminal.
pub fn suspend<T>(work: impl FnOnce() -> T) -> T {
    match bar() {
        Some(bar) => bar.suspend(work),
        None => work(),
    }
}

pub fn finish() {
    bar().inspect(|bar| bar.finish_and_clear());
}
