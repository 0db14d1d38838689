//! The shell's wildcards, classes, braces and escapes, as tokens.

use crate::error::Misreading;

/// The most that braces and `**/` may make of one pattern.
const MOST_ALTERNATIVES: usize = 256;

/// A character, or a byte that is not UTF-8, numbered past all characters.
pub(super) type Letter = u32;

pub(super) const SLASH: Letter = b'/' as Letter;

pub(super) fn letters(bytes: &[u8]) -> impl Iterator<Item = Letter> {
    bytes.utf8_chunks().flat_map(|chunk| {
        let stray = chunk.invalid().iter().map(|&byte| char::MAX as Letter + Letter::from(byte));
        chunk.valid().chars().map(Letter::from).chain(stray)
    })
}

/// Wildcards sort before letters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Token {
    Star,
    /// A star that ends its pattern.
    Rest,
    Class(Box<Class>),
    Letter(Letter),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Class {
    is_inverted: bool,
    ranges: Vec<(Letter, Letter)>,
    /// Places in `NAMED`.
    named: Vec<usize>,
}

type Test = fn(char) -> bool;

const NAMED: [(&str, Test); 12] = [
    ("alnum", char::is_alphanumeric),
    ("alpha", char::is_alphabetic),
    ("blank", |it| it == ' ' || it == '\t'),
    ("cntrl", char::is_control),
    ("digit", |it| it.is_ascii_digit()),
    ("graph", |it| !it.is_control() && !it.is_whitespace()),
    ("lower", char::is_lowercase),
    ("print", |it| !it.is_control()),
    ("punct", |it| !it.is_control() && !it.is_whitespace() && !it.is_alphanumeric()),
    ("space", char::is_whitespace),
    ("upper", char::is_uppercase),
    ("xdigit", |it| it.is_ascii_hexdigit()),
];

impl Class {
    pub fn has(&self, letter: Letter) -> bool {
        let is_named = |character| self.named.iter().any(|&at| NAMED[at].1(character));
        let is_listed = self.ranges.iter().any(|&(low, high)| (low..=high).contains(&letter))
            || char::from_u32(letter).is_some_and(is_named);
        is_listed != self.is_inverted
    }
}

/// A letter of a pattern, and its byte if that may have a meaning, or else 0.
type Sign = (Letter, u8);

pub(super) fn literal(bytes: &[u8]) -> Vec<Token> {
    letters(bytes).map(Token::Letter).collect()
}

/// Takes `\xNN` for a byte, as `list` prints it, and `\` before all else for just what follows.
/// Gives the bytes, and for each whether it was escaped.
pub(super) fn unescape(mut text: &[u8]) -> (Vec<u8>, Vec<bool>) {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let next = || {
        let (item, rest) = match text {
            [] => return None,
            [b'\\', b'x', high, low, rest @ ..] if digit(high).and(digit(low)).is_some() => {
                (((digit(high)? * 16 + digit(low)?) as u8, true), rest)
            }
            [b'\\', byte, rest @ ..] => ((*byte, true), rest),
            [byte, rest @ ..] => ((*byte, false), rest),
        };
        text = rest;
        Some(item)
    };
    std::iter::from_fn(next).unzip()
}

/// The alternatives that a pattern stands for.
pub(super) fn parse(text: &[u8]) -> Result<Vec<Vec<Token>>, Misreading> {
    let (bytes, escaped) = unescape(text);
    let mut at = 0;
    let sign = |letter| {
        let meaning = if escaped[at] { 0 } else { bytes[at] };
        at += char::from_u32(letter).map_or(1, char::len_utf8);
        (letter, meaning)
    };
    let (mut pending, mut done) = (vec![letters(&bytes).map(sign).collect::<Vec<_>>()], Vec::new());
    while let Some(signs) = pending.pop() {
        match braces(&signs).or_else(|| any_folders(&signs)) {
            Some(alternatives) => pending.extend(alternatives),
            None => done.push(tokens(&signs)?),
        }
        if pending.len() + done.len() > MOST_ALTERNATIVES {
            return Err(Misreading::TooLarge);
        }
    }
    Ok(done)
}

/// Expands the first `{a,b}` to close. Braces without a comma are letters, as in the shell.
fn braces(signs: &[Sign]) -> Option<Vec<Vec<Sign>>> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    for (at, &(_, meaning)) in signs.iter().enumerate() {
        match meaning {
            b'{' => open.push(vec![at]),
            b',' => open.last_mut().into_iter().for_each(|marks| marks.push(at)),
            b'}' => {
                let Some(mut marks) = open.pop().filter(|marks| marks.len() > 1) else { continue };
                marks.push(at);
                let (before, after) = (&signs[..marks[0]], &signs[at + 1..]);
                let with = |pair: &[usize]| [before, &signs[pair[0] + 1..pair[1]], after].concat();
                return Some(marks.windows(2).take(MOST_ALTERNATIVES + 1).map(with).collect());
            }
            _ => {}
        }
    }
    None
}

/// Expands the first `**/` that is a whole component: it stands for no folders too.
fn any_folders(signs: &[Sign]) -> Option<Vec<Vec<Sign>>> {
    let at = (0..signs.len()).find(|&at| {
        matches!(signs[at..], [(_, b'*'), (_, b'*'), (SLASH, _), ..])
            && (at == 0 || signs[at - 1].0 == SLASH)
    })?;
    Some([3, 1].map(|skipped| [&signs[..at], &signs[at + skipped..]].concat()).into())
}

fn tokens(mut signs: &[Sign]) -> Result<Vec<Token>, Misreading> {
    let mut tokens = Vec::new();
    while let Some(&(letter, meaning)) = signs.split_off_first() {
        tokens.push(match meaning {
            b'*' if tokens.last() == Some(&Token::Star) => continue,
            b'*' => Token::Star,
            b'?' => Token::Class(Class { is_inverted: true, ..Class::default() }.into()),
            b'[' => class(&mut signs)?.map_or(Token::Letter(letter), |it| Token::Class(it.into())),
            _ => Token::Letter(letter),
        });
    }
    if let Some(last @ Token::Star) = tokens.last_mut() {
        *last = Token::Rest;
    }
    Ok(tokens)
}

/// Takes what follows a `[`, if a `]` closes it.
fn class(signs: &mut &[Sign]) -> Result<Option<Class>, Misreading> {
    let is_inverted = matches!(signs, [(_, b'!' | b'^'), ..]);
    let mut class = Class { is_inverted, ..Class::default() };
    let mut rest = &signs[usize::from(is_inverted)..];
    loop {
        let is_first = class.ranges.is_empty() && class.named.is_empty();
        rest = match *rest {
            [] => return Ok(None),
            [(_, b']'), ..] if !is_first => {
                *signs = &rest[1..];
                return Ok(Some(class));
            }
            [(_, b'['), (_, b':'), ..] => {
                let name = rest[2..].iter().map(|sign| sign.1).take_while(|&byte| byte != b':');
                let at = NAMED.iter().position(|(known, _)| known.bytes().eq(name.clone()));
                let after = at.and_then(|at| Some((at, rest.get(2 + NAMED[at].0.len()..)?)));
                let Some((at, [_, (_, b']'), after @ ..])) = after else {
                    return Err(Misreading::UnknownClass);
                };
                class.named.push(at);
                after
            }
            [(_, b'['), (_, open @ (b'=' | b'.')), (letter, _), (_, close), (_, b']'), ..]
                if open == close =>
            {
                class.ranges.push((letter, letter));
                &rest[5..]
            }
            [(low, _), (_, b'-'), (high, meaning), ..] if meaning != b']' => {
                class.ranges.push((low, high));
                &rest[3..]
            }
            [(letter, _), ..] => {
                class.ranges.push((letter, letter));
                &rest[1..]
            }
        };
    }
}
