//! Running age plugins, and passing their questions to the user.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Read, Write};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use sivcrypt_format::{PluginRunner, PluginSession};
use zeroize::Zeroizing;

use super::dialogue::{self, Dialogue};
use crate::environment::{self, PLUGIN_TIMEOUT};
use crate::ui::Ui;

/// Long enough to find a hardware key, and touch it.
const USUAL_TIMEOUT: u32 = 60;
const NOTICE_AFTER: Duration = Duration::from_secs(5);

/// The variables that hold our secrets, which no plugin gets.
pub type Withheld = Arc<Mutex<Vec<OsString>>>;

pub fn runner(ui: Arc<dyn Ui>, withheld: Withheld) -> PluginRunner {
    PluginRunner::new(move |name, argument| {
        if !cfg!(feature = "plugins") {
            return Err(io::Error::other("this build of sivcrypt runs no plugins"));
        }
        let (timeout, missing) = (timeout()?, "this plugin is in no folder of PATH");
        let program =
            dialogue::find_program(name).ok_or(io::Error::new(ErrorKind::NotFound, missing))?;
        let mut command = Command::new(program);
        for variable in withheld.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            command.env_remove(variable);
        }
        let (dialogue, ui) = (Dialogue::start(command.arg(argument))?, ui.clone());
        Ok(Box::new(RunningPlugin {
            name: name.into(),
            dialogue,
            ui,
            timeout,
            last_sent: Instant::now(),
        }))
    })
}

fn timeout() -> io::Result<Duration> {
    let seconds = environment::get(PLUGIN_TIMEOUT)
        .map_or(Some(USUAL_TIMEOUT), |value| value.to_str()?.parse().ok().filter(|&n| n > 0))
        .ok_or_else(|| io::Error::other(format!("{PLUGIN_TIMEOUT} must be a number of seconds")))?;
    Ok(Duration::from_secs(seconds.into()))
}

struct RunningPlugin {
    name: String,
    dialogue: Dialogue,
    ui: Arc<dyn Ui>,
    timeout: Duration,
    last_sent: Instant,
}

impl Read for RunningPlugin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let deadline = self.last_sent + self.timeout;
        let notice = deadline.min(Instant::now() + NOTICE_AFTER);
        if let Some(count) = self.dialogue.read_before(notice, buffer) {
            return Ok(count);
        }
        self.ui.waiting(&format!("waiting for {}", self.name));
        self.dialogue.read_before(deadline, buffer).ok_or_else(|| {
            let seconds = self.timeout.as_secs();
            io::Error::other(format!(
                "it gave no answer in {seconds} s, the limit of {PLUGIN_TIMEOUT}"
            ))
        })
    }
}

impl Write for RunningPlugin {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.dialogue.send(bytes);
        self.last_sent = Instant::now();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl PluginSession for RunningPlugin {
    fn show(&mut self, message: &str) {
        self.ui.show(&format!("{}: {message}", self.name));
    }

    fn ask(&mut self, question: &str, is_secret: bool) -> Option<Zeroizing<Vec<u8>>> {
        self.ui.ask(&format!("{}: {question}", self.name), is_secret)
    }

    fn confirm(&mut self, question: &str, yes: &str, no: Option<&str>) -> Option<bool> {
        self.ui.choose(&format!("{}: {question}", self.name), yes, no)
    }
}
