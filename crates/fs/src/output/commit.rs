//! Taking finished files through the steps of [`crate::staged`], side by side.

use std::io::ErrorKind;
use std::sync::PoisonError;
use std::time::SystemTime;

use super::rules::{IfExists, Rules};
use super::shared_sync::{SyncedDevices, sync_devices};
use crate::error::{Error, NotKept, Role, cannot};
use crate::info::{FileKind, seconds_of};
use crate::staged::StagedFile;
use crate::sys;
use crate::sys::node::Node;

/// What a commit has to tell.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Saved {
    /// A file took the name during the work, and the policy left it there.
    pub skipped: bool,
    /// What the file system would not store.
    pub not_kept: Vec<NotKept>,
    /// Where the output ends, if that is on a block device which goes on after it.
    pub end_on_device: Option<u64>,
}

pub fn finish_all(commits: Vec<Commit>) -> Vec<Result<Saved, Error>> {
    let mut group = Group(commits);
    let synced = group.sync(Stage::Written, StagedFile::sync);
    group.each(Stage::Written, |pending| pending.sync_new_folders(&synced));
    group.each(Stage::Written, Pending::take_a_name);
    group.sync(Stage::Linked, StagedFile::sync_links);
    group.each(Stage::Linked, Pending::replace);
    group.each(Stage::Replacing, Pending::replace);
    group.sync(Stage::Named, StagedFile::sync_name);
    group.0.into_iter().map(|commit| commit.result).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Written,
    /// It has just got a temporary name, in order to replace a file.
    Linked,
    /// It had one all along.
    Replacing,
    Named,
    Skipped,
}

/// One output on its way to its name.
pub struct Commit {
    /// Until it fails, and unless it was written directly.
    pending: Option<Pending>,
    result: Result<Saved, Error>,
}

struct Pending {
    rules: Rules,
    staged: StagedFile,
    modified: Option<SystemTime>,
    stage: Stage,
    has_replaced: bool,
}

impl Commit {
    pub fn ended(result: Result<Saved, Error>) -> Self {
        Self { pending: None, result }
    }

    pub fn start(rules: Rules, staged: StagedFile, modified: Option<SystemTime>) -> Self {
        let refusal =
            modified.and_then(|time| Node::Open(&staged.file).set_modified(seconds_of(time)).err());
        let not_kept = refusal.map(|source| NotKept { what: "the modification time", source });
        let stage = Stage::Written;
        Self {
            pending: Some(Pending { rules, staged, modified, stage, has_replaced: false }),
            result: Ok(Saved { not_kept: not_kept.into_iter().collect(), ..Saved::default() }),
        }
    }
}

impl Pending {
    fn take_a_name(&mut self) -> Result<(), Error> {
        self.staged.finish_writing()?;
        if !matches!(self.rules.if_exists, IfExists::Fail | IfExists::Skip) {
            self.rules.protected.add(self.staged.id, Role::Output);
        }
        self.stage = match self.staged.claim_name() {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => match self.may_replace()? {
                false => Stage::Skipped,
                true if self.staged.take_temporary_name().map_err(cannot("save"))? => Stage::Linked,
                true => Stage::Replacing,
            },
            result => result.map(|()| Stage::Named).map_err(cannot("save"))?,
        };
        Ok(())
    }

    /// Those of any output, since the one that made them may have failed. A folder is dropped from
    /// the list only once it is safe, so that no other thread goes ahead of it.
    fn sync_new_folders(&self, synced: &SyncedDevices) -> Result<(), Error> {
        let mut folders = self.rules.new_folders.lock().unwrap_or_else(PoisonError::into_inner);
        while let Some((new, made)) = folders.last() {
            let sync = || {
                let (parent, name) = new.folder_and_name()?;
                let device = parent.info(name).map_err(Error::SyncFolder)?.id.device;
                if synced.get(&device).is_some_and(|began| made < began) {
                    return Ok(());
                }
                [new.as_folder()?, parent]
                    .iter()
                    .try_for_each(|folder| folder.sync(&self.staged.file))
                    .map_err(Error::SyncFolder)
            };
            match if self.rules.sync { sync() } else { Ok(()) } {
                Err(error) if error.io_kind() != Some(ErrorKind::NotFound) => return Err(error),
                _ => folders.pop(),
            };
        }
        Ok(())
    }

    /// Judged again at the end, since the name may have been taken during the work.
    fn may_replace(&self) -> Result<bool, Error> {
        let StagedFile { folder, name, .. } = &self.staged;
        match self.staged.rival().map_err(cannot("save"))? {
            Some(rival) if matches!(rival.kind, FileKind::File | FileKind::Link) => {
                self.rules.may_replace(folder, (name, &rival), self.modified)
            }
            Some(_) => Err(Error::NotRegular),
            None if self.rules.if_exists == IfExists::Replace => Ok(true),
            None => Err(Error::Exists),
        }
    }

    fn replace(&mut self) -> Result<(), Error> {
        // Another output of the group may have taken the name, spelt in another case.
        self.stage = Stage::Skipped;
        if self.may_replace()? {
            self.staged.replace()?;
            (self.stage, self.has_replaced) = (Stage::Named, true);
        }
        Ok(())
    }
}

struct Group(Vec<Commit>);

impl Group {
    /// Takes a step with each output that is at `stage`. One that fails goes no further.
    fn each(&mut self, stage: Stage, step: impl Fn(&mut Pending) -> Result<(), Error>) {
        for Commit { pending: slot, result } in &mut self.0 {
            let Some(pending) = slot.as_mut().filter(|it| it.stage == stage) else { continue };
            match (step(pending), &mut *result) {
                (Ok(()), Ok(saved)) => saved.skipped = pending.stage == Stage::Skipped,
                (Ok(()), Err(_)) => {}
                (Err(error), _) => {
                    // A name that may not last must not pass for a finished file.
                    if pending.stage == Stage::Named && !pending.has_replaced {
                        let _ = pending.staged.folder.remove(&pending.staged.name);
                    }
                    (*slot, *result) = (None, Err(error));
                }
            }
        }
    }

    fn sync(&mut self, stage: Stage, alone: fn(&StagedFile) -> Result<(), Error>) -> SyncedDevices {
        let pending = self.0.iter().filter_map(|commit| commit.pending.as_ref());
        let waiting = pending.filter(|it| it.stage == stage && it.rules.sync);
        let devices = sync_devices(waiting.map(|it| &it.staged));
        self.each(stage, |Pending { rules, staged, .. }| match stage {
            _ if !rules.sync => Ok(()),
            _ if !devices.contains_key(&staged.id.device) => alone(staged),
            Stage::Written => sys::linux::check_written(&staged.file).map_err(Error::Sync),
            _ => Ok(()),
        });
        devices
    }
}
