//! The paths that were given, and the folders above them.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use sivcrypt_fs::{FileInfo, FileKind, Folder, Walk};

use crate::error::{Error, Misreading};
use crate::name;
use crate::pattern::{Matcher, Pattern, Progress};

/// Where a walk starts.
pub(super) struct Root {
    pub name: Vec<u8>,
    pub path: PathBuf,
    /// It is stored without what it holds.
    pub is_above: bool,
    /// The name was given with nothing before it.
    is_bare: bool,
}

impl Root {
    /// `paths` are relative to `base`. They come first, in their order.
    pub fn all(base: &Path, paths: &[PathBuf]) -> Vec<Self> {
        let new = |path: &Path, is_above| {
            let is_bare = matches!(path.components().next(), Some(Component::Normal(_)));
            Self { name: name::of_path(path), path: base.join(path), is_above, is_bare }
        };
        let mut above = BTreeMap::new();
        for path in paths {
            for root in path
                .ancestors()
                .skip(1)
                .map(|it| new(it, true))
                .take_while(|it| !it.key().is_empty())
            {
                above.entry(root.key().to_vec()).or_insert(root);
            }
        }
        // Tar would put a folder in the place of a link such as /lib, which hides nothing anyway.
        let is_open_link = |root: &Self| {
            root.path.is_symlink()
                && FileInfo::at(&root.path).is_ok_and(|it| it.mode & 0o055 == 0o055)
        };
        paths
            .iter()
            .map(|path| new(path, false))
            .chain(above.into_values().filter(|it| !is_open_link(it)))
            .collect()
    }

    pub fn key(&self) -> &[u8] {
        name::key(&self.name)
    }

    fn is_folder(&self) -> bool {
        self.is_above || self.path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
    }

    pub fn is_link_to_folder(&self) -> bool {
        !self.is_folder() && self.path.is_dir()
    }

    /// The folder in which it is, and its name there.
    pub fn open(&self) -> io::Result<(Folder, &OsStr)> {
        match (self.path.parent(), self.path.file_name()) {
            (Some(parent), Some(leaf)) if !self.is_folder() => Ok((Folder::open(parent)?, leaf)),
            _ => Ok((Folder::open(&self.path)?, ".".as_ref())),
        }
    }

    pub fn judge(&self, matcher: &Matcher, is_folder: bool) -> Progress {
        let real = match (self.path.parent(), self.path.file_name()) {
            (Some(parent), Some(leaf)) if !self.is_folder() => {
                Path::new(".").join(parent).canonicalize().map(|it| it.join(leaf))
            }
            _ => self.path.canonicalize(),
        };
        matcher.root(&self.name, self.is_bare, &name::of_path(&real.unwrap_or_default()), is_folder)
    }
}

/// Refuses a pattern that matches nothing from the start of a name, and something from the start of
/// a root, where rsync would take it. What it names would otherwise be stored.
pub(super) fn refuse_misplaced(matcher: &Matcher, roots: &[Root]) -> Result<(), Error> {
    let anchored = Vec::from_iter(matcher.anchored().cloned());
    let as_rsync = Matcher::excluding(&anchored)?;
    let roots = || roots.iter().filter(|root| !root.is_above && !anchored.is_empty());
    for root in roots().filter(|root| !root.key().is_empty()) {
        // With a slash after a path rsync starts inside it, and without one, before its last name.
        for start in [&b""[..], name::split(root.key()).1] {
            probe(
                root,
                (&as_rsync, as_rsync.rooted_at(start, true)),
                Some((matcher, root.judge(matcher, true))),
            );
        }
    }
    let suspects = Vec::<Pattern>::from_iter(as_rsync.matched().cloned());
    let as_we_do = Matcher::excluding(&suspects)?;
    for root in roots().filter(|_| !suspects.is_empty()) {
        probe(root, (&as_we_do, root.judge(&as_we_do, root.is_folder())), None);
    }
    as_we_do
        .unmatched()
        .next()
        .map_or(Ok(()), |pattern| Err(pattern.refused(Misreading::RootedAtPath)))
}

/// Shows a matcher the names below a root, as far as its patterns reach, but none that `filter` covers.
fn probe(
    root: &Root,
    (matcher, start): (&Matcher, Progress),
    filter: Option<(&Matcher, Progress)>,
) {
    let (filter, filtered) = filter.unzip();
    let (mut walk, mut levels) =
        (Walk::starting_in(Arc::new(Folder::at(&root.path))), vec![(start, filtered)]);
    if levels[0].0.is_spent() || !root.is_folder() || walk.enter(".".as_ref()).is_err() {
        return;
    }
    while let Some(leaf) = walk.next_name() {
        levels.truncate(walk.depth());
        let ((progress, filtered), bytes) =
            (levels[walk.depth() - 1].clone(), leaf.as_encoded_bytes());
        let filtered =
            filter.zip(filtered).map(|(filter, progress)| filter.child(progress, bytes, true));
        if filtered.as_ref().is_some_and(Progress::is_covered) {
            continue;
        }
        let is_folder =
            walk.folder().and_then(|it| it.info(&leaf)).is_ok_and(|it| it.kind == FileKind::Folder);
        let progress = matcher.child(progress, bytes, is_folder);
        if is_folder && !progress.is_spent() && walk.enter(&leaf).is_ok() {
            levels.push((progress, filtered));
        }
    }
}
