//! Help, the version and usage errors: what clap has to say in place of a command.

use std::io::IsTerminal;
use std::path::Path;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use sivcrypt_ops::{About, Failure, Remedy, Status, cannot, escape};

use crate::{stdio, ui};

pub fn show(mut error: clap::Error) -> Result<Status, Failure> {
    if error.use_stderr() {
        defuse(&mut error);
        ui::print(&error.render().to_string());
        if let Some("-d" | "--decrypt" | "-e" | "--encrypt") =
            std::env::args_os().nth(1).as_ref().and_then(|it| it.to_str())
        {
            ui::hint(&Remedy::Other(
                "the verb comes first: `sivcrypt decrypt FILE`, or `sivcrypt encrypt FILE`",
            ));
        }
        return Ok(Status::Usage);
    }
    match std::io::stdout().is_terminal() {
        true => error.print().map_err(cannot("write")).about(stdio::STDOUT)?,
        false => stdio::print(error.render().to_string())?,
    }
    Ok(Status::Done)
}

/// A value after an option that takes none there would count as an input, which does not exist.
pub fn catch_slips() -> Result<(), Failure> {
    let words = Vec::from_iter(std::env::args_os().take_while(|word| word != "--"));
    for (option, next) in words.iter().zip(&words[1..]) {
        let (Some(option), next) = (option.to_str(), Path::new(next)) else { continue };
        let text = next.to_string_lossy();
        let is_number = text.trim_end_matches('%').parse::<u8>().is_ok();
        let hint = match option {
            "-z" | "--compress" if is_number => "a level goes after an equals sign: -z=19",
            "--parity" if is_number => "a percentage goes after an equals sign: --parity=10",
            "-p" | "--passphrase" | "--new-passphrase" if !text.starts_with('-') => {
                "that option asks at the terminal, since others can see arguments; for a script, use --passphrase-file"
            }
            _ => continue,
        };
        if next.symlink_metadata().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
        {
            return Err(
                Failure::io(format!("there is no such file as the word after {option}")).hint(hint)
            );
        }
    }
    Ok(())
}

/// Escapes the arguments that an error repeats, and hides the value in `--passphrase=SECRET`.
fn defuse(error: &mut clap::Error) {
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand]
    {
        let Some(ContextValue::String(text)) = error.get(kind) else { continue };
        let hidden = kind == ContextKind::InvalidValue && error.kind() == ErrorKind::TooManyValues;
        let shown = if hidden { "[hidden]".into() } else { escape(text) };
        if shown != *text {
            error.insert(kind, ContextValue::String(shown));
            error.remove(ContextKind::Suggested);
        }
    }
}
