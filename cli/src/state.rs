//! The file that `pack --snapshot` keeps its state in.

use std::io::{Read, Write};
use std::path::Path;

use sivcrypt_archive::Snapshot;
use sivcrypt_fs::{Access, Location, LockedFile, Output, OutputPolicy, Replacement};

use crate::failure::{Failure, OrCannot};
use crate::ui;
use crate::ui::escape::escape;

/// Its successor is started at once, so that a folder that cannot take it fails before the work.
pub struct StateFile {
    name: String,
    next: Next,
}

enum Next {
    First(Box<Output>),
    /// The lock makes a second run wait, and then build on this one.
    Replacing(Box<(LockedFile, Replacement)>),
}

fn name_of(path: &Path) -> String {
    format!("state file {}", escape(path))
}

/// A file that is empty holds no snapshot.
fn lock_and_read(path: &Path) -> Result<Option<(LockedFile, Option<Snapshot>)>, Failure> {
    let name = name_of(path);
    if !path.try_exists().or_cannot("open", &name)? {
        return Ok(None);
    }
    let locked = LockedFile::open(&Location::named(path))
        .map_err(|error| Failure::from(error).about(&name))?;
    let read = |limit, bytes: &mut Vec<u8>| {
        locked.file().take(limit).read_to_end(bytes).or_cannot("read", &name)
    };
    // A large file of another kind is not read to its end.
    let mut bytes = Vec::new();
    read(Snapshot::MAGIC.len() as u64, &mut bytes)?;
    if bytes == Snapshot::MAGIC {
        read(u64::MAX, &mut bytes)?;
    }
    let earlier = (!bytes.is_empty()).then(|| Snapshot::from_bytes(bytes)).transpose();
    let earlier = earlier.map_err(|error| {
        Failure::io(error).about(&name).hint("with a new name, a full archive starts a new chain")
    })?;
    Ok(Some((locked, earlier)))
}

impl StateFile {
    /// Fails if the file is there and cannot be used. It keeps no lock.
    pub fn check(path: &Path) -> Result<(), Failure> {
        lock_and_read(path).map(drop)
    }

    pub fn open(path: &Path, syncs: bool) -> Result<(Self, Option<Snapshot>), Failure> {
        let name = name_of(path);
        let failed = |error| Failure::from(error).about(&name);
        let Some((locked, earlier)) = lock_and_read(path)? else {
            let policy = OutputPolicy::new(Access::Private).sync(syncs);
            let output = policy.create(&Location::named(path), None).map_err(failed)?;
            let next = Next::First(output.expect("nothing is skipped").into());
            return Ok((Self { name, next }, None));
        };
        let replacement = locked.start_replacement().map_err(failed)?.sync(syncs);
        Ok((Self { name, next: Next::Replacing((locked, replacement).into()) }, earlier))
    }

    pub fn save(self, snapshot: &Snapshot) -> Result<(), Failure> {
        let name = &self.name;
        let not_kept = match self.next {
            Next::First(mut output) => {
                output.write_all(snapshot.as_bytes()).or_cannot("write", name)?;
                output.commit().map(|saved| saved.not_kept)
            }
            Next::Replacing(both) => {
                let (locked, replacement) = *both;
                replacement.file().write_all(snapshot.as_bytes()).or_cannot("write", name)?;
                locked.replace_with(replacement)
            }
        };
        let not_kept = not_kept.map_err(|error| Failure::from(error).about(name))?;
        not_kept.iter().for_each(|what| ui::warn(format_args!("{name}: {what}")));
        Ok(())
    }
}
