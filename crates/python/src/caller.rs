//! The Python code that called us: its exceptions, its warnings, its prompt and its Ctrl-C.

use std::cell::RefCell;
use std::io;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use sivcrypt_ops::{Failure, Remedy, Session, Ui, escape, redact};
use zeroize::Zeroizing;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

struct Call {
    signals_checked: Instant,
    /// What a signal's handler, a prompt or a warning has raised.
    raised: Option<PyErr>,
}

thread_local! {
    /// Threads share keys, and each has its own exception.
    static CALL: RefCell<Option<Call>> = const { RefCell::new(None) };
}

/// Does work without the GIL.
pub fn run<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T, Failure> + Send,
) -> PyResult<T> {
    // A file object may be one of ours.
    let outer = CALL.replace(Some(Call { signals_checked: Instant::now(), raised: None }));
    let result = py.detach(work);
    match CALL.replace(outer).and_then(|call| call.raised) {
        Some(raised) => Err(raised),
        None => result
            .map_err(|failure| exception(py, &failure).map_or_else(|it| it, PyErr::from_value)),
    }
}

pub fn exception<'py>(py: Python<'py>, failure: &Failure) -> PyResult<Bound<'py, PyAny>> {
    let cause = failure.cause.as_ref().map(|error| {
        let raised = error.get_ref().and_then(|inner| inner.downcast_ref::<PyErr>());
        let of_system = || {
            error.raw_os_error().map_or(error.kind().into(), io::Error::from_raw_os_error).into()
        };
        raised.map_or_else(of_system, |raised| raised.clone_ref(py)).into_value(py)
    });
    let words = failure.remedy.as_ref().and_then(words_for).map(|words| format!("; {words}"));
    let message = redact(&(failure.message.clone() + &words.unwrap_or_default()));
    py.import("sivcrypt._errors")?.call_method1("exception", (failure.status as u8, message, cause))
}

fn words_for(remedy: &Remedy) -> Option<String> {
    use Remedy::*;
    let words = match remedy {
        GiveLock => "use key_file, recipient or passphrase",
        GiveNewLock => "use new_key_file, new_recipient or new_passphrase, or remove=True",
        GiveCredential => "use key_file, identity or passphrase",
        GivePassphrase => "use passphrase or passphrase_file",
        KeepPluginIdentityInFile => {
            "keep a plugin's identity in a file, and give that as recipients_file"
        }
        AllowMixedRecipients => "allow_mixed_recipients=True takes them all the same",
        SeedOrTrust | MakeRunsDiffer => "give seed_file or trust_rng=True",
        SeedOrTrustOrKeepPayload => "give seed_file, trust_rng=True or keep_payload=True",
        TrustForPlugin | MakeKeysElsewhereOrTrust => "give trust_rng=True",
        NoSync => "no_sync=True does without",
        Repair => "repair mends all of it",
        RepairElsewhere => "give an output, or check=True",
        Salvage | SalvageHeader | SalvageOrRepairFromCopy | SalvageArchive => {
            "salvage=True keeps what still verifies"
        }
        RenameStranded(name) => return Some(format!("the whole new file is {}", escape(name))),
        FollowLink(path) => {
            return Some(format!("to store what it leads to, give {}/", escape(path)));
        }
        EarlierNightOrSalvage(Some(at)) => {
            return Some(format!("at={at:?} gives that night, and salvage=True what is left"));
        }
        GiveRule => "give keep_last, keep_daily, keep_weekly, keep_monthly or keep_yearly",
        GiveRecipients => "give recipient or recipients_file",
        SignerAndSign => "give signer and sign",
        ChangeLocks => "change_locks=True takes them all the same",
        Other(words) => words,
        _ => return None,
    };
    Some(words.into())
}

/// Calls into Python from an adapter. No exception counts as a reason to try again.
pub fn calling<T>(call: impl FnOnce(Python<'_>) -> PyResult<T>) -> io::Result<T> {
    Python::attach(call).map_err(io::Error::other)
}

/// Calls into Python where no error can be returned, and keeps an exception for the end of [`run`].
fn deferring<T>(call: impl FnOnce(Python<'_>) -> PyResult<T>) -> Option<T> {
    Python::attach(|py| {
        let keep = |error| match CALL.take() {
            Some(call) => CALL.set(Some(Call { raised: call.raised.or(Some(error)), ..call })),
            None => PyErr::write_unraisable(error, py, None),
        };
        call(py).map_err(keep).ok()
    })
}

#[derive(FromPyObject)]
pub struct Caller {
    threads: usize,
    plugin_prompt: Option<Py<PyAny>>,
}

impl Caller {
    pub fn session(self) -> Result<Session, Failure> {
        let threads = self.threads;
        Session::new(self, threads)
    }
}

fn tell(function: &str, message: &str) {
    deferring(|py| {
        py.import("sivcrypt._errors")?.call_method1(function, (redact(message),)).map(drop)
    });
}

impl Ui for Caller {
    fn ask(&self, question: &str, is_secret: bool) -> Option<Zeroizing<Vec<u8>>> {
        let prompt = self.plugin_prompt.as_ref()?;
        let answer: Option<String> =
            deferring(|py| prompt.call1(py, (question, is_secret))?.extract(py))?;
        answer.map(|text| text.into_bytes().into())
    }

    fn choose(&self, question: &str, yes: &str, no: Option<&str>) -> Option<bool> {
        let choices = Vec::from_iter([yes].into_iter().chain(no));
        let answer = self.ask(&format!("{question} [{}]", choices.join(" / ")), false)?;
        choices.iter().position(|choice| choice.as_bytes() == *answer).map(|place| place == 0)
    }

    fn show(&self, message: &str) {
        tell("log", message);
    }

    fn warn(&self, message: &str) {
        tell("warn", message);
    }

    /// Python runs signals' handlers only on its own thread.
    fn progress(&self, _: usize) -> io::Result<()> {
        let is_due = |call: &&mut Call| call.signals_checked.elapsed() > SIGNAL_INTERVAL;
        if CALL
            .with_borrow_mut(|call| {
                call.as_mut().filter(is_due).map(|call| call.signals_checked = Instant::now())
            })
            .is_some()
        {
            deferring(|py| py.check_signals());
        }
        match CALL.with_borrow(|call| call.as_ref().is_some_and(|call| call.raised.is_some())) {
            true => Err(io::Error::other("it was interrupted")),
            false => Ok(()),
        }
    }
}
