//! Reading a passphrase from the console itself, so that stdin stays free.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use zeroize::Zeroizing;

/// The console and its normal mode, while a prompt has echo off.
static PROMPT: Mutex<Option<(File, u32)>> = Mutex::new(None);

fn prompt() -> MutexGuard<'static, Option<(File, u32)>> {
    PROMPT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Until the result is dropped, no prompt can turn echo off again.
pub(super) fn restore_echo() -> impl Sized {
    let prompt = prompt();
    if let Some((console, normal)) = &*prompt {
        let _ = winapi_util::console::set_mode(console, *normal);
    }
    prompt
}

pub struct Terminal(File);

impl Terminal {
    /// Gives `None` if there is no console. Other processes are not waited for.
    pub fn take_turn() -> Option<Self> {
        File::options().read(true).write(true).open("CONIN$").ok().map(Self)
    }

    /// One line with its line end. Ctrl-C must have been caught.
    pub fn ask(&self, question: &str, is_secret: bool) -> io::Result<Zeroizing<Vec<u8>>> {
        if !is_secret {
            File::options().write(true).open("CONOUT$")?.write_all(question.as_bytes())?;
            let mut line = Zeroizing::new(Vec::new());
            return BufReader::new(&self.0).read_until(b'\n', &mut line).map(|_| line);
        }
        // rpassword restores the mode only if it returns, which Ctrl-C prevents.
        *prompt() = Some((self.0.try_clone()?, winapi_util::console::mode(&self.0)?));
        let line = rpassword::prompt_password(question).map(Zeroizing::new);
        *prompt() = None;
        Ok(Zeroizing::new([line?.as_bytes(), b"\n"].concat()))
    }
}

/// The console's queue cannot be emptied without `unsafe` calls of our own.
pub fn discard_rest_of_paste(_console: &File) {}
