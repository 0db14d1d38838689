//! Which entries are asked for, and under which names.

use super::options::Unpacker;
use crate::catalog::Catalog;
use crate::entry::{Entry, Kind};
use crate::error::{Error, Notice};
use crate::name;
use crate::pattern::Matcher;

/// The key that is left of a name without its first `count` components. As in tar, `.` is one.
pub(super) fn stripped(name: &[u8], count: usize) -> Option<&[u8]> {
    name.splitn(count.saturating_add(1), |&byte| byte == b'/').nth(count).map(name::key)
}

pub(super) struct Selection {
    /// There is none if everything is selected.
    only: Option<Matcher>,
    pub excluded: Matcher,
    strips: usize,
}

/// The folders above the last entry that were not selected, and have not been needed.
pub(super) struct Passed<T> {
    /// The key of the last.
    key: Vec<u8>,
    /// Each with the length of its key.
    folders: Vec<(usize, T)>,
}

impl Selection {
    pub fn new(options: &Unpacker, catalog: Option<&Catalog>) -> Result<Self, Error> {
        let exists = |key: &[u8]| catalog.is_some_and(|catalog| catalog.has(key));
        let only = (!options.only.is_empty())
            .then(|| Matcher::selecting(&options.only, exists))
            .transpose()?;
        Ok(Self { only, excluded: Matcher::excluding(&options.excluded)?, strips: options.strips })
    }

    pub fn has(&self, name: &[u8], is_folder: bool) -> bool {
        let is_named = self.only.as_ref().is_none_or(|only| only.covers(name, is_folder));
        is_named && !self.excluded.covers(name, is_folder) && stripped(name, self.strips).is_some()
    }

    /// Takes each entry in order. For one that is selected, it gives the folders above it that
    /// must be restored first, so that what was private stays so.
    pub fn take<T>(
        &self,
        entry: &Entry,
        passed: &mut Passed<T>,
        keep: impl FnOnce() -> Result<T, Error>,
    ) -> Result<Option<Vec<T>>, Error> {
        let (key, is_folder) = (entry.key(), entry.kind == Kind::Folder);
        passed.folders.retain(|(len, _)| name::is_below(key, &passed.key[..*len]));
        if self.has(&entry.name, is_folder) {
            return Ok(Some(passed.folders.drain(..).map(|(_, folder)| folder).collect()));
        } else if is_folder {
            passed.folders.push((key.len(), keep()?));
            key.clone_into(&mut passed.key);
        }
        Ok(None)
    }

    /// The marks on what is selected, or above it.
    pub fn marks(&self, catalog: &Catalog) -> impl Iterator<Item = Notice> {
        let is_selected = |entry: Entry| self.has(&entry.name, entry.kind == Kind::Folder);
        let bears = move |key: &[u8]| {
            let entries =
                catalog.find(key, u32::MAX).map(|it| it.0).into_iter().chain(catalog.below(key));
            self.has(name::of_key(key), false)
                || entries.map(|item| catalog.entry(item)).any(is_selected)
        };
        let marks = catalog.marks().filter(move |(key, _)| bears(key));
        marks.map(|(key, problem)| Notice::Entry(name::to_path(name::of_key(&key)), problem))
    }

    pub fn check_all_matched(&self) -> Result<(), Error> {
        let unmatched = self.only.iter().flat_map(Matcher::unmatched).next();
        unmatched.map_or(Ok(()), |pattern| Err(Error::NoMatch(pattern.given.clone())))
    }
}

impl<T> Passed<T> {
    pub fn new() -> Self {
        Self { key: Vec::new(), folders: Vec::new() }
    }
}
