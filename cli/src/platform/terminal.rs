//! Reading a passphrase from the terminal itself, so that stdin stays free.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustix::process::{getpgid, getpgrp};
use rustix::termios::{
    InputModes, LocalModes, OptionalActions, QueueSelector, Termios, tcdrain, tcflush, tcgetattr,
    tcgetpgrp, tcsetattr,
};
use zeroize::Zeroizing;

use super::raw;

/// The kernel silently drops what does not fit its line buffer, so a full line is refused.
const LINE_LIMIT: usize = if cfg!(target_os = "linux") { 4096 } else { 1024 };

struct Prompt {
    terminal: Arc<File>,
    normal: Termios,
    hidden: Termios,
}

/// Present while echo is off.
static PROMPT: Mutex<Option<Prompt>> = Mutex::new(None);

fn prompt() -> MutexGuard<'static, Option<Prompt>> {
    PROMPT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Drops what was typed and not read, or the shell would get it. Until the result is dropped, no
/// prompt can turn echo off again.
pub(super) fn restore_echo() -> impl Sized {
    let mut prompt = prompt();
    if let Some(Prompt { terminal, normal, .. }) = prompt.take() {
        let _ = tcsetattr(&terminal, OptionalActions::Flush, &normal);
        let _ = (&*terminal).write_all(b"\n");
    }
    prompt
}

/// The shell turns echo on while a job is stopped. In the background, the terminal is not ours.
pub(super) fn hide_again() {
    if let Some(Prompt { terminal, hidden, .. }) = &*prompt()
        && tcgetpgrp(terminal) == Ok(getpgrp())
    {
        let _ = tcsetattr(terminal, OptionalActions::Now, hidden);
    }
}

/// The terminal, while it is our turn to ask.
pub struct Terminal(Arc<File>);

impl Terminal {
    /// Waits while another process of this job asks, or each would take the other's hidden mode
    /// for the normal one. Gives `None` if there is no terminal.
    pub fn take_turn() -> Option<Self> {
        let terminal = File::options().read(true).write(true).open("/dev/tty").ok()?;
        // All terminals share this file, so each job locks a byte of its own, and heeds no stranger.
        let job = getpgrp();
        let is_ours = |holder| getpgid(Some(holder)) == Ok(job);
        // A holder may end just as we look at it, so a stranger is one who is there twice.
        let mut strangers = 0;
        while strangers < 2 && !raw::lock_byte(&terminal, job) {
            strangers += u32::from(!raw::holder_of_byte(&terminal, job).is_some_and(is_ours));
            std::thread::sleep(Duration::from_millis(20));
        }
        // In the background this stops us, before we can note the modes of another job.
        let _ = tcdrain(&terminal);
        Some(Self(terminal.into()))
    }

    /// One line with its line end. Signals must have been caught.
    pub fn ask(&self, question: &str, is_secret: bool) -> io::Result<Zeroizing<Vec<u8>>> {
        let mut terminal = &*self.0;
        let normal = tcgetattr(terminal)?;
        let mut hidden = normal.clone();
        hidden.local_modes.remove(LocalModes::ECHONL);
        hidden.local_modes.set(LocalModes::ECHO, !is_secret);
        // Enter and Ctrl-C must work even if another program left the terminal raw.
        hidden.local_modes.insert(LocalModes::ICANON | LocalModes::ISIG);
        hidden.input_modes.insert(InputModes::ICRNL);
        {
            let mut prompt = prompt();
            tcsetattr(terminal, OptionalActions::Now, &hidden)?;
            *prompt = Some(Prompt { terminal: self.0.clone(), normal, hidden });
        }
        let line = terminal.write_all(question.as_bytes()).and_then(|()| read_line(terminal));
        sivcrypt_fs::shutdown::halt_if_begun();
        if let Some(Prompt { normal, .. }) = prompt().take() {
            tcsetattr(terminal, OptionalActions::Now, &normal)?;
        }
        if is_secret {
            terminal.write_all(b"\n")?;
        }
        line
    }
}

/// Drops input until it pauses, and then any unfinished line.
pub fn discard_rest_of_paste(mut terminal: &File) {
    let pause = Some(std::time::Duration::from_millis(100));
    while matches!(sivcrypt_fs::readable([terminal.as_fd()], pause), Ok([true]))
        && terminal.read(&mut [0; LINE_LIMIT]).is_ok_and(|count| count > 0)
    {}
    let _ = tcflush(terminal, QueueSelector::IFlush);
}

fn read_line(mut terminal: &File) -> io::Result<Zeroizing<Vec<u8>>> {
    let (mut line, mut len) = (Zeroizing::new(vec![0; LINE_LIMIT]), 0);
    while !line[..len].ends_with(b"\n") {
        match terminal.read(&mut line[len..]) {
            Ok(0) => break,
            Ok(count) => len += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    if len == LINE_LIMIT {
        return Err(io::Error::other("it is longer than a terminal's line"));
    }
    line.truncate(len);
    Ok(line)
}
