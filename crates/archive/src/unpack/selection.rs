//! Which entries are asked for.

use crate::entry::{Kind, Member};
use crate::error::Error;
use crate::name;
use crate::pattern::Pattern;

pub(super) struct Selection<'a> {
    /// Each with whether it has matched. None at all select everything.
    patterns: Vec<(&'a Pattern, bool)>,
    /// The folders above the last entry that were not selected, and have not been needed.
    passed: Vec<Member>,
}

impl<'a> Selection<'a> {
    pub fn new(patterns: &'a [Pattern]) -> Self {
        Self { patterns: patterns.iter().map(|it| (it, false)).collect(), passed: Vec::new() }
    }

    pub fn is_everything(&self) -> bool {
        self.patterns.is_empty()
    }

    pub fn has(&self, key: &[u8]) -> bool {
        self.is_everything() || self.patterns.iter().any(|(pattern, _)| pattern.selects(key))
    }

    /// Takes each member in order. For one that is selected, it gives the folders above it that
    /// must be restored first, so that what was private stays so.
    pub fn take(&mut self, member: &Member) -> Option<Vec<Member>> {
        let (key, mut is_selected) = (member.entry.key(), self.is_everything());
        for (pattern, has_matched) in &mut self.patterns {
            if pattern.selects(key) {
                (*has_matched, is_selected) = (true, true);
            }
        }
        self.passed.retain(|folder| name::is_below(key, folder.entry.key()));
        if !is_selected && member.entry.kind == Kind::Folder {
            self.passed.push(member.clone());
        }
        is_selected.then(|| std::mem::take(&mut self.passed))
    }

    pub fn check_all_matched(&self) -> Result<(), Error> {
        match self.patterns.iter().find(|(_, has_matched)| !has_matched) {
            Some((pattern, _)) => Err(Error::NoMatch(pattern.given.clone())),
            None => Ok(()),
        }
    }
}
