use indicatif::HumanBytes;

use super::summary::Effect;
use crate::failure::Failure;
use crate::output::Written;
use crate::plan::job::{Destination, Origin};
use crate::ui;

/// What one job leaves.
#[derive(Default)]
pub struct Outcome {
    /// Still to be committed. If that fails, the note goes and the failure is reported.
    pub written: Option<Box<Written>>,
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

    pub fn transferred(origin: &Origin, written: Written, bytes: u64) -> Self {
        let note = || format!("{origin} -> {} ({})", written.label.name, HumanBytes(bytes));
        let noted = Self::noting(note);
        let output = Some(written.label.name.clone());
        let effect = Effect { output, plaintext_bytes: Some(bytes), ..Effect::default() };
        Self { written: Some(written.into()), effect, ..noted }
    }

    pub fn skipped(origin: &Origin, destination: &Destination) -> Self {
        let effect = Effect::skipped(destination.to_string());
        Self { effect, ..Self::noting(|| format!("{origin}: skipped, since {destination} exists")) }
    }
}

impl From<Failure> for Outcome {
    fn from(failure: Failure) -> Self {
        Self { failure: Some(failure), ..Self::default() }
    }
}
