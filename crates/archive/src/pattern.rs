//! Shell patterns over names, as tar reads them: `*` and `?` match `/` too.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::name;

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub given: PathBuf,
    /// A name always matches itself, whatever signs it holds.
    literal: Vec<u8>,
    glob: Option<glob::Pattern>,
    anchored: bool,
}

impl Pattern {
    pub fn new(given: &OsStr) -> Self {
        let path = Path::new(given);
        let name = name::of_path(path);
        let literal = name::key(&name).to_vec();
        let text = String::from_utf8_lossy(&literal);
        // The crate takes `**` only as a whole component.
        let glob = text.contains(['*', '?', '[']).then(|| {
            glob::Pattern::new(&text).or_else(|_| glob::Pattern::new(&text.replace("**", "*")))
        });
        let anchored = path.has_root() || path.starts_with(".") || path.starts_with("..");
        Self { given: given.into(), glob: glob.and_then(Result::ok), literal, anchored }
    }

    fn matches(&self, key: &[u8]) -> bool {
        key == self.literal
            || self.glob.as_ref().is_some_and(|glob| glob.matches(&String::from_utf8_lossy(key)))
    }

    /// Whether it matches the name, or its last components unless it starts with `/` or `./`.
    pub fn excludes(&self, key: &[u8]) -> bool {
        !key.is_empty()
            && (self.matches(key)
                || !self.anchored && slashes(key).any(|at| self.matches(&key[at + 1..])))
    }

    /// Whether it matches the name, or a folder above it.
    pub fn selects(&self, key: &[u8]) -> bool {
        self.literal.is_empty() && self.anchored
            || self.matches(key)
            || slashes(key).any(|at| self.matches(&key[..at]))
    }
}

fn slashes(key: &[u8]) -> impl Iterator<Item = usize> {
    (0..key.len()).filter(|&at| key[at] == b'/')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_exclude_by_the_end_and_select_by_the_start() {
        for (pattern, key, excludes, selects) in [
            ("*.o", "src/a.o", true, true),
            ("cache", "home/cache", true, false),
            ("cache/", "cache", true, true),
            ("cache", "home/mycache", false, false),
            ("/cache", "home/cache", false, false),
            ("./home", "home/cache", false, true),
            ("h**e", "home", true, true),
            ("a[1]", "a[1]", true, true),
            ("a[", "a[", true, true),
            (".", "a", false, true),
            ("", "a", false, false),
        ] {
            let compiled = Pattern::new(pattern.as_ref());
            let found = (compiled.excludes(key.as_bytes()), compiled.selects(key.as_bytes()));
            assert_eq!(found, (excludes, selects), "{pattern} on {key}");
        }
    }
}
