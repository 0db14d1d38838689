//! The file that `pack` keeps a chain's state in. Any doubt costs bytes, never data.

use std::io::{Read, Write};
use std::path::Path;

use sivcrypt_archive::Snapshot;
use sivcrypt_fs::{
    Access, FileInfo, FileKind, FileTrace, Location, LockedFile, OutputPolicy, Replacement,
};

use crate::escape::escape;
use crate::failure::{About, Failure, cannot};
use crate::remedy::Remedy;
use crate::session::Session;
use crate::target::Sink;

pub struct State {
    name: String,
    /// What the archive builds on.
    pub earlier: Option<Snapshot>,
    /// The files that the chain was written to, this archive's included.
    outputs: Vec<FileTrace>,
    /// The lock makes a second run wait, and then build on this one. The successor is started at
    /// once, so that a folder that cannot take it fails before the work. A pipe has none.
    next: Option<(LockedFile, Replacement)>,
}

fn name_of(path: &Path) -> String {
    format!("state file {}", escape(path))
}

/// A file that is empty holds no snapshot.
fn lock_and_read(path: &Path) -> Result<(LockedFile, Option<Snapshot>), Failure> {
    let locked = LockedFile::open(&Location::named(path))?;
    let read = |limit, bytes: &mut Vec<u8>| {
        locked.file().take(limit).read_to_end(bytes).map_err(cannot("read"))
    };
    // A large file of another kind is not read to its end.
    let mut bytes = Vec::new();
    read(Snapshot::MAGIC.len() as u64, &mut bytes)?;
    if bytes == Snapshot::MAGIC {
        read(u64::MAX, &mut bytes)?;
    }
    let earlier = (!bytes.is_empty()).then(|| Snapshot::from_bytes(bytes)).transpose();
    Ok((locked, earlier.map_err(|error| Failure::io(error).remedy(Remedy::StartNewChain))?))
}

fn exists(path: &Path) -> Result<bool, Failure> {
    path.try_exists().map_err(cannot("open"))
}

impl State {
    /// Fails if the file is there and cannot be used. It keeps no lock.
    pub fn check(path: &Path) -> Result<(), Failure> {
        exists(path)
            .and_then(|exists| if exists { lock_and_read(path).map(drop) } else { Ok(()) })
            .about(name_of(path))
    }

    /// `replaces_archive` says whether the sink is going to take the name of what may be one.
    pub fn open(
        path: &Path,
        sink: &mut Sink,
        replaces_archive: bool,
        syncs: bool,
        session: &Session,
    ) -> Result<Self, Failure> {
        let (name, output_name) = (name_of(path), sink.name.clone());
        let is_storage =
            |info: FileInfo| matches!(info.kind, FileKind::File | FileKind::BlockDevice);
        let output =
            sink.output().filter(|output| FileInfo::of(output.file()).is_ok_and(is_storage));
        let Some(output) = output else {
            session.warn(format_args!(
                "{name}: it does not advance, since nothing confirms that {output_name} keeps the archive; write that to a file"
            ));
            let earlier = exists(path)
                .and_then(|it| it.then(|| lock_and_read(path)).transpose())
                .about(&name)?;
            return Ok(Self {
                name,
                earlier: earlier.and_then(|it| it.1),
                outputs: Vec::new(),
                next: None,
            });
        };
        let trace =
            FileTrace::of(output.file()).map_err(cannot("look at it")).about(&output_name)?;
        let open = || loop {
            if !exists(path)? {
                let policy = OutputPolicy::new(Access::Private)
                    .if_exists(sivcrypt_fs::IfExists::Skip)
                    .sync(false);
                policy
                    .create(&Location::named(path), None)?
                    .map(|empty| empty.commit())
                    .transpose()?;
            }
            let (locked, earlier) = lock_and_read(path)?;
            let replacement = locked.start_replacement()?.sync(syncs);
            let outputs = earlier.as_ref().map_or(Some(Vec::new()), Snapshot::outputs);
            // A shell has emptied its file already, so only the state can know what that was.
            let was_ours = !output.is_staged()
                && outputs.as_ref().map_or_else(
                    || {
                        !FileInfo::of(locked.file())
                            .is_ok_and(|state| state.is_older_than(output.file()))
                    },
                    |outputs| outputs.iter().any(|earlier| earlier.may_be(&trace)),
                );
            if earlier.is_none() || !(replaces_archive || was_ours) {
                return Ok::<_, Failure>((
                    earlier,
                    outputs.unwrap_or_default(),
                    (locked, replacement),
                ));
            }
            // The chain is forgotten first, in case this run ends between its two commits.
            locked.replace_with(replacement)?;
            session.warn(format_args!("{output_name}: it may have held an archive of this chain, so a full one takes its place"));
        };
        let (earlier, mut outputs, next) = open().about(&name)?;
        outputs.push(trace);
        Ok(Self { name, earlier, outputs, next: Some(next) })
    }

    /// For when the archive is on stable storage.
    pub fn save(self, snapshot: Snapshot, session: &Session) -> Result<(), Failure> {
        let Some((locked, replacement)) = self.next else { return Ok(()) };
        let written = replacement.file().write_all(&snapshot.to_bytes(&self.outputs));
        written.map_err(cannot("write")).about(&self.name)?;
        session.replace((locked, replacement), &self.name, "state").about(&self.name)
    }
}
