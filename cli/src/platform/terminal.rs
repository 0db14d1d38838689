//! Reading a passphrase from the terminal itself, so that stdin stays free.

use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::termios::{
    InputModes, LocalModes, OptionalActions, Termios, tcgetattr, tcgetpgrp, tcsetattr,
};
use zeroize::Zeroizing;

/// The kernel silently drops what does not fit its line buffer, so a full line is refused.
const LINE_LIMIT: usize = if cfg!(target_os = "linux") { 4096 } else { 1024 };

struct Prompt {
    terminal: File,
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
        let _ = (&terminal).write_all(b"\n");
    }
    prompt
}

/// The shell turns echo on while a job is stopped. In the background, the terminal is not ours.
pub(super) fn hide_again() {
    if let Some(Prompt { terminal, hidden, .. }) = &*prompt()
        && tcgetpgrp(terminal) == Ok(rustix::process::getpgrp())
    {
        let _ = tcsetattr(terminal, OptionalActions::Now, hidden);
    }
}

/// One line with its line end, or `None` if there is no terminal.
pub fn ask_hidden(question: &str) -> io::Result<Option<Zeroizing<Vec<u8>>>> {
    let Ok(mut terminal) = File::options().read(true).write(true).open("/dev/tty") else {
        return Ok(None);
    };
    crate::cleanup::arm();
    let normal = tcgetattr(&terminal)?;
    let mut hidden = normal.clone();
    hidden.local_modes.remove(LocalModes::ECHO | LocalModes::ECHONL);
    // Enter and Ctrl-C must work even if another program left the terminal raw.
    hidden.local_modes.insert(LocalModes::ICANON | LocalModes::ISIG);
    hidden.input_modes.insert(InputModes::ICRNL);
    {
        let (mut prompt, copy) = (prompt(), terminal.try_clone()?);
        tcsetattr(&terminal, OptionalActions::Now, &hidden)?;
        *prompt = Some(Prompt { terminal: copy, normal, hidden });
    }
    let line = terminal.write_all(question.as_bytes()).and_then(|()| read_line(&mut terminal));
    super::yield_to_fatal_signal();
    if let Some(Prompt { normal, .. }) = prompt().take() {
        tcsetattr(&terminal, OptionalActions::Now, &normal)?;
    }
    terminal.write_all(b"\n")?;
    line.map(Some)
}

fn read_line(terminal: &mut File) -> io::Result<Zeroizing<Vec<u8>>> {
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
