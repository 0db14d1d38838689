//! Shell patterns over names, as tar reads them: `*`, `?` and `[...]` match `/` too.
//!
//! `globset` would not serve. It knows no named classes, takes `?` for a byte, and keeps a
//! `HashMap`, which panics if the random generator fails.

mod automaton;
mod glob;
pub(crate) mod matcher;
pub(crate) mod rule;

pub(crate) use self::matcher::Matcher;
pub(crate) use self::rule::Pattern;

impl Pattern {
    pub fn excludes(&self, key: &[u8]) -> bool {
        Matcher::excluding(std::slice::from_ref(self)).is_ok_and(|it| it.covers(key, true))
    }

    pub fn selects(&self, key: &[u8]) -> bool {
        let matcher = Matcher::selecting(std::slice::from_ref(self), |_| false);
        matcher.is_ok_and(|it| it.covers(key, true))
    }
}
