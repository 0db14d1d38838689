//! One bar for the whole run, which appears only once the work proves long.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use portable_atomic::AtomicU64;

const PATIENCE: Duration = Duration::from_millis(300);

struct Progress {
    total: Option<u64>,
    done: AtomicU64,
    /// Hidden at first, but counting, so that the first rate shown is a true one.
    bar: OnceLock<(ProgressBar, Instant)>,
    is_shown: AtomicBool,
    /// Held while something else uses the terminal, so that the bar cannot appear over a prompt.
    screen: Mutex<()>,
}

static PROGRESS: OnceLock<Progress> = OnceLock::new();

pub(super) fn start(total: Option<u64>) {
    PROGRESS.get_or_init(|| Progress {
        total,
        done: AtomicU64::new(0),
        bar: OnceLock::new(),
        is_shown: AtomicBool::new(false),
        screen: Mutex::new(()),
    });
}

pub fn advance(bytes: usize) {
    let Some(progress) = PROGRESS.get() else { return };
    let done = progress.done.fetch_add(bytes as u64, Ordering::Relaxed) + bytes as u64;
    // The clock starts after the header, so that a prompt does not count as work.
    if done <= 4096 {
        return;
    }
    let (bar, started) = progress.bar.get_or_init(|| (new_bar(progress.total), Instant::now()));
    if !progress.is_shown.load(Ordering::Relaxed)
        && started.elapsed() > PATIENCE
        && let Ok(_screen) = progress.screen.try_lock()
        && !progress.is_shown.swap(true, Ordering::Relaxed)
    {
        bar.set_draw_target(ProgressDrawTarget::stderr());
    }
    bar.set_position(done);
}

fn new_bar(total: Option<u64>) -> ProgressBar {
    let template = match total {
        Some(_) => "[{wide_bar}] {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left",
        None => "{bytes} in {elapsed}, {bytes_per_sec}",
    };
    let style = ProgressStyle::with_template(template)
        .expect("the templates are valid")
        .progress_chars("=> ");
    ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden()).with_style(style)
}

/// Takes the bar off the screen while something else uses the terminal.
pub fn suspend<T>(work: impl FnOnce() -> T) -> T {
    let Some(progress) = PROGRESS.get() else { return work() };
    let _screen = progress.screen.lock().unwrap_or_else(PoisonError::into_inner);
    match progress.bar.get() {
        Some((bar, _)) => bar.suspend(work),
        None => work(),
    }
}

pub fn finish() {
    if let Some((bar, _)) = PROGRESS.get().and_then(|progress| progress.bar.get()) {
        bar.finish_and_clear();
    }
}
