//! Writing one member.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use cap_std::fs::Metadata;
use zeroize::Zeroizing;

use super::walk::Found;
use crate::entry::{Entry, Kind, Member};
use crate::error::Problem;
use crate::system::facts::{self, Facts, Handle};
use crate::system::{self, Owners};
use crate::tar;

/// A file up to this size is read before its header is written, so it is never stored in part.
const BUFFER: usize = 256 * 1024;

/// What became of a name. Only a failure of the output is an error.
pub(super) enum Outcome {
    /// The problem, if any, means that the next increment must store it again.
    Stored(Entry, Option<Problem>),
    /// Its member ends in zeros.
    Partial(Entry, Problem),
    Failed(io::Error),
}

pub(super) struct Store<W> {
    pub output: W,
    owners: Owners,
    buffer: Zeroizing<Vec<u8>>,
}

impl<W: Write> Store<W> {
    pub fn new(output: W) -> Self {
        Self { output, owners: Owners::new(true), buffer: vec![0; BUFFER].into() }
    }

    pub fn hard_link(&mut self, found: &Found, facts: &Facts, to: &[u8]) -> io::Result<Outcome> {
        let entry = self.entry(found, facts, Kind::HardLink);
        let entry = Entry { target: to.to_vec(), size: 0, device: (0, 0), ..entry };
        self.without_data(Member { entry, ..Member::default() }, None)
    }

    pub fn member(&mut self, found: &Found, facts: &Facts, kind: Kind) -> io::Result<Outcome> {
        if kind == Kind::File {
            return match open_file(found) {
                Ok((file, facts)) => self.file(found, &file, &facts),
                Err(error) => Ok(Outcome::Failed(error)),
            };
        }
        let mut entry = self.entry(found, facts, kind);
        if kind == Kind::Symlink {
            match system::read_link(&found.folder, &found.leaf) {
                Ok(target) => entry.target = target,
                Err(error) => return Ok(Outcome::Failed(error)),
            }
        }
        let (member, problem) = match &found.opened {
            Some(Ok(folder)) => with_attributes(entry, Handle::Open(folder)),
            Some(Err(_)) => (Member { entry, ..Member::default() }, None),
            None => with_attributes(entry, Handle::Named(&found.folder, &found.leaf)),
        };
        self.without_data(member, problem)
    }

    fn entry(&self, found: &Found, facts: &Facts, kind: Kind) -> Entry {
        let Facts { mode, uid, gid, modified, size, device, .. } = *facts;
        let (name, (user, group)) = (found.name.clone(), self.owners.names(facts));
        Entry {
            name,
            kind,
            mode,
            uid,
            gid,
            user,
            group,
            modified,
            size,
            device,
            ..Entry::default()
        }
    }

    fn without_data(
        &mut self,
        mut member: Member,
        problem: Option<Problem>,
    ) -> io::Result<Outcome> {
        Ok(match self.headers(&mut member, &[])? {
            Ok(()) => Outcome::Stored(member.entry, problem),
            Err(error) => Outcome::Failed(error),
        })
    }

    /// The inner error is the member's: it is one that readers would refuse.
    fn headers(&mut self, member: &mut Member, data: &[Range<u64>]) -> io::Result<io::Result<()>> {
        let blocks = tar::write::headers(member, data).map_err(Into::into);
        match blocks.and_then(|blocks| member.entry.check().map(|()| blocks)) {
            Ok(blocks) => self.output.write_all(&blocks).map(Ok),
            Err(fault) => Ok(Err(io::Error::other(fault))),
        }
    }

    fn file(&mut self, found: &Found, mut file: &File, facts: &Facts) -> io::Result<Outcome> {
        let (mut member, mut problem) =
            with_attributes(self.entry(found, facts, Kind::File), Handle::Open(file));
        let holes = facts.may_have_holes.then(|| system::extents(file, facts.size)).flatten();
        member.is_sparse = holes.is_some();

        let mut read_ahead = None;
        if !member.is_sparse && facts.size <= BUFFER as u64 {
            let rewound = if facts.may_have_holes { file.rewind() } else { Ok(()) };
            let (len, result) = fill(file, &mut self.buffer[..facts.size as usize]);
            if let Err(error) = rewound.and(result) {
                return Ok(Outcome::Failed(error));
            }
            (member.entry.size, read_ahead) = (len as u64, Some(len));
        }
        let whole = 0..member.entry.size;
        let extents = holes.unwrap_or_else(|| vec![whole]);
        if let Err(error) = self.headers(&mut member, &extents)? {
            return Ok(Outcome::Failed(error));
        }
        let failure = match read_ahead {
            Some(len) => self.output.write_all(&self.buffer[..len]).map(|()| None)?,
            None => self.copy(file, &extents)?,
        };
        let len = extents.iter().map(|extent| extent.end - extent.start).sum();
        self.output.write_all(tar::write::padding(len))?;

        if let Some(failure) = failure {
            return Ok(Outcome::Partial(member.entry, failure));
        }
        if !Metadata::from_file(file).is_ok_and(|now| is_same_content(facts, &system::facts(&now)))
        {
            problem = Some(Problem::Changed);
        }
        Ok(Outcome::Stored(member.entry, problem))
    }

    /// The header has promised a length, so zeros stand in for all after a failure.
    fn copy(&mut self, mut file: &File, extents: &[Range<u64>]) -> io::Result<Option<Problem>> {
        let mut failure = None;
        for extent in extents {
            if failure.is_none() {
                failure = file.seek(SeekFrom::Start(extent.start)).err().map(Problem::Unreadable);
            }
            for start in extent.clone().step_by(BUFFER) {
                let piece = &mut self.buffer[..(extent.end - start).min(BUFFER as u64) as usize];
                let mut len = 0;
                if failure.is_none() {
                    let result;
                    (len, result) = fill(file, piece);
                    let shrank = (len < piece.len()).then_some(Problem::Changed);
                    failure = result.err().map(Problem::Unreadable).or(shrank);
                }
                piece[len..].fill(0);
                self.output.write_all(piece)?;
            }
        }
        Ok(failure)
    }
}

fn open_file(found: &Found) -> io::Result<(File, Facts)> {
    let file = facts::open(&found.folder, &found.leaf)?;
    let facts = system::facts(&Metadata::from_file(&file)?);
    if facts.kind != Some(Kind::File) {
        return Err(io::Error::other("something else took the file's place"));
    }
    Ok((file, facts))
}

fn with_attributes(entry: Entry, handle: Handle) -> (Member, Option<Problem>) {
    let (attributes, problem) = match system::attributes(handle) {
        Ok(attributes) => (attributes, None),
        Err(error) => {
            let error = io::Error::new(error.kind(), format!("its extended attributes: {error}"));
            (Vec::new(), Some(Problem::Unreadable(error)))
        }
    };
    (Member { entry, attributes, is_sparse: false }, problem)
}

/// A new change time is a write whose time was put back, unless other metadata explains it.
fn is_same_content(before: &Facts, after: &Facts) -> bool {
    let rest = |facts: &Facts| (facts.mode, facts.uid, facts.gid, facts.links);
    (before.size, before.modified) == (after.size, after.modified)
        && (before.changed == after.changed || rest(before) != rest(after))
}

/// Reads until the buffer is full, the file ends, or it fails, and gives the count in each case.
fn fill(mut file: &File, buffer: &mut [u8]) -> (usize, io::Result<()>) {
    let mut len = 0;
    while len < buffer.len() {
        match file.read(&mut buffer[len..]) {
            Ok(0) => break,
            Ok(count) => len += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return (len, Err(error)),
        }
    }
    (len, Ok(()))
}
