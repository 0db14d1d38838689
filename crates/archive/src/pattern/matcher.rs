//! Deciding which names a list of patterns covers. The last that matches a name decides, and what
//! none matches fares as its folder did.

use std::cell::Cell;
use std::collections::BTreeMap;

use super::automaton::{Automaton, Growing, NodeId};
use super::glob::{self, SLASH, Token};
use super::rule::{Anchor, Pattern, Rule};
use crate::error::{Error, Misreading};
use crate::name;

/// Bounds the memory of a list whose braces multiply it.
const MOST_NODES: NodeId = 1 << 21;

/// A pattern's place in the list.
type RuleId = usize;

#[derive(Debug)]
pub(crate) struct Matcher {
    automaton: Automaton,
    rules: Vec<Known>,
    /// The patterns that end at each node.
    ends: BTreeMap<NodeId, Vec<RuleId>>,
    /// For each node, the last `!` pattern with a `/` in it that goes through there.
    ways_back: BTreeMap<NodeId, RuleId>,
}

#[derive(Debug)]
struct Known {
    pattern: Pattern,
    anchor: Anchor,
    takes_back: bool,
    is_for_folders: bool,
    has_matched: Cell<bool>,
}

/// How far the patterns have come along a name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Progress {
    active: Vec<NodeId>,
    covered_by: Option<RuleId>,
}

impl Progress {
    pub fn is_covered(&self) -> bool {
        self.covered_by.is_some()
    }

    /// Whether no anchored pattern can match anything further on.
    pub fn is_spent(&self) -> bool {
        self.active.is_empty()
    }
}

impl Matcher {
    /// A pattern may match just a name's last components, unless it starts with `/`, `./` or `~/`.
    pub fn excluding(patterns: &[Pattern]) -> Result<Self, Error> {
        Self::new(patterns, Pattern::excluding)
    }

    /// A pattern must match from a name's start. One that spells a key that `exists` matches only that.
    pub fn selecting(patterns: &[Pattern], exists: impl Fn(&[u8]) -> bool) -> Result<Self, Error> {
        Self::new(patterns, |pattern| pattern.selecting(&exists))
    }

    fn new(
        patterns: &[Pattern],
        read: impl Fn(&Pattern) -> Result<Rule, Misreading>,
    ) -> Result<Self, Error> {
        let mut growing = Growing::new(Anchor::Root as NodeId + 1);
        let (mut rules, mut ways_back) = (Vec::new(), BTreeMap::new());
        let mut ends = BTreeMap::<_, Vec<_>>::new();
        for (id, pattern) in patterns.iter().enumerate() {
            let Rule { anchor, takes_back, is_for_folders, alternatives } =
                read(pattern).map_err(|why| pattern.refused(why))?;
            for tokens in alternatives {
                let has_way = anchor != Anchor::Anywhere || tokens.contains(&Token::Letter(SLASH));
                let mut node = anchor as NodeId;
                for token in tokens {
                    node = growing.follow(node, token);
                    if takes_back && has_way {
                        ways_back.insert(node, id);
                    }
                }
                ends.entry(node).or_default().push(id);
            }
            if growing.len() > MOST_NODES {
                return Err(pattern.refused(Misreading::TooLarge));
            }
            let (pattern, has_matched) = (pattern.clone(), Cell::new(false));
            rules.push(Known { pattern, anchor, takes_back, is_for_folders, has_matched });
        }
        Ok(Self { automaton: growing.finish(), rules, ends, ways_back })
    }

    /// Whether a pattern covers a stored name, or a folder above it.
    pub fn covers(&self, name: &[u8], is_folder: bool) -> bool {
        if self.rules.is_empty() {
            return false;
        }
        let key = name::key(name);
        let mut progress = self.origin(key.len() < name.len());
        self.judge_top(&mut progress);
        let mut components = name::components(key).peekable();
        while let Some(leaf) = components.next() {
            let is_last = components.peek().is_none();
            progress = self.child(progress, leaf, is_folder || !is_last);
        }
        progress.is_covered()
    }

    /// Where a walk starts: at the name that a path is stored under, which is `absolute` on this
    /// machine. The folders above it are not judged, since it was asked for by name.
    pub fn root(&self, name: &[u8], is_bare: bool, absolute: &[u8], is_folder: bool) -> Progress {
        let (mut progress, key) = (self.origin(!is_bare), name::key(name));
        let mut by_absolute = Vec::new();
        self.automaton.enter(Anchor::Root as NodeId, &mut by_absolute);
        self.read(&mut by_absolute, absolute, false);
        self.read(&mut progress.active, key, true);
        if !key.is_empty() {
            progress.active.extend(by_absolute);
            return self.judge(progress, is_folder);
        }
        // The top folder has no name to match, and those below it start without a slash.
        if !absolute.is_empty() {
            let top = self.judge(Progress { active: by_absolute, covered_by: None }, true);
            progress.active.extend(top.active);
            progress.covered_by = top.covered_by;
        }
        progress
    }

    /// The start of a walk in which only anchored patterns count, and they start before `name`.
    pub fn rooted_at(&self, name: &[u8], is_folder: bool) -> Progress {
        let mut progress = Progress::default();
        for anchor in [Anchor::Name, Anchor::Root] {
            self.automaton.enter(anchor as NodeId, &mut progress.active);
        }
        if name.is_empty() { progress } else { self.child(progress, name, is_folder) }
    }

    /// Judges what a folder holds under the name `leaf`.
    pub fn child(&self, mut folder: Progress, leaf: &[u8], is_folder: bool) -> Progress {
        if self.rules.is_empty() {
            return folder;
        }
        self.read(&mut folder.active, leaf, true);
        self.judge(folder, is_folder)
    }

    /// Whether a `!` pattern may take back something below a folder that is covered.
    pub fn may_take_back_below(&self, folder: &Progress) -> bool {
        folder.active.iter().any(|node| self.ways_back.get(node).copied() > folder.covered_by)
    }

    /// The patterns that have matched no name so far.
    pub fn unmatched(&self) -> impl Iterator<Item = &Pattern> {
        self.rules.iter().filter(|it| !it.has_matched.get()).map(|it| &it.pattern)
    }

    /// The others.
    pub fn matched(&self) -> impl Iterator<Item = &Pattern> {
        self.rules.iter().filter(|it| it.has_matched.get()).map(|it| &it.pattern)
    }

    /// The patterns that must match from a name's start.
    pub fn anchored(&self) -> impl Iterator<Item = &Pattern> {
        self.rules.iter().filter(|it| it.anchor != Anchor::Anywhere).map(|it| &it.pattern)
    }

    /// Before the first letter. After `/` or `./`, `*/name` matches at the top too, as in tar.
    fn origin(&self, follows_slash: bool) -> Progress {
        let mut active = Vec::new();
        if follows_slash {
            self.automaton.enter(Anchor::Anywhere as NodeId, &mut active);
            self.automaton.step(&mut active, SLASH);
        }
        for anchor in [Anchor::Name, Anchor::Root] {
            self.automaton.enter(anchor as NodeId, &mut active);
        }
        Progress { active, covered_by: None }
    }

    /// `.` and `/` cover everything.
    fn judge_top(&self, progress: &mut Progress) {
        let anchors = [Anchor::Name, Anchor::Root].map(|anchor| anchor as NodeId);
        for &id in anchors.iter().filter_map(|node| self.ends.get(node)).flatten() {
            self.rules[id].has_matched.set(true);
            progress.covered_by = progress.covered_by.max(Some(id));
        }
    }

    fn read(&self, active: &mut Vec<NodeId>, name: &[u8], starts_anywhere: bool) {
        let mut is_at_start = true;
        for letter in glob::letters(name) {
            if is_at_start && starts_anywhere {
                self.automaton.enter(Anchor::Anywhere as NodeId, active);
            }
            self.automaton.step(active, letter);
            is_at_start = letter == SLASH;
        }
    }

    /// Decides at the end of a name, and steps over the slash that follows a folder's.
    fn judge(&self, mut progress: Progress, is_folder: bool) -> Progress {
        let (inherited, mut last) = (progress.covered_by, None);
        for node in &progress.active {
            for &id in self.ends.get(node).into_iter().flatten() {
                let rule = &self.rules[id];
                if is_folder || !rule.is_for_folders {
                    rule.has_matched.set(true);
                    // Only a pattern that spells out the way reaches into a folder that is covered.
                    let is_barred = rule.takes_back
                        && inherited.is_some()
                        && self.ways_back.get(node).is_none_or(|&way| way < id);
                    last = last.max((!is_barred).then_some(id));
                }
            }
        }
        if let Some(id) = last.max(inherited) {
            progress.covered_by = Some(id).filter(|&id| !self.rules[id].takes_back);
            if progress.covered_by.is_none() {
                // The star of `cache/*` must not cover again what `!cache/keep` holds.
                progress.active.retain(|&node| !self.is_covering_star(node));
            }
        }
        self.automaton.step(&mut progress.active, SLASH);
        progress
    }

    fn is_covering_star(&self, node: NodeId) -> bool {
        let covers = |ids: &Vec<RuleId>| ids.iter().all(|&id| !self.rules[id].takes_back);
        self.automaton.is_star(node) && self.ends.get(&node).is_some_and(covers)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn patterns(list: &[&str]) -> Vec<Pattern> {
        list.iter().map(|text| Pattern::new(text.as_ref())).collect()
    }

    fn covers(matcher: Result<Matcher, Error>, name: &str) -> bool {
        matcher.unwrap().covers(name.trim_end_matches('/').as_bytes(), name.ends_with('/'))
    }

    #[test]
    fn patterns_exclude_by_the_end_and_select_by_the_start() {
        for (pattern, name, excludes, selects) in [
            ("*.o", "src/a.o", true, true),
            ("cache", "home/cache", true, false),
            ("cache", "home/mycache", false, false),
            ("cache/", "cache/", true, true),
            ("cache/", "cache/x", true, true),
            ("cache/", "cache", false, false),
            ("/cache", "home/cache", false, false),
            ("./home", "home/cache", true, true),
            ("*/.cache", "./.cache", true, false),
            (".*", "./a", false, false),
            ("h**e", "home", true, true),
            ("a/**/b", "a/b", true, true),
            ("a/**/b", "a/x/y/b", true, true),
            ("**/b", "b", true, true),
            ("a[1]", "a[1]", true, true),
            ("a[", "a[", true, true),
            ("m.[^c]", "m.c", false, false),
            ("m.[!c]", "m.o", true, true),
            ("[]-]", "-", true, true),
            ("[[:upper:]]?", "Éé", true, true),
            ("[[:digit:][=x=]]", "x", true, true),
            (r"My\ Games", "My Games", true, true),
            (r"a\*", "ab", false, false),
            (r"\!a", "!a", true, true),
            (r"a\x0a*", "a\nb", true, true),
            ("*.{jpg,p{n,d}g}", "a.png", true, true),
            ("{0-1}", "{0-1}", true, true),
            ("$RECYCLE.BIN/", "$RECYCLE.BIN/", true, true),
            (".", "a", true, true),
            ("", "a", false, false),
        ] {
            let list = patterns(&[pattern]);
            let excluded = covers(Matcher::excluding(&list), name);
            let selected = covers(Matcher::selecting(&list, |_| false), name);
            assert_eq!((excluded, selected), (excludes, selects), "{pattern} on {name}");
        }
    }

    #[test]
    fn the_last_match_decides() {
        for (list, name, is_excluded) in [
            (&["cache/*", "!cache/keep"][..], "h/cache/keep/a", false),
            (&["cache/*", "!cache/keep"], "h/cache/junk", true),
            (&["cache", "!cache/keep"], "cache/keep/a", false),
            (&["!cache/keep", "cache"], "cache/keep/a", true),
            (&["*.key", "!docs"], "docs/a.key", true),
            (&["/h/*.key", "!/h/docs"], "h/docs/a.key", true),
            (&["secret", "!secret/README", "!*.txt"], "secret/a.txt", true),
            (&["*", "!*/", "!*.c"], "a/x.o", true),
            (&["*", "!*/", "!*.c"], "a/x.c", false),
        ] {
            assert_eq!(covers(Matcher::excluding(&patterns(list)), name), is_excluded, "{list:?}");
        }
    }

    #[test]
    fn an_exact_name_selects_only_itself() {
        for (given, key) in [("r[1]", "r[1]"), (r"r\\[1\x09]", "r\\[1\t]"), ("./r*/", "r*")] {
            let matcher = Matcher::selecting(&patterns(&[given]), |it| it == key.as_bytes());
            let matcher = matcher.unwrap();
            assert!(!matcher.covers(b"r1", true) && !matcher.covers(b"r\\1", true), "{given}");
            assert_eq!(matcher.unmatched().count(), 1);
            assert!(matcher.covers(key.as_bytes(), true), "{given}");
            assert_eq!(matcher.unmatched().count(), 0);
        }
    }
}
