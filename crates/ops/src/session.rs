use std::ffi::OsString;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use sivcrypt_format::{Backend, RepairReport};
use sivcrypt_fs::{FileId, LockedFile, Replacement};

use crate::environment::{self, BACKEND};
use crate::escape::escape;
use crate::failure::Failure;
use crate::remedy::Remedy;
use crate::ui::Ui;
use crate::verdict;

/// What every verb works with. That of [`Keys`](crate::Keys) or [`Locks`](crate::Locks) also knows
/// their files, so that no output takes the place of one.
#[derive(Clone)]
pub struct Session {
    pub(crate) ui: Arc<dyn Ui>,
    /// The kernels, as `SIVCRYPT_BACKEND` caps them.
    pub backend: Backend,
    /// The most threads to use. Zero follows the machine and the input.
    pub threads: usize,
    pub(crate) credential_paths: Vec<PathBuf>,
    /// Of credentials that came open.
    pub(crate) credential_ids: Vec<FileId>,
    /// The variables that hold our secrets, which no program that we start gets.
    pub(crate) secret_variables: Vec<OsString>,
}

impl Session {
    /// Reads the environment.
    pub fn new(ui: impl Ui + 'static, threads: usize) -> Result<Self, Failure> {
        let backend = match environment::get(BACKEND) {
            None => Backend::detect(),
            Some(name) => name.to_str().and_then(Backend::capped).ok_or_else(|| {
                Failure::usage(format!("{BACKEND} names no kernel: {}", escape(&name)))
                    .remedy(Remedy::ChooseBackend)
            })?,
        };
        let (credential_paths, credential_ids, secret_variables) = Default::default();
        Ok(Self {
            ui: Arc::new(ui),
            backend,
            threads,
            credential_paths,
            credential_ids,
            secret_variables,
        })
    }

    /// For when all that was needed of a file has been read.
    pub fn warn_if_mended(&self, report: Option<&RepairReport>, name: impl Display) {
        if let Some(damage) = report.filter(|it| it.was_mended()).map(verdict::describe_blocks) {
            self.warn(format_args!("{name}: the output is whole, since it was mended, but {damage}; run `sivcrypt repair`"));
        }
    }

    pub(crate) fn warn(&self, message: impl Display) {
        self.ui.warn(&message.to_string());
    }

    pub(crate) fn warn_if_waiting_for_entropy(&self) {
        if !sivcrypt_format::entropy_is_ready() {
            self.warn("waiting for entropy: the kernel's random generator is not ready yet");
        }
    }

    /// The default ones count even if they are not in use. An empty one may be about to be restored.
    pub(crate) fn protected_paths(&self) -> impl Iterator<Item = PathBuf> {
        let defaults = [environment::default_key_file(), environment::default_seed_file()];
        let has_content = |path: &PathBuf| path.metadata().is_ok_and(|file| file.len() > 0);
        self.credential_paths
            .iter()
            .cloned()
            .chain(defaults.into_iter().flatten().filter(has_content))
    }

    /// Replaces a file in place, and warns of what was not kept. `changed` says what is new in it.
    pub(crate) fn replace(
        &self,
        (locked, replacement): (LockedFile, Replacement),
        name: &str,
        changed: &str,
    ) -> Result<(), Failure> {
        let has_other_links = locked.has_other_links();
        for what in locked.replace_with(replacement)? {
            self.warn(format_args!("{name}: {what}"));
        }
        if has_other_links {
            self.warn(format_args!("{name}: its other hard links keep the old {changed}"));
        }
        Ok(())
    }
}
