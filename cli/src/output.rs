//! Where a job's bytes go: the options' rules for `sivcrypt-fs`, and names for its errors.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sivcrypt_fs::{
    Access, FileInfo, IfExists, LockedFile, LogFile, Output, OutputPolicy, Protected, Replacement,
    Role, Saved,
};

use crate::args::groups::OutputArgs;
use crate::failure::{Failure, OrCannot};
use crate::plan::job::{Destination, Job, names_stdin};
use crate::{environment, stdio, ui};

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Binary,
    /// Armor, reports, and other text that is no secret.
    Text,
    Plaintext,
    Credential,
}

/// The outputs of a run.
pub struct Outputs {
    policy: OutputPolicy,
    content: Content,
}

/// The files that no output may touch, even with `--force`.
pub fn protected(credential_files: Vec<PathBuf>, jobs: &[Job]) -> Protected {
    let mut protected = Protected::default();
    // These count even if this run does not use them. An empty one may be about to be restored.
    let defaults = [environment::key_file(), environment::seed_file()].into_iter().flatten();
    let defaults = defaults.filter(|path| path.metadata().is_ok_and(|file| file.len() > 0));
    for path in credential_files.into_iter().chain(defaults) {
        if !names_stdin(&path) {
            protected.add_credential(path);
        } else if let Ok(Ok(info)) = stdio::stdin().map(|stdin| FileInfo::of(&stdin)) {
            protected.add(info.id, Role::Credential);
        }
    }
    jobs.iter().filter_map(|job| job.id).for_each(|id| protected.add(id, Role::Input));
    protected
}

/// Refuses a stdout that is closed, or that would add a report to a protected file.
pub fn check_report(protected: Protected) -> Result<(), Failure> {
    Outputs::plain(Content::Text, protected).is_needed(&Destination::Stdout, None).map(drop)
}

/// Refuses to mix a report with data, too.
pub fn check_report_beside(
    destinations: &[Destination],
    protected: Protected,
) -> Result<(), Failure> {
    if destinations.iter().any(|destination| matches!(destination, Destination::Stdout)) {
        return Err(Failure::usage("--json and the data cannot both go to standard output")
            .hint("add -o FILE"));
    }
    check_report(protected)
}

impl Outputs {
    /// Outputs that replace nothing, and are synced.
    pub fn plain(content: Content, protected: Protected) -> Self {
        let is_secret = matches!(content, Content::Plaintext | Content::Credential);
        let access = if is_secret { Access::Private } else { Access::Usual };
        Self { policy: OutputPolicy::new(access).protect(protected), content }
    }

    pub fn new(args: &OutputArgs, content: Content, protected: Protected) -> Self {
        let if_exists = match args {
            OutputArgs { force: true, .. } => IfExists::Replace,
            OutputArgs { skip_existing: true, .. } => IfExists::Skip,
            OutputArgs { update: true, .. } => IfExists::Update,
            _ => IfExists::Fail,
        };
        let policy = Self::plain(content, protected).policy;
        Self { policy: policy.if_exists(if_exists).sync(!args.no_sync), content }
    }

    /// Says whether there is anything to write, without creating it.
    pub fn is_needed(
        &self,
        destination: &Destination,
        modified: Option<SystemTime>,
    ) -> Result<bool, Failure> {
        let failed = |error| self.explain(error).about(destination);
        match destination {
            Destination::File(location) => {
                self.policy.is_needed(location, modified).map_err(failed)
            }
            Destination::Stdout => {
                let stdout = stdio::stdout()?;
                self.refuse_terminal(&stdout, destination)?;
                self.policy.check_open(&stdout).map(|_| true).map_err(failed)
            }
        }
    }

    /// `None` means that the output exists, and is to be skipped.
    pub fn create(
        &self,
        destination: &Destination,
        modified: Option<SystemTime>,
    ) -> Result<Option<Output>, Failure> {
        let output = match destination {
            Destination::File(location) => self.policy.create(location, modified),
            Destination::Stdout => self.policy.adopt(stdio::stdout()?).map(Some),
        };
        let output = output.map_err(|error| self.explain(error).about(destination))?;
        if let Some(output) = &output {
            self.refuse_terminal(output.file(), destination)?;
            if self.content == Content::Credential {
                output.prepare_for_secret().or_cannot("write", destination)?;
            }
        }
        Ok(output)
    }

    pub fn append_to_log(
        &self,
        path: &Path,
        destination: &Destination,
        sync: bool,
    ) -> Result<LogFile, Failure> {
        let failed = |error| self.explain(error).about(destination);
        if let Ok(existing) = std::fs::File::open(path) {
            self.policy.check_open(&existing).map_err(failed)?;
        }
        LogFile::open(path, sync).map_err(failed)
    }

    /// Writes and commits a short text.
    pub fn save(&self, destination: &Destination, text: &str) -> Result<(), Failure> {
        let Some(mut output) = self.create(destination, None)? else { return Ok(()) };
        output.write_all(text.as_bytes()).or_cannot("write", destination)?;
        output.commit().map(drop).map_err(|error| self.explain(error).about(destination))
    }

    fn refuse_terminal(&self, file: &std::fs::File, name: &Destination) -> Result<(), Failure> {
        if self.content == Content::Binary && file.is_terminal() {
            return Err(Failure::usage("ciphertext is not written to a terminal")
                .hint("redirect it, or add -o FILE or --armor")
                .about(name));
        }
        Ok(())
    }

    fn explain(&self, error: sivcrypt_fs::Error) -> Failure {
        use sivcrypt_fs::Error::{Exists, SyncUnsupported};
        match (self.content, error) {
            (Content::Credential, Exists) => Failure::io("the file already exists")
                .hint("keygen never overwrites; choose another name"),
            (Content::Credential, error @ SyncUnsupported(_)) => {
                Failure::io(error).hint("make it on another file system, and copy it here")
            }
            (_, error) => error.into(),
        }
    }
}

/// An output that is complete, and waits for its commit.
pub struct Written {
    pub output: Output,
    pub label: Label,
}

/// What the messages about a commit need to know.
pub struct Label {
    pub name: String,
    pub is_container: bool,
}

impl Outputs {
    pub fn written(&self, output: Output, destination: &Destination) -> Written {
        let is_container = self.content != Content::Plaintext;
        Written { output, label: Label { name: destination.to_string(), is_container } }
    }
}

impl Label {
    pub fn warn_about(&self, saved: &Saved) {
        let name = &self.name;
        saved.not_kept.iter().for_each(|what| ui::warn(format_args!("{name}: {what}")));
        if let Some(end) = saved.end_on_device.filter(|_| self.is_container) {
            ui::warn(format_args!(
                "{name}: the device goes on after the output, which ends at byte {end}; \
                 read it back with `head -c {end} DEVICE | sivcrypt decrypt`"
            ));
        }
    }
}

/// Replaces a file in place, and warns of what was not kept. `changed` says what is new in it.
pub fn replace(
    locked: LockedFile,
    replacement: Replacement,
    name: &str,
    changed: &str,
) -> Result<(), sivcrypt_fs::Error> {
    let has_other_links = locked.has_other_links();
    for what in locked.replace_with(replacement)? {
        ui::warn(format_args!("{name}: {what}"));
    }
    if has_other_links {
        ui::warn(format_args!("{name}: its other hard links keep the old {changed}"));
    }
    Ok(())
}
