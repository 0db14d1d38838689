//! Writing one member.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::ops::Range;

use sivcrypt_format::Writer;
use sivcrypt_fs::{FileInfo, FileKind, Node};

use super::changes::{self, Changes};
use super::content::{BUFFER, Content, Data, MOST_MADE_UP, Window};
use super::tables;
use super::walk::{Contents, Seen};
use crate::accounts::Accounts;
use crate::entry::{AclName, Entry, Kind, Member, Patch};
use crate::error::Problem;
use crate::patch::differ::Differ;
use crate::patch::table::Summer;
use crate::rows::{Identity, Row};
use crate::tar::{self, acl, step};

/// What became of a name. Only a failure of the output is an error.
#[derive(Default)]
pub(super) struct Stored {
    /// There is none if the chain has it already.
    pub entry: Option<Entry>,
    /// It means that the next increment must read it again.
    pub problem: Option<Problem>,
    /// Its metadata may not show the next change.
    pub is_unsettled: bool,
    /// It ends in zeros.
    pub is_partial: bool,
    pub table: Option<(Range<u64>, Identity)>,
}

/// The inner error is the entry's, and nothing of it was written.
pub(super) type Outcome = io::Result<io::Result<Stored>>;

/// A run's changes, and the row that the chain has of a name.
pub(super) type Past<'p, 'a> = Option<(&'p mut Changes<'a>, Option<&'p Row>)>;

pub(super) struct Store<W> {
    pub output: Writer<W>,
    users: Accounts,
    groups: Accounts,
    pub content: Content,
}

impl<W: Write> Store<W> {
    pub fn new(output: Writer<W>) -> Self {
        Self {
            output,
            users: Accounts::users(),
            groups: Accounts::groups(),
            content: Content::default(),
        }
    }

    pub fn hard_link(&mut self, name: &[u8], info: &FileInfo, to: &[u8]) -> Outcome {
        let entry = Entry {
            kind: Kind::HardLink,
            target: to.to_vec(),
            size: 0,
            device: (0, 0),
            ..self.entry(name, info)
        };
        self.without_data(Member { entry, ..Member::default() }, None)
    }

    pub fn member(&mut self, name: &[u8], seen: &Seen, is_above: bool, past: Past) -> Outcome {
        let mut entry = Entry { is_above, ..self.entry(name, &seen.info) };
        match entry.kind {
            Kind::File => {
                return match open_file(seen) {
                    Ok((file, info)) => self.file(name, &file, &info, past),
                    Err(error) => Ok(Err(error)),
                };
            }
            Kind::Symlink => match seen.folder.read_link(&seen.leaf) {
                Ok(target) => entry.target = target,
                Err(error) => return Ok(Err(error)),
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
        (Member { entry, attributes, acl_names, ..Member::default() }, problem)
    }

    fn without_data(&mut self, mut member: Member, problem: Option<Problem>) -> Outcome {
        match headers(&mut member, &[]) {
            Ok(blocks) => self.output.write_all(&blocks)?,
            Err(error) => return Ok(Err(error)),
        }
        Ok(Ok(Stored { entry: Some(member.entry), problem, ..Stored::default() }))
    }

    fn file(&mut self, name: &[u8], mut file: &File, info: &FileInfo, past: Past) -> Outcome {
        let is_made_up = info.blocks == 0
            && info.len <= MOST_MADE_UP as u64
            && sivcrypt_fs::capacity(file) == Some(0);
        let is_settled = !is_made_up && (past.is_none() || changes::settle(file, info));
        let (mut member, problem) = self.with_attributes(self.entry(name, info), Node::Open(file));
        let may_have_holes = info.blocks < info.len / 512 && !is_made_up;
        let find_data =
            || tar::write::extents(info.len, |offset| sivcrypt_fs::next_data(file, offset)).ok();
        let holes = may_have_holes
            .then(find_data)
            .flatten()
            .filter(|it| tar::write::data_len(it) < info.len);
        member.is_sparse = holes.is_some();

        // A small file is read before its header is written, so it is never stored in part.
        let is_read = is_made_up || !member.is_sparse && info.len <= BUFFER as u64;
        if is_read {
            let rewound = if may_have_holes { file.rewind() } else { Ok(()) };
            match rewound.and_then(|()| {
                self.content.read_whole(file, (!is_made_up).then_some(info.len as usize))
            }) {
                Ok(len) => member.entry.size = len as u64,
                Err(error) => return Ok(Err(error)),
            }
        }
        let whole = 0..member.entry.size;
        let (source, extents) =
            ((!is_read).then_some((file, info)), holes.unwrap_or_else(|| vec![whole]));
        let past = past
            .filter(|(changes, _)| changes.keeps_tables && crate::name::key(name) != step::NAME);
        let outcome =
            match past.and_then(|past| Some((past, Summer::new(&extents, member.entry.size)?))) {
                Some((past, summer)) => {
                    self.hashed(member, (source, &extents), past, summer, (file, info))
                }
                None => self.whole(member, (source, &extents), |_, _, _| {}),
            };
        let has_changed = || !FileInfo::of(file).is_ok_and(|now| !now.was_written_since(info));
        Ok(outcome?.map(|stored| Stored {
            problem: stored.problem.or(has_changed().then_some(Problem::Changed)).or(problem),
            is_unsettled: !is_settled,
            ..stored
        }))
    }

    fn whole(
        &mut self,
        mut member: Member,
        (source, extents): Data,
        look: impl FnMut(&Range<u64>, u64, &[u8]),
    ) -> Outcome {
        match headers(&mut member, extents) {
            Ok(blocks) => self.output.write_all(&blocks)?,
            Err(error) => return Ok(Err(error)),
        }
        let problem = self.content.copy((source, extents), &mut self.output, look)?;
        self.output.write_all(tar::write::padding(tar::write::data_len(extents)))?;
        Ok(Ok(Stored {
            entry: Some(member.entry),
            is_partial: problem.is_some(),
            problem,
            ..Stored::default()
        }))
    }

    /// The table comes from the very bytes that are stored or matched, so it fits what the chain gives.
    fn hashed(
        &mut self,
        mut member: Member,
        data: Data,
        (changes, own): (&mut Changes, Option<&Row>),
        mut summer: Summer,
        (file, info): (&File, &FileInfo),
    ) -> Outcome {
        let (tables, identity) = (&mut changes.tables, tables::identity(file, info));
        let (start, metadata) = (tables.len, member.to_bytes());
        let mut stored = match tables.base(own, identity, !changes::is_coarse(info.modified)) {
            None => {
                let outcome = self.whole(member, data, |extent, start, bytes| {
                    summer.add(extent, start, bytes);
                    tables.write(&summer.take(u64::MAX));
                });
                tables.write(&summer.finish(&metadata).0);
                outcome?
            }
            Some((row, table)) => {
                let is_own = row.key == member.entry.key();
                let base = if is_own { Vec::new() } else { row.key };
                member.is_sparse = false;
                member.entry.patch = Some(Patch { base: base.clone(), ..Patch::default() }.into());
                // Its header comes last, when it is too late to refuse.
                if let Err(error) = headers(&mut member, &[]) {
                    return Ok(Err(error));
                }
                let mut differ = Differ::new(table);
                let problem = self.content.show(data, differ.reach(), |window| {
                    let Window { extent, start, bytes, seen } = window;
                    summer.add(extent, start + seen as u64, &bytes[seen..]);
                    let is_end = start + bytes.len() as u64 == extent.end;
                    let taken = differ.take((start, bytes, is_end), &summer, &mut self.output)?;
                    tables.write(&summer.take(start + taken as u64));
                    Ok(taken)
                })?;
                let (rest, likeness) = summer.finish(&metadata);
                tables.write(&rest);
                let is_same = is_own
                    && !row.is_partial
                    && problem.is_none()
                    && likeness == differ.base.likeness
                    && differ.is_same(member.entry.size);
                if !is_same {
                    differ.finish(&mut member, base, &mut self.output)?;
                }
                let entry = (!is_same).then_some(member.entry);
                Ok(Stored { entry, is_partial: problem.is_some(), problem, ..Stored::default() })
            }
        };
        stored.iter_mut().for_each(|it| it.table = Some((start..tables.len, identity)));
        Ok(stored)
    }
}

/// Fails for a member that readers would refuse.
fn headers(member: &mut Member, data: &[Range<u64>]) -> io::Result<Vec<u8>> {
    let blocks = tar::write::headers(member, data).map_err(Into::into);
    blocks.and_then(|blocks| member.entry.check().map(|()| blocks)).map_err(io::Error::other)
}

fn open_file(seen: &Seen) -> io::Result<(File, FileInfo)> {
    let file = seen.folder.open_quietly(&seen.leaf)?;
    let info = FileInfo::of(&file)?;
    if info.kind != FileKind::File {
        return Err(io::Error::other("something else took the file's place"));
    }
    Ok((file, info))
}
