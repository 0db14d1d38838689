//! Several trees, walked from folder handles as one, in the order of their names.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::io;
use std::sync::Arc;

use sivcrypt_fs::{FileInfo, FileKind, Folder, Protected, Walk};

use super::roots::Root;
use crate::error::Error;
use crate::name;
use crate::pattern::{Matcher, Progress};

/// A name that the walk came to.
pub(super) struct Found {
    pub name: Vec<u8>,
    /// The roots that it is at or below. A folder that only lies above roots has none.
    pub roots: Vec<usize>,
    pub seen: io::Result<Seen>,
}

pub(super) struct Seen {
    pub folder: Arc<Folder>,
    pub leaf: OsString,
    pub info: FileInfo,
    pub contents: Contents,
}

/// What became of the names in a folder.
pub(super) enum Contents {
    Listed,
    Unreadable(io::Error),
    /// It is on another file system.
    Elsewhere,
    /// It is no folder, or only lies above a root.
    Unwanted,
}

impl Seen {
    /// The same name, for another reader.
    pub fn again(&self) -> Self {
        let (folder, leaf) = (self.folder.clone(), self.leaf.clone());
        Self { folder, leaf, info: self.info, contents: Contents::Unwanted }
    }

    pub fn is_mount_point(&self) -> bool {
        let above = if self.leaf == "." { ".." } else { "." };
        let is_elsewhere = |it: FileInfo| it.id.device != self.info.id.device;
        self.info.kind == FileKind::Folder
            && self.folder.info(above.as_ref()).is_ok_and(is_elsewhere)
    }
}

impl Found {
    pub fn key(&self) -> &[u8] {
        name::key(&self.name)
    }
}

/// What the walk leaves out.
pub(super) struct Filter<'a> {
    pub matcher: &'a Matcher,
    pub protected: &'a Protected,
    pub one_file_system: bool,
    pub own_prefix: Option<&'a str>,
}

/// The walk below one root.
struct Branch {
    root: usize,
    walk: Walk,
    /// The name of each folder that was entered, and how far the patterns have come.
    levels: Vec<(Vec<u8>, Progress)>,
    /// The root's file system.
    device: Option<u64>,
    /// Excluded folders, by depth. They come after all if a pattern takes back a name below them.
    held: Vec<(usize, Found)>,
    /// It is never empty between two steps.
    next: VecDeque<Found>,
}

pub(super) struct Trees<'a> {
    filter: Filter<'a>,
    /// The next is last. Each is opened only when the walk comes to its name.
    waiting: Vec<(usize, &'a Root)>,
    branches: Vec<Branch>,
    /// For each root, whether a pattern has left out anything at or below it.
    pub has_excluded: Vec<bool>,
}

impl<'a> Trees<'a> {
    pub fn new(roots: &'a [Root], filter: Filter<'a>) -> Self {
        let mut waiting = Vec::from_iter(roots.iter().enumerate());
        waiting.sort_by(|(_, a), (_, b)| name::compare(b.key(), a.key()));
        Self { filter, waiting, branches: Vec::new(), has_excluded: vec![false; roots.len()] }
    }

    /// Paths that overlap give each name once.
    pub fn next(&mut self) -> Result<Option<Found>, Error> {
        loop {
            self.branches.sort_by(|a, b| name::compare(b.next[0].key(), a.next[0].key()));
            let first = self.branches.last().map(|branch| branch.next[0].key());
            let is_due = |(_, root): &mut (_, &Root)| {
                first.is_none_or(|first| name::compare(root.key(), first).is_le())
            };
            let Some((number, root)) = self.waiting.pop_if(is_due) else { break };
            self.start(number, root);
        }
        let (mut found, mut moved) = (None::<Found>, Vec::new());
        while let Some(mut branch) = self
            .branches
            .pop_if(|it| found.as_ref().is_none_or(|found| it.next[0].key() == found.key()))
        {
            if let Some(twin) = branch.next.pop_front() {
                found = Some(match found.take() {
                    Some(first) => join(first, twin)?,
                    None => twin,
                });
            }
            moved.push(branch);
        }
        moved.into_iter().for_each(|branch| self.advance(branch));
        Ok(found)
    }

    fn start(&mut self, number: usize, root: &Root) {
        let (folder, leaf, failure) = match root.open() {
            Ok((folder, leaf)) => (Arc::new(folder), leaf, None),
            Err(error) => (Arc::new(Folder::at(&root.path)), ".".as_ref(), Some(error)),
        };
        let (walk, (levels, device, held, next)) =
            (Walk::starting_in(folder.clone()), Default::default());
        let mut branch = Branch { root: number, walk, levels, device, held, next };
        if !root.is_above {
            let judge = |matcher: &Matcher, is_folder| root.judge(matcher, is_folder);
            self.visit(
                &mut branch,
                root.name.clone(),
                failure.map_or(Ok(folder), Err),
                leaf,
                judge,
            );
        } else if let (None, Ok(info)) = (failure, folder.info(leaf)) {
            let seen = Ok(Seen { folder, leaf: leaf.into(), info, contents: Contents::Unwanted });
            branch.next.push_back(Found { name: root.name.clone(), roots: Vec::new(), seen });
        }
        self.advance(branch);
    }

    /// Keeps the branch if it has another name.
    fn advance(&mut self, mut branch: Branch) {
        while branch.next.is_empty() {
            let Some(leaf) = branch.walk.next_name() else { return };
            let depth = branch.walk.depth();
            branch.levels.truncate(depth);
            branch.held.retain(|(held_at, _)| *held_at < depth);
            let (above, progress) = branch.levels[depth - 1].clone();
            let judge = |matcher: &Matcher, is_folder| {
                matcher.child(progress.clone(), leaf.as_encoded_bytes(), is_folder)
            };
            let folder = branch.walk.folder();
            self.visit(&mut branch, name::join(&above, &leaf), folder, &leaf, judge);
        }
        self.branches.push(branch);
    }

    fn visit(
        &mut self,
        branch: &mut Branch,
        name: Vec<u8>,
        folder: io::Result<Arc<Folder>>,
        leaf: &OsStr,
        judge: impl Fn(&Matcher, bool) -> Progress,
    ) {
        let Filter { matcher, protected, one_file_system, own_prefix } = self.filter;
        let is_own =
            |prefix| leaf.to_str().is_some_and(|it| it.starts_with(prefix) && it.ends_with(".siv"));
        // One of our temporary files may be this run's output, or a copy of a seed.
        if sivcrypt_fs::is_temporary_name(leaf)
            || own_prefix.is_some_and(is_own)
            || folder.as_ref().is_ok_and(|it| protected.has_name(it, leaf))
        {
            return;
        }
        // A name that is excluded whatever it is may be a mount that hangs, so it is not looked at.
        let is_shut =
            |progress: &Progress| progress.is_covered() && !matcher.may_take_back_below(progress);
        let (as_file, as_folder) = (judge(matcher, false), judge(matcher, true));
        if as_file.is_covered() && is_shut(&as_folder) {
            self.has_excluded[branch.root] = true;
            return;
        }
        let look = |folder: Arc<Folder>| {
            name::check_limits(&name).map_err(io::Error::other)?;
            Ok(Seen {
                info: folder.info(leaf)?,
                folder,
                leaf: leaf.into(),
                contents: Contents::Unwanted,
            })
        };
        let (mut seen, depth) = (folder.and_then(look), branch.walk.depth());
        let mut is_covered = as_file.is_covered();
        match &mut seen {
            Ok(seen) if protected.has_file(&seen.info) => return,
            Ok(seen) if seen.info.kind == FileKind::Folder => {
                let is_mounted =
                    *branch.device.get_or_insert(seen.info.id.device) != seen.info.id.device;
                is_covered = as_folder.is_covered();
                seen.contents = match is_mounted && one_file_system || is_shut(&as_folder) {
                    true => Contents::Elsewhere,
                    false => branch
                        .walk
                        .enter(leaf)
                        .map_or_else(Contents::Unreadable, |_| Contents::Listed),
                };
                branch.levels.push((name.clone(), as_folder));
            }
            _ => {}
        }
        let found = Found {
            name: if name.is_empty() { b".".to_vec() } else { name },
            roots: vec![branch.root],
            seen,
        };
        if is_covered {
            self.has_excluded[branch.root] = true;
            branch.held.push((depth, found));
        } else {
            branch.next.extend(branch.held.drain(..).map(|(_, folder)| folder).chain([found]));
        }
    }
}

/// Of two looks at one name, the one that goes further counts.
fn join(first: Found, second: Found) -> Result<Found, Error> {
    let reach = |found: &Found| {
        (
            found.roots.len().min(1),
            matches!(found.seen, Ok(Seen { contents: Contents::Listed, .. })),
        )
    };
    let (mut kept, other) =
        if reach(&second) > reach(&first) { (second, first) } else { (first, second) };
    if !other.roots.is_empty()
        && matches!((&kept.seen, &other.seen), (Ok(a), Ok(b)) if a.info.id != b.info.id)
    {
        return Err(Error::Clash(name::to_path(&kept.name)));
    }
    kept.roots.extend(other.roots);
    Ok(kept)
}
