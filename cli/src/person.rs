//! Questions at the terminal.

use std::io;
use std::sync::{Mutex, PoisonError};

use sivcrypt_format::Passphrase;
use sivcrypt_ops::{About, Failure, Ui, cannot};
use zeroize::Zeroizing;

use crate::platform::signals;
use crate::platform::terminal::Terminal;
use crate::ui;

type Line = Zeroizing<Vec<u8>>;

/// Whoever is at the terminal, or reads stderr.
pub struct Person;

/// No other prompt comes between the questions of one `talk`. `None` if there is no terminal.
fn at_terminal<T>(talk: impl FnOnce(&Terminal) -> T) -> Option<T> {
    static TURN: Mutex<()> = Mutex::new(());
    signals::catch();
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    ui::progress::suspend(|| Terminal::take_turn().map(|terminal| talk(&terminal)))
}

fn hidden_line(terminal: &Terminal, question: &str) -> Result<Line, Failure> {
    terminal.ask(question, true).map_err(cannot("read")).about("passphrase")
}

/// Asks twice, since a slip would lock the data away for good.
fn new_passphrase(terminal: &Terminal) -> Result<Passphrase, Failure> {
    let parse = |line: &Line| Passphrase::parse(line).about("passphrase");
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
}

impl Ui for Person {
    /// Takes what is typed as it is, control characters too: a stored file may have them.
    fn passphrase(&self, of: Option<&str>, is_retry: bool) -> Result<Option<Line>, Failure> {
        let again = if is_retry { "That was wrong; try again.\n" } else { "" };
        let of = of.map(|name| format!(" for {name}")).unwrap_or_default();
        at_terminal(|terminal| hidden_line(terminal, &format!("{again}Passphrase{of}: ")))
            .transpose()
    }

    fn new_passphrase(&self) -> Result<Option<Passphrase>, Failure> {
        at_terminal(new_passphrase).transpose()
    }

    fn ask(&self, question: &str, is_secret: bool) -> Option<Line> {
        let mut line =
            at_terminal(|terminal| terminal.ask(&format!("{question} "), is_secret))?.ok()?;
        line.pop_if(|end| *end == b'\n')?;
        line.pop_if(|end| *end == b'\r');
        Some(line)
    }

    fn choose(&self, question: &str, yes: &str, no: Option<&str>) -> Option<bool> {
        let Some(no) = no else {
            return self.ask(&format!("{question} [Enter: {yes}]"), false).map(|_| true);
        };
        let answers =
            (0..3).map_while(|_| self.ask(&format!("{question} [1: {yes}, 2: {no}]"), false));
        answers.into_iter().find_map(|answer| match answer.trim_ascii() {
            b"1" => Some(true),
            b"2" => Some(false),
            _ => None,
        })
    }

    fn show(&self, message: &str) {
        ui::print(&format!("{message}\n"));
    }

    fn waiting(&self, message: &str) {
        ui::tell(message);
    }

    fn warn(&self, message: &str) {
        ui::warn(message);
    }

    fn entry(&self, name: &str) {
        ui::name_entry(name);
    }

    fn progress(&self, bytes: usize) -> io::Result<()> {
        ui::progress::advance(bytes);
        Ok(())
    }
}
