//! Ending on a signal with no temporary name, hidden prompt or producer left behind.

use std::io::{self, PipeWriter, Write};
use std::sync::{Once, OnceLock};

use signal_hook::consts::*;
use signal_hook::low_level;
use sivcrypt_fs::shutdown;

use super::{raw, terminal};

/// Where requests to stop go, for a run that ends by itself.
static REQUESTS: OnceLock<PipeWriter> = OnceLock::new();

/// The kernel never lets a signal's default action end the first process of a container.
fn is_first_process() -> bool {
    std::process::id() == 1
}

pub fn prepare() {
    raw::set_signal_actions();
    shutdown::before_temporary_names(catch);
    if is_first_process() {
        catch();
    }
}

/// Starts watching for signals. Most runs never need to. If no thread can be had, signals keep
/// their usual effect.
pub fn catch() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| drop(watch()));
}

/// From here on, TERM, INT and HUP only write a byte to `requests`.
pub fn turn_into_requests(requests: PipeWriter) {
    let _ = REQUESTS.set(requests);
    catch();
}

fn watch() -> io::Result<()> {
    let mut signals = signal_hook::iterator::Signals::new([SIGCONT])?;
    let handle = signals.handle();
    std::thread::Builder::new().stack_size(128 * 1024).spawn(move || {
        for signal in &mut signals {
            match (signal, REQUESTS.get()) {
                (SIGCONT, _) => terminal::hide_again(),
                (SIGTERM | SIGINT | SIGHUP, Some(mut requests)) => drop(requests.write(&[0])),
                _ => end_by(signal),
            }
        }
    })?;
    // Only now: with no thread to act on them, caught signals would be lost.
    let fatal = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
    let timers = [SIGALRM, SIGVTALRM, SIGPROF, SIGXCPU];
    fatal.into_iter().chain(timers).filter(|&signal| !raw::is_ignored(signal)).try_for_each(
        |signal| {
            handle.add_signal(signal)?;
            raw::begin_shutdown_on(signal)
        },
    )
}

fn end_by(signal: i32) -> ! {
    let _held = (shutdown::remove_temporary_names(), terminal::restore_echo());
    if !is_first_process() {
        let _ = low_level::emulate_default_handler(signal);
    }
    // What a shell reports for a signal.
    low_level::exit(128 + signal)
}
