//! What packing leaves out.

use std::path::Path;

use cap_std::fs::Dir;

use crate::pattern::Pattern;
use crate::spared::Spared;
use crate::system::facts::Facts;

#[derive(Clone, Debug, Default)]
pub(super) struct Filter {
    pub patterns: Vec<Pattern>,
    pub spared: Spared,
    pub one_file_system: bool,
}

impl Filter {
    /// One of our temporary files may be this run's output, or a copy of a seed.
    pub fn excludes_name(&self, key: &[u8], folder: &Dir, leaf: &Path) -> bool {
        sivcrypt_fs::is_temporary_name(leaf.as_os_str())
            || self.spared.has_place(folder, leaf)
            || self.patterns.iter().any(|pattern| pattern.excludes(key))
    }

    pub fn excludes_file(&self, facts: &Facts) -> bool {
        self.spared.has_file(facts.id)
    }
}
