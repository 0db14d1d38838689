//! The one program that we run, kept where a signal's clean-up can end it.

use std::fs::File;
use std::io;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::sleep;
use std::time::Duration;

const LONGEST_PAUSE: Duration = Duration::from_millis(50);

static CHILD: Mutex<Option<Child>> = Mutex::new(None);

fn child() -> MutexGuard<'static, Option<Child>> {
    CHILD.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Pauses that grow, since most programs are gone soon after their output ends.
fn pauses() -> impl Iterator<Item = Duration> {
    std::iter::successors(Some(Duration::from_micros(50)), |&last| {
        Some(LONGEST_PAUSE.min(2 * last))
    })
}

/// Returns the pipe from its stdout.
pub fn start(command: &mut Command) -> io::Result<File> {
    let mut slot = child();
    let child = slot.insert(command.stdout(Stdio::piped()).spawn()?);
    let pipe = child.stdout.take().expect("stdout was piped");
    #[cfg(unix)]
    return Ok(std::os::fd::OwnedFd::from(pipe).into());
    #[cfg(windows)]
    return Ok(std::os::windows::io::OwnedHandle::from(pipe).into());
}

/// Polls, since a wait with the lock held would keep [`end`] out.
pub fn wait() -> io::Result<ExitStatus> {
    let mut pauses = pauses();
    loop {
        if let Some(status) = child().as_mut().expect("it was started").try_wait()? {
            return Ok(status);
        }
        sleep(pauses.next().unwrap_or(LONGEST_PAUSE));
    }
}

/// Gives it about a second to clean up, and then kills it. None can start until the result is dropped.
pub fn end() -> impl Sized {
    let mut slot = child();
    if let Some(child) = &mut *slot {
        #[cfg(unix)]
        if let Ok(None) = child.try_wait() {
            use rustix::process::{Pid, Signal, kill_process};
            let _ = kill_process(Pid::from_child(child), Signal::TERM);
            pauses().take(30).take_while(|_| matches!(child.try_wait(), Ok(None))).for_each(sleep);
        }
        let _ = child.kill();
        let _ = child.wait();
    }
    slot
}
