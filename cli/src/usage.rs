//! Help, the version and usage errors: what clap has to say in place of a command.

use std::io::IsTerminal;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use sivcrypt_ops::{About, Failure, Status, cannot, escape};

use crate::{stdio, ui};

pub fn show(mut error: clap::Error) -> Result<Status, Failure> {
    if error.use_stderr() {
        defuse(&mut error);
        ui::print(&error.render().to_string());
        return Ok(Status::Usage);
    }
    match std::io::stdout().is_terminal() {
        true => error.print().map_err(cannot("write")).about(stdio::STDOUT)?,
        false => stdio::print(error.render().to_string())?,
    }
    Ok(Status::Done)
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
