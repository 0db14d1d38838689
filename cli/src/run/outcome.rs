use indicatif::HumanBytes;
use sivcrypt_ops::{Failure, Sink, Transfer};

use super::summary::Effect;
use crate::plan::job::{Destination, Origin};
use crate::ui;

/// What one job leaves.
#[derive(Default)]
pub struct Outcome {
    /// Still to be committed. If that fails, the note goes and the failure is reported.
    pub written: Option<Box<Sink>>,
    /// For stdout.
    pub report: Option<String>,
    /// For a terminal.
    pub note: Option<String>,
    pub failure: Option<Failure>,
    pub effect: Effect,
}

impl Outcome {
    /// The note is built only if somebody will read it.
    pub fn noting(note: impl FnOnce() -> String) -> Self {
        Self { note: ui::is_watched().then(note), ..Self::default() }
    }

    pub fn of_transfer(origin: &Origin, destination: &Destination, transfer: Transfer) -> Self {
        let (output, Transfer { sink, bytes, loss, .. }) = (destination.to_string(), transfer);
        let Some(sink) = sink else {
            let noted = Self::noting(|| format!("{origin}: skipped, since {output} exists"));
            return Self { effect: Effect::skipped(output), ..noted };
        };
        let noted = Self::noting(|| format!("{origin} -> {output} ({})", HumanBytes(bytes)));
        let effect =
            Effect { output: Some(output), plaintext_bytes: Some(bytes), ..Effect::default() };
        Self { written: Some(sink.into()), effect, failure: loss, ..noted }
    }
}

impl From<Failure> for Outcome {
    fn from(failure: Failure) -> Self {
        Self { failure: Some(failure), ..Self::default() }
    }
}
