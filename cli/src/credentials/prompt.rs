//! Questions at the terminal.

use std::io;
use std::sync::{Mutex, PoisonError};

use sivcrypt_format::{Decryptor, Passphrase};
use zeroize::Zeroizing;

use crate::failure::{Failure, OrCannot};
use crate::platform::signals;
use crate::platform::terminal::Terminal;
use crate::ui;

pub const PASSPHRASE_OPTIONS: &str = "--passphrase-file or --passphrase-env";
pub const TRIES: u32 = 3;

pub fn no_terminal(instead: &str) -> Failure {
    Failure::io("there is no terminal to ask for a passphrase").hint(format!("use {instead}"))
}

/// No other prompt comes between the questions of one `talk`.
fn at_terminal<T>(
    no_terminal: &Failure,
    talk: impl FnOnce(&Terminal) -> Result<T, Failure>,
) -> Result<T, Failure> {
    static TURN: Mutex<()> = Mutex::new(());
    signals::catch();
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    ui::progress::suspend(|| talk(&Terminal::take_turn().ok_or_else(|| no_terminal.clone())?))
}

fn hidden_line(terminal: &Terminal, question: &str) -> Result<Zeroizing<Vec<u8>>, Failure> {
    terminal.ask(question, true).or_cannot("read", "passphrase")
}

fn parse(line: &[u8]) -> Result<Passphrase, Failure> {
    Passphrase::parse(line).map_err(|error| Failure::from(error).about("passphrase"))
}

/// Takes what is typed as it is, control characters too: a stored file may have them.
pub fn ask(question: &str, is_retry: bool, no_terminal: &Failure) -> Result<Passphrase, Failure> {
    let question = [if is_retry { "That was wrong; try again.\n" } else { "" }, question].concat();
    at_terminal(no_terminal, |terminal| parse(&hidden_line(terminal, &question)?))
}

/// Has the decryptor ask when a file first needs it, and again if the answer is wrong.
pub fn let_ask(decryptor: Decryptor, question: String, no_terminal: Failure) -> Decryptor {
    let mut has_asked = false;
    decryptor.prompt(TRIES, move || {
        ask(&question, std::mem::replace(&mut has_asked, true), &no_terminal)
            .map_err(io::Error::other)
    })
}

/// Asks twice, since a slip would lock the data away for good.
pub fn new_passphrase(instead: &str) -> Result<Passphrase, Failure> {
    at_terminal(&no_terminal(instead), |terminal| {
        let line = hidden_line(terminal, "New passphrase: ")?;
        let passphrase = parse(&line)?;
        let is_unseen = |character: char| character.is_control() && !"\t\r\n".contains(character);
        if str::from_utf8(&line).is_ok_and(|text| text.contains(is_unseen)) {
            return Err(Failure::io(
                "passphrase: it holds a control character, as from an arrow key or a backspace that this terminal does not apply",
            )
            .hint("type it again; Ctrl-U clears the line"));
        }
        if parse(&hidden_line(terminal, "Confirm passphrase: ")?)? != passphrase {
            return Err(Failure::io("the passphrases do not match"));
        }
        Ok(passphrase)
    })
}

/// Any answer, without its line end. `None` if there is no terminal, or its input ends.
pub fn line(question: &str, is_secret: bool) -> Option<Zeroizing<Vec<u8>>> {
    let ask = |terminal: &Terminal| terminal.ask(question, is_secret).or_cannot("read", "answer");
    let mut line = at_terminal(&Failure::io(""), ask).ok()?;
    line.pop_if(|end| *end == b'\n')?;
    line.pop_if(|end| *end == b'\r');
    Some(line)
}
