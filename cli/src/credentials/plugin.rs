//! Running age plugins, and passing their questions to the user.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use sivcrypt_format::{CredentialError, CredentialLine, Plugin, PluginSession};
use zeroize::Zeroizing;

use super::prompt;
use crate::environment::{self, PLUGIN_TIMEOUT};
use crate::platform::dialogue::{self, Dialogue};
use crate::ui;

/// Long enough to find a hardware key, and touch it.
const USUAL_TIMEOUT: u32 = 60;
const NOTICE_AFTER: Duration = Duration::from_secs(5);

/// The variables that hold our secrets. It is held during a run, since plugins may share hardware.
static WITHHELD: Mutex<Vec<OsString>> = Mutex::new(Vec::new());

fn withheld() -> MutexGuard<'static, Vec<OsString>> {
    WITHHELD.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn withhold(variable: &OsStr) {
    withheld().push(variable.into());
}

pub fn parse(line: &CredentialLine) -> Result<Plugin, CredentialError> {
    let has_hung = Arc::new(AtomicBool::new(false));
    sivcrypt_format::PluginRunner::new(move |name, argument| {
        Ok(Box::new(Session::start(name, argument, has_hung.clone())?))
    })
    .parse(line.expose())
}

fn timeout() -> io::Result<Duration> {
    let seconds = environment::get(PLUGIN_TIMEOUT)
        .map_or(Some(USUAL_TIMEOUT), |value| value.to_str()?.parse().ok().filter(|&n| n > 0))
        .ok_or_else(|| io::Error::other(format!("{PLUGIN_TIMEOUT} must be a number of seconds")))?;
    Ok(Duration::from_secs(seconds.into()))
}

struct Session {
    name: String,
    dialogue: Dialogue,
    timeout: Duration,
    last_sent: Instant,
    /// Spares a batch the same wait for each of its files.
    has_hung: Arc<AtomicBool>,
    _turn: MutexGuard<'static, Vec<OsString>>,
}

impl Session {
    fn start(name: &str, argument: &str, has_hung: Arc<AtomicBool>) -> io::Result<Self> {
        let (timeout, turn) = (timeout()?, withheld());
        if has_hung.load(Ordering::Relaxed) {
            return Err(io::Error::other("it gave no answer before, and is not run again"));
        }
        let program = dialogue::find_program(name)
            .ok_or_else(|| io::Error::other("this plugin is in no folder of PATH"))?;
        let mut command = Command::new(program);
        for variable in turn.iter() {
            command.env_remove(variable);
        }
        let dialogue = Dialogue::start(command.arg(argument))?;
        let last_sent = Instant::now();
        Ok(Self { name: name.into(), dialogue, timeout, last_sent, has_hung, _turn: turn })
    }
}

impl Read for Session {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let deadline = self.last_sent + self.timeout;
        let notice = deadline.min(Instant::now() + NOTICE_AFTER);
        if let Some(count) = self.dialogue.read_before(notice, buffer) {
            return Ok(count);
        }
        ui::tell(format_args!("waiting for {}", self.name));
        self.dialogue.read_before(deadline, buffer).ok_or_else(|| {
            self.has_hung.store(true, Ordering::Relaxed);
            let seconds = self.timeout.as_secs();
            io::Error::other(format!(
                "it gave no answer in {seconds} s, the limit of {PLUGIN_TIMEOUT}"
            ))
        })
    }
}

impl Write for Session {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.dialogue.send(bytes);
        self.last_sent = Instant::now();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl PluginSession for Session {
    fn show(&mut self, message: &str) {
        ui::print(&format!("{}: {message}\n", self.name));
    }

    fn ask(&mut self, question: &str, is_secret: bool) -> Option<Zeroizing<Vec<u8>>> {
        prompt::line(&format!("{}: {question} ", self.name), is_secret)
    }

    fn confirm(&mut self, question: &str, yes: &str, no: Option<&str>) -> Option<bool> {
        let Some(no) = no else {
            return self.ask(&format!("{question} [Enter: {yes}]"), false).map(|_| true);
        };
        for _ in 0..prompt::TRIES {
            match self.ask(&format!("{question} [1: {yes}, 2: {no}]"), false)?.trim_ascii() {
                b"1" => return Some(true),
                b"2" => return Some(false),
                _ => {}
            }
        }
        None
    }
}
