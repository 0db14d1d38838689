use sivcrypt_format::Passphrase;

use crate::failure::{Attempt, Failure};
use crate::{platform, ui};

pub fn no_terminal(instead: &str) -> Failure {
    Failure::io("there is no terminal to ask for a passphrase").hint(format!("use {instead}"))
}

pub fn ask(question: &str, no_terminal: &Failure) -> Result<Passphrase, Failure> {
    let line =
        ui::progress::suspend(|| platform::ask_hidden(question)).or_cannot("read", "passphrase")?;
    Passphrase::parse(&line.ok_or_else(|| no_terminal.clone())?)
        .map_err(|error| Failure::from(error).about("passphrase"))
}

/// Asks twice, since a slip would lock the data away for good.
pub fn new_passphrase(instead: &str) -> Result<Passphrase, Failure> {
    let no_terminal = no_terminal(instead);
    let passphrase = ask("New passphrase: ", &no_terminal)?;
    if ask("Confirm passphrase: ", &no_terminal)? != passphrase {
        return Err(Failure::io("the passphrases do not match"));
    }
    Ok(passphrase)
}
