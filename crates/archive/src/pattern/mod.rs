//! Shell patterns over names, as tar reads them: `*`, `?` and `[...]` match `/` too.
//!
//! `globset` would not serve. It knows no named classes, takes `?` for a byte, and keeps a
//! `HashMap`, which panics if the random generator fails.

mod automaton;
mod glob;
mod matcher;
mod rule;

pub(crate) use self::matcher::{Matcher, Progress};
pub(crate) use self::rule::Pattern;
