//! What a pattern says besides its wildcards: where it starts, and whether it takes a name back.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::glob::{self, SLASH, Token};
use crate::error::{Error, Misreading};
use crate::name;

/// The longest pattern. The work of parsing one grows with the square of this.
const MOST_BYTES: usize = 4096;

/// What borg, rsync, Syncthing and Mercurial put before a pattern.
const FOREIGN_PREFIXES: [&str; 15] = [
    "fm:", "sh:", "re:", "pp:", "pf:", "- ", "+ ", "! ", "R /", "-/ ", "+/ ", "(?i)", "(?d)",
    "glob:", "syntax:",
];

/// A pattern as it was given.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub given: PathBuf,
    /// The file that it came from, and its line there.
    pub line: Option<(PathBuf, usize)>,
}

/// Where a match must begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Anchor {
    /// At any component.
    Anywhere,
    /// At the start of the stored name.
    Name,
    /// There, or at the start of the absolute name.
    Root,
}

pub(super) struct Rule {
    pub anchor: Anchor,
    pub takes_back: bool,
    pub is_for_folders: bool,
    pub alternatives: Vec<Vec<Token>>,
}

impl Pattern {
    pub fn new(given: &OsStr) -> Self {
        Self { given: given.into(), line: None }
    }

    /// One for each line, without the blanks around it. Lines that start with `#` do not count.
    pub fn list(file: &Path, bytes: &[u8]) -> Vec<Self> {
        let mut patterns = Vec::new();
        sivcrypt_format::for_each_line(bytes, |number, line| {
            let (line, trimmed) = (line.trim_ascii_start(), line.trim_ascii());
            let ends_in_escape = !cfg!(windows)
                && trimmed.bytes().rev().take_while(|&it| it == b'\\').count() % 2 == 1;
            let given = line.get(..trimmed.len() + usize::from(ends_in_escape)).unwrap_or(line);
            if !given.is_empty() && !given.starts_with('#') {
                patterns.push(Self { given: given.into(), line: Some((file.into(), number)) });
            }
        });
        patterns
    }

    /// Whether it matters to its meaning if an archive has a name that is spelled like it.
    pub fn may_be_exact(&self) -> bool {
        let text = self.text();
        text.iter().any(|byte| b"*?[{\\".contains(byte)) || below_home(&text).is_some()
    }

    pub fn refused(&self, why: Misreading) -> Error {
        Error::Pattern { pattern: self.given.clone(), line: self.line.clone(), why }
    }

    /// On Windows `\` separates, and names are stored without a drive.
    fn text(&self) -> Vec<u8> {
        let text = self.given.as_os_str().as_encoded_bytes();
        if !cfg!(windows) {
            return text.to_vec();
        }
        let text = match text {
            [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic() => &text[2..],
            _ => text,
        };
        text.iter().map(|&byte| if byte == b'\\' { b'/' } else { byte }).collect()
    }

    /// As a pattern of `--exclude`.
    pub(super) fn excluding(&self) -> Result<Rule, Misreading> {
        let text = self.text();
        if let Some(prefix) = FOREIGN_PREFIXES.iter().find(|it| text.starts_with(it.as_bytes())) {
            return Err(Misreading::Prefix(prefix));
        }
        if self.line.is_some()
            && self.given.to_string_lossy().contains(['\0', char::REPLACEMENT_CHARACTER])
        {
            return Err(Misreading::Encoding);
        } else if self.line.is_some() && text.windows(3).any(|three| three == b" # ") {
            return Err(Misreading::Comment);
        }
        let body = text.strip_prefix(b"!").filter(|body| !body.is_empty());
        Ok(Rule { takes_back: body.is_some(), ..rule(body.unwrap_or(&text))? })
    }

    /// As a pattern of `--only`. If `exists` knows the name that it spells, it is no pattern.
    pub(super) fn selecting(&self, exists: impl Fn(&[u8]) -> bool) -> Result<Rule, Misreading> {
        let text = self.text();
        let spellings = [glob::unescape(&text).0, text.clone()].map(|it| split_anchor(&it).1);
        let exact = spellings.into_iter().find(|key| !key.is_empty() && exists(key));
        let rule = match exact {
            Some(key) => Rule {
                anchor: Anchor::Name,
                takes_back: false,
                is_for_folders: false,
                alternatives: vec![glob::literal(&key)],
            },
            None => rule(&text)?,
        };
        let is_empty = text.is_empty();
        let alternatives = if is_empty { Vec::new() } else { rule.alternatives };
        Ok(Rule { anchor: Anchor::Name, alternatives, ..rule })
    }
}

fn rule(text: &[u8]) -> Result<Rule, Misreading> {
    if text.len() > MOST_BYTES {
        return Err(Misreading::TooLarge);
    }
    let is_for_folders = text.ends_with(b"/");
    let (start, text) = match below_home(text) {
        Some(rest) => (std::env::home_dir().ok_or(Misreading::NoHome)?, rest),
        None if starts_with_variable(text) => return Err(Misreading::Variable),
        None => (PathBuf::new(), text),
    };
    if let Some(open) = text.windows(2).position(|it| b"@+?*!".contains(&it[0]) && it[1] == b'(')
        && text[open..].iter().take_while(|&&byte| byte != b')').any(|&byte| byte == b'|')
    {
        return Err(Misreading::Group);
    }
    let (anchor, body) = split_anchor(text);
    let mut alternatives = glob::parse(&body)?;
    // A name always matches itself, whatever signs it holds.
    alternatives.extend([glob::literal(&body), glob::literal(&glob::unescape(&body).0)]);
    alternatives.sort();
    alternatives.dedup();
    if anchor != Anchor::Root && start.as_os_str().is_empty() {
        return Ok(Rule { anchor, takes_back: false, is_for_folders, alternatives });
    }

    let home = glob::literal(&name::of_path(&start));
    let alternatives = alternatives.into_iter().map(|tokens| join(home.clone(), &tokens));
    let alternatives = alternatives.flat_map(|it| through_links(&it).into_iter().chain([it]));
    let alternatives = alternatives.collect();
    Ok(Rule { anchor: Anchor::Root, takes_back: false, is_for_folders, alternatives })
}

fn join(mut folder: Vec<Token>, rest: &[Token]) -> Vec<Token> {
    if !folder.is_empty() && !rest.is_empty() {
        folder.push(Token::Letter(SLASH));
    }
    folder.extend_from_slice(rest);
    folder
}

/// An absolute pattern once more, if a link lies among the folders that it spells out. The absolute
/// name of what is packed has none.
fn through_links(tokens: &[Token]) -> Option<Vec<Token>> {
    let as_character = |token: &Token| match token {
        Token::Letter(letter) => char::from_u32(*letter),
        _ => None,
    };
    let spelled: String = tokens.iter().map_while(as_character).collect();
    let (folder, _) = spelled.rsplit_once('/')?;
    let real = name::of_path(&Path::new("/").join(folder).canonicalize().ok()?);
    let rest = &tokens[folder.chars().count() + 1..];
    (real != folder.as_bytes()).then(|| join(glob::literal(&real), rest))
}

/// Gives the rest in the form of a stored name: no `.`, and nothing up to the last `..`.
fn split_anchor(text: &[u8]) -> (Anchor, Vec<u8>) {
    let parts: Vec<_> = text.split(|&byte| byte == b'/').collect();
    let anchor = match parts[0] {
        b"" if !text.is_empty() => Anchor::Root,
        b"." | b".." => Anchor::Name,
        _ => Anchor::Anywhere,
    };
    let kept = parts.rsplit(|part| *part == b"..").next().unwrap_or_default();
    let kept: Vec<_> = kept.iter().copied().filter(|part| !matches!(*part, b"" | b".")).collect();
    (anchor, kept.join(&b'/'))
}

fn below_home(text: &[u8]) -> Option<&[u8]> {
    let rest = ["~", "$HOME", "${HOME}"].iter().find_map(|it| text.strip_prefix(it.as_bytes()))?;
    rest.starts_with(b"/").then_some(rest)
}

/// `$XDG_CACHE_HOME/x` or `~alice/x`, but not `$RECYCLE.BIN/` or `~$*.docx`.
fn starts_with_variable(text: &[u8]) -> bool {
    let first = text.iter().position(|&byte| byte == b'/').map(|slash| &text[..slash]);
    match first {
        Some([b'$', b'{', ..]) => true,
        Some([b'$', name @ ..]) if !name.is_empty() => {
            name.iter().all(|byte| byte.is_ascii_uppercase() || *byte == b'_')
        }
        Some([b'~', name @ ..]) => name.iter().all(u8::is_ascii_lowercase),
        _ => false,
    }
}
