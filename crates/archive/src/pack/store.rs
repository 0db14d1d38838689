//! Writing one member.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use sivcrypt_fs::{FileInfo, FileKind, Node};
use zeroize::Zeroizing;

use super::changes;
use super::walk::{Contents, Seen};
use crate::accounts::Accounts;
use crate::entry::{AclName, Entry, Kind, Member};
use crate::error::Problem;
use crate::tar::acl;
use crate::{limits, tar};

/// A file up to this size is read before its header is written, so it is never stored in part.
const BUFFER: usize = 256 * 1024;
/// Of a file whose size says nothing. Some in /proc have no end.
const MOST_MADE_UP: usize = 16 << 20;

/// What became of a name. Only a failure of the output is an error.
pub(super) enum Outcome {
    /// The problem, if any, means that the next increment must store it again.
    Stored(Entry, Option<Problem>),
    /// It is whole, but its metadata may not show the next change.
    Unsettled(Entry),
    /// Its member ends in zeros.
    Partial(Entry, Problem),
    Failed(io::Error),
}

pub(super) struct Store<W> {
    pub output: W,
    users: Accounts,
    groups: Accounts,
    buffer: Zeroizing<Vec<u8>>,
    /// Whether later changes must show in a file's metadata.
    settles: bool,
}

impl<W: Write> Store<W> {
    pub fn new(output: W, settles: bool) -> Self {
        Self {
            output,
            users: Accounts::users(),
            groups: Accounts::groups(),
            buffer: vec![0; BUFFER].into(),
            settles,
        }
    }

    pub fn hard_link(&mut self, name: &[u8], info: &FileInfo, to: &[u8]) -> io::Result<Outcome> {
        let entry = Entry {
            kind: Kind::HardLink,
            target: to.to_vec(),
            size: 0,
            device: (0, 0),
            ..self.entry(name, info)
        };
        self.without_data(Member { entry, ..Member::default() }, None)
    }

    pub fn member(&mut self, name: &[u8], seen: &Seen, is_above: bool) -> io::Result<Outcome> {
        let mut entry = Entry { is_above, ..self.entry(name, &seen.info) };
        match entry.kind {
            Kind::File => {
                return match open_file(seen) {
                    Ok((file, info)) => self.file(name, &file, &info),
                    Err(error) => Ok(Outcome::Failed(error)),
                };
            }
            Kind::Symlink => match seen.folder.read_link(&seen.leaf) {
                Ok(target) => entry.target = target,
                Err(error) => return Ok(Outcome::Failed(error)),
            },
            _ => {}
        }
        // Without /proc, only an open folder gives its attributes.
        let opened =
            (entry.kind == Kind::Folder).then(|| seen.folder.subfolder(&seen.leaf)?.open_itself());
        let (member, problem) = match &opened {
            Some(Ok(folder)) => self.with_attributes(entry, Node::Open(folder)),
            _ => self.with_attributes(entry, Node::Named(&seen.folder, &seen.leaf)),
        };
        let is_wanted = !is_above && !matches!(seen.contents, Contents::Unreadable(_));
        self.without_data(member, problem.filter(|_| is_wanted))
    }

    fn entry(&self, name: &[u8], info: &FileInfo) -> Entry {
        let FileInfo { mode, owner: (uid, gid), modified, len: size, device, .. } = *info;
        let (kind, user, group) =
            (Kind::of(info.kind).unwrap_or_default(), self.users.name(uid), self.groups.name(gid));
        Entry {
            name: name.into(),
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

    fn with_attributes(&self, mut entry: Entry, node: Node) -> (Member, Option<Problem>) {
        let (attributes, problem) = match node.attributes() {
            Ok(attributes) => (attributes, None),
            Err(error) => {
                // They may be the mask of an ACL that gives the group less.
                entry.mode &= !0o070;
                let error =
                    io::Error::new(error.kind(), format!("its extended attributes: {error}"));
                (Vec::new(), Some(Problem::Unreadable(error)))
            }
        };
        let acls =
            attributes.iter().filter(|(name, _)| acl::NAMES.iter().any(|known| known.0 == name));
        let named = acls.flat_map(|(_, acl)| acl::numbers(acl)).map(|(is_group, number)| AclName {
            is_group,
            number,
            name: if is_group { &self.groups } else { &self.users }.name(number),
        });
        let acl_names =
            BTreeSet::from_iter(named.filter(|it| !it.name.is_empty())).into_iter().collect();
        (Member { entry, attributes, acl_names, is_sparse: false }, problem)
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

    fn file(&mut self, name: &[u8], mut file: &File, info: &FileInfo) -> io::Result<Outcome> {
        let is_made_up = info.blocks == 0
            && info.len <= MOST_MADE_UP as u64
            && sivcrypt_fs::capacity(file) == Some(0);
        let is_settled = !is_made_up && (!self.settles || changes::settle(file, info));
        let (mut member, problem) = self.with_attributes(self.entry(name, info), Node::Open(file));
        let may_have_holes = info.blocks < info.len / 512 && !is_made_up;
        let holes = may_have_holes.then(|| extents(file, info.len)).flatten();
        member.is_sparse = holes.is_some();

        let mut read_ahead = None;
        if is_made_up || !member.is_sparse && info.len <= BUFFER as u64 {
            let rewound = if may_have_holes { file.rewind() } else { Ok(()) };
            match rewound
                .and_then(|()| self.read_whole(file, (!is_made_up).then_some(info.len as usize)))
            {
                Ok(len) => (member.entry.size, read_ahead) = (len as u64, Some(len)),
                Err(error) => return Ok(Outcome::Failed(error)),
            }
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

        let has_changed = !FileInfo::of(file).is_ok_and(|now| !now.was_written_since(info));
        Ok(match (failure, has_changed.then_some(Problem::Changed).or(problem)) {
            (Some(failure), _) => Outcome::Partial(member.entry, failure),
            (None, None) if !is_settled => Outcome::Unsettled(member.entry),
            (None, problem) => Outcome::Stored(member.entry, problem),
        })
    }

    /// Fills the buffer with `len` bytes, or with all that there are.
    fn read_whole(&mut self, file: &File, len: Option<usize>) -> io::Result<usize> {
        let mut filled = 0;
        loop {
            let end = len.unwrap_or(self.buffer.len());
            let (count, result) = fill(file, &mut self.buffer[filled..end]);
            filled += result.map(|()| count)?;
            if len.is_some() || filled < end {
                return Ok(filled);
            } else if filled > MOST_MADE_UP {
                return Err(io::Error::other("it has no size, and goes on past 16 MiB"));
            }
            let mut larger = Zeroizing::new(vec![0; (2 * end).min(MOST_MADE_UP + 1)]);
            larger[..end].copy_from_slice(&self.buffer);
            self.buffer = larger;
        }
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

fn open_file(seen: &Seen) -> io::Result<(File, FileInfo)> {
    let file = seen.folder.open_quietly(&seen.leaf)?;
    let info = FileInfo::of(&file)?;
    if info.kind != FileKind::File {
        return Err(io::Error::other("something else took the file's place"));
    }
    Ok((file, info))
}

/// Where a file has data, in whole blocks of a tar. `None` if it has no holes, or cannot tell.
fn extents(file: &File, size: u64) -> Option<Vec<Range<u64>>> {
    let (mut extents, mut offset) = (Vec::<Range<u64>>::new(), 0);
    while offset < size
        && let Some(data) = sivcrypt_fs::next_data(file, offset).ok()?.filter(|it| it.start < size)
    {
        let start = (data.start - data.start % 512).max(offset);
        let end = if extents.len() + 1 == limits::EXTENTS { size } else { data.end };
        offset = end.max(start + 1).next_multiple_of(512).min(size);
        extents.push(start..offset);
    }
    (extents.first() != Some(&(0..size))).then_some(extents)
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
