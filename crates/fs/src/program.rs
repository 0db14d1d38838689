//! Another program, which does not outlive its use.

use std::io;
use std::process::{Child, Command, ExitStatus};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::sleep;
use std::time::Duration;

use crate::shutdown::{self, Cleanup};

const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// A program that is running. Dropping this, or a signal's clean-up, gives it about a second to
/// end, and then kills it.
#[derive(Debug)]
pub struct Program {
    child: Arc<Mutex<Option<Child>>>,
    _cleanup: Cleanup,
}

fn lock(child: &Mutex<Option<Child>>) -> MutexGuard<'_, Option<Child>> {
    child.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Pauses that grow, since most programs are gone soon after their pipe ends.
fn pauses() -> impl Iterator<Item = Duration> {
    std::iter::successors(Some(Duration::from_micros(50)), |&last| {
        Some(LONGEST_PAUSE.min(2 * last))
    })
}

impl Program {
    /// With `as_group`, all that it starts ends with it, but none of them can use the terminal.
    pub fn start(mut command: Command, as_group: bool) -> io::Result<Self> {
        #[cfg(unix)]
        if as_group {
            std::os::unix::process::CommandExt::process_group(&mut command, 0);
        }
        let child = Arc::new(Mutex::new(None));
        let own = child.clone();
        let cleanup = Cleanup::new(move || lock(&own).iter_mut().for_each(|it| end(it, as_group)));
        shutdown::halt_if_begun();
        let mut slot = lock(&child);
        *slot = Some(command.spawn()?);
        drop(slot);
        Ok(Self { child, _cleanup: cleanup })
    }

    /// Waits for its end, on any thread. It polls, since a wait would keep the clean-up out.
    pub fn waiter(&self) -> impl FnOnce() -> io::Result<ExitStatus> + Send + use<> {
        let (child, mut pauses) = (self.child.clone(), pauses());
        move || loop {
            if let Some(status) = lock(&child).as_mut().map_or(Ok(None), Child::try_wait)? {
                return Ok(status);
            }
            sleep(pauses.next().unwrap_or(LONGEST_PAUSE));
        }
    }
}

#[cfg_attr(not(unix), allow(unused_variables))]
fn end(child: &mut Child, as_group: bool) {
    #[cfg(unix)]
    if let Ok(None) = child.try_wait() {
        use rustix::process::{Pid, Signal, kill_process, kill_process_group};
        let (pid, kill) =
            (Pid::from_child(child), if as_group { kill_process_group } else { kill_process });
        let _ = kill(pid, Signal::TERM);
        pauses().take(30).take_while(|_| matches!(child.try_wait(), Ok(None))).for_each(sleep);
        if as_group {
            let _ = kill(pid, Signal::KILL);
        }
    }
    let _ = child.kill();
    let _ = child.wait();
}
