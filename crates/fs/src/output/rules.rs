//! What all the outputs of one policy share.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use crate::error::{Error, Role};
use crate::info::{Access, COARSEST_TICK, FileInfo, FileKind, gap, seconds_of};
use crate::location::Location;
use crate::protected::Protected;
use crate::staged::StagedFile;
use crate::sys::folder::Folder;
use crate::sys::linux;
use crate::sys::node::Node;

/// What to do when an output's name is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IfExists {
    /// Fail with [`Error::Exists`].
    Fail,
    /// Leave the file, and count the work as done.
    Skip,
    /// Replace the file.
    Replace,
    /// Skip a file that has the modification time that the output would get, and replace any other.
    Update,
    /// The same, but skip a newer file too, as `cp -u` does.
    UpdateOlder,
}

#[derive(Clone, Debug)]
pub struct Rules {
    pub access: Access,
    pub if_exists: IfExists,
    pub sync: bool,
    pub protected: Arc<Protected>,
    /// Made for outputs, and when, but not yet synced.
    pub new_folders: Arc<Mutex<Vec<(Location, Instant)>>>,
    /// How finely each device keeps times.
    pub ticks: Arc<Mutex<BTreeMap<u64, Duration>>>,
}

impl Rules {
    /// Judges the file that has an output's name in `folder`. `false` means skip.
    pub fn may_replace(
        &self,
        folder: &Arc<Folder>,
        (name, rival): (&OsStr, &FileInfo),
        modified: Option<SystemTime>,
    ) -> Result<bool, Error> {
        if self.if_exists == IfExists::Skip {
            return Ok(false);
        }
        // A link is not followed, but a credential or an input may have been named through it.
        let target = if rival.kind == FileKind::Link { folder.target_of(name) } else { None };
        self.protected.check(target.unwrap_or(*rival).id)?;
        match self.if_exists {
            IfExists::Fail => Err(Error::Exists),
            IfExists::UpdateOlder
                if modified.is_some()
                    && rival.modified_time() > modified
                    && rival.kind == FileKind::File =>
            {
                Ok(false)
            }
            IfExists::Update | IfExists::UpdateOlder
                if self.is_current(folder, rival, modified) =>
            {
                self.protected.add(rival.id, Role::Output);
                Ok(false)
            }
            _ => Ok(true),
        }
    }

    fn is_current(&self, folder: &Arc<Folder>, file: &FileInfo, time: Option<SystemTime>) -> bool {
        let (Some(stored), Some(wanted), FileKind::File) = (file.modified_time(), time, file.kind)
        else {
            return false;
        };
        let gap = gap(wanted, stored);
        gap.is_zero()
            || gap < COARSEST_TICK && {
                let mut ticks = self.ticks.lock().unwrap_or_else(PoisonError::into_inner);
                gap < *ticks
                    .entry(file.id.device)
                    .or_insert_with(|| tick(folder).unwrap_or_default())
            }
    }
}

/// Finds how finely a file system keeps times, from what it cuts off one just short of a tick.
fn tick(folder: &Arc<Folder>) -> Option<Duration> {
    let finest = Duration::from_nanos(1);
    let time = UNIX_EPOCH + Duration::from_secs(1_000_000_000) - finest;
    let probe = StagedFile::create(folder.clone(), OsStr::new(""), Access::Private).ok()?;
    // Its client may answer from a cache, with more digits than the protocol carries.
    let least = Duration::from_nanos(if linux::is_smb(&probe.file) { 100 } else { 1 });
    Node::Open(&probe.file).set_modified(seconds_of(time)).ok()?;
    let lost = time.duration_since(FileInfo::of(&probe.file).ok()?.modified_time()?).ok()?;
    Some(least.max(lost + finest))
}
