//! Pax records, `LENGTH KEYWORD=VALUE\n`, and the forms of their values.

use std::str::FromStr;

use crate::entry::{AclName, Link, Member};

pub(super) const ATTRIBUTE: &[u8] = b"SCHILY.xattr.";
const COMMENT: &str = "sivcrypt archive ";
const BILLION: u32 = 1_000_000_000;

pub(super) fn put(records: &mut Vec<u8>, keyword: &[u8], value: &[u8]) {
    let digits = |number: usize| number.ilog10() as usize + 1;
    let rest = keyword.len() + value.len() + 3;
    // The length counts its own digits.
    let len = rest + digits(rest + digits(rest));
    for piece in [len.to_string().as_bytes(), b" ", keyword, b"=", value, b"\n"] {
        records.extend_from_slice(piece);
    }
}

/// Takes the first record, and gives its keyword and value.
pub(super) fn take<'a>(records: &mut &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let space = records.iter().position(|&byte| byte == b' ')?;
    let len: usize = number(&records[..space])?;
    let record = records.split_off(..len)?.get(space + 1..)?.strip_suffix(b"\n")?;
    let equals = record.iter().position(|&byte| byte == b'=')?;
    Some((&record[..equals], &record[equals + 1..]))
}

pub(super) fn number<T: FromStr>(digits: &[u8]) -> Option<T> {
    str::from_utf8(digits).ok().filter(|_| digits.iter().all(u8::is_ascii_digit))?.parse().ok()
}

pub(super) fn time_to_text((seconds, nanoseconds): (i64, u32)) -> String {
    if seconds < 0 && nanoseconds > 0 {
        format!("-{}.{:09}", -(seconds + 1), BILLION - nanoseconds)
    } else {
        format!("{seconds}.{nanoseconds:09}")
    }
}

pub(super) fn time_from_text(text: &[u8]) -> Option<(i64, u32)> {
    let (whole, fraction) = str::from_utf8(text).ok()?.split_once('.')?;
    let seconds: i64 = whole.parse().ok()?;
    let nanoseconds: u32 = number(fraction.as_bytes()).filter(|_| fraction.len() == 9)?;
    if whole.starts_with('-') && nanoseconds > 0 {
        Some((seconds.checked_sub(1)?, BILLION - nanoseconds))
    } else {
        Some((seconds, nanoseconds))
    }
}

/// The keyword of an extended attribute, with GNU tar's two escapes.
pub(super) fn attribute_keyword(name: &[u8]) -> Vec<u8> {
    let escaped = name.iter().flat_map(|byte| match byte {
        b'%' => b"%25",
        b'=' => b"%3D",
        _ => std::slice::from_ref(byte),
    });
    ATTRIBUTE.iter().chain(escaped).copied().collect()
}

pub(super) fn attribute_name(mut escaped: &[u8]) -> Vec<u8> {
    let mut name = Vec::new();
    loop {
        let (byte, rest) = match escaped {
            [] => return name,
            [b'%', b'2', b'5', rest @ ..] => (b'%', rest),
            [b'%', b'3', b'D', rest @ ..] => (b'=', rest),
            [byte, rest @ ..] => (*byte, rest),
        };
        name.push(byte);
        escaped = rest;
    }
}

/// The comment that opens an archive, which keeps its place in a chain if the index is lost.
pub(super) fn link_to_text(link: &Link) -> String {
    format!("{COMMENT}{} {}", link.sequence, blake3::Hash::from(link.parent))
}

pub(super) fn link_from_text(text: &[u8]) -> Option<Link> {
    let (sequence, parent) = str::from_utf8(text).ok()?.strip_prefix(COMMENT)?.split_once(' ')?;
    let parent = blake3::Hash::from_hex(parent).ok()?.into();
    Some(Link { sequence: number(sequence.as_bytes())?, parent })
}

/// A member's comment, which every tar passes over: a line for each thing that only we know of.
pub(super) fn remarks_to_text(member: &Member) -> Vec<u8> {
    let names = member.acl_names.iter().map(|AclName { is_group, number, name }| {
        [format!("{}:{number}:", if *is_group { "group" } else { "user" }).as_bytes(), name]
            .concat()
    });
    Vec::from_iter(member.entry.is_above.then(|| b"above".to_vec()).into_iter().chain(names))
        .join(&b'\n')
}

pub(super) fn remarks_from_text(text: &[u8], member: &mut Member) -> Option<()> {
    for line in text.split(|&byte| byte == b'\n') {
        match Vec::from_iter(line.splitn(3, |&byte| byte == b':'))[..] {
            [b"above"] => member.entry.is_above = true,
            [kind @ (b"user" | b"group"), digits, name] => {
                member.acl_names.push(AclName {
                    is_group: kind == b"group",
                    number: number(digits)?,
                    name: name.into(),
                });
            }
            _ => return None,
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_length_counts_its_own_digits() {
        for len in (0..120).chain(980..1010) {
            let (mut records, value) = (Vec::new(), vec![b'\n'; len]);
            put(&mut records, b"k", &value);
            let mut rest = &records[..];
            assert_eq!((take(&mut rest), rest), (Some((&b"k"[..], &value[..])), &[][..]));
        }
    }

    #[test]
    fn times_before_1970_count_their_fraction_backwards() {
        for (time, text) in [
            ((1, 5), "1.000000005"),
            ((-1, 250_000_000), "-0.750000000"),
            ((-2, 0), "-2.000000000"),
            ((i64::MIN, 1), "-9223372036854775807.999999999"),
        ] {
            assert_eq!(time_to_text(time), text);
            assert_eq!(time_from_text(text.as_bytes()), Some(time));
        }
    }
}
