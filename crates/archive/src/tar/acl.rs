//! POSIX ACLs, between Linux's extended attributes and the text that tars store.

const VERSION: [u8; 4] = 2u32.to_le_bytes();
const NO_ID: u32 = u32::MAX;

const USER: u8 = 0x02;
const OWN_GROUP: u8 = 0x04;
const GROUP: u8 = 0x08;
const OTHERS: u8 = 0x20;

/// Linux's tag, the word for it, and whether it has an id.
const TAGS: [(u16, &str, bool); 6] = [
    (0x01, "user", false),
    (USER as u16, "user", true),
    (OWN_GROUP as u16, "group", false),
    (GROUP as u16, "group", true),
    (0x10, "mask", false),
    (OTHERS as u16, "other", false),
];
const PERMISSIONS: [&str; 8] = ["---", "--x", "-w-", "-wx", "r--", "r-x", "rw-", "rwx"];

/// Each attribute's name, with its pax keyword.
pub(crate) const NAMES: [(&[u8], &[u8]); 2] = [
    (b"system.posix_acl_access", b"SCHILY.acl.access"),
    (b"system.posix_acl_default", b"SCHILY.acl.default"),
];

/// Whether it is for a group, and the number, of each rule that has one.
pub(crate) fn numbers(attribute: &[u8]) -> impl Iterator<Item = (bool, u32)> {
    let rules = attribute.get(VERSION.len()..).unwrap_or_default().as_chunks::<8>().0;
    rules
        .iter()
        .filter(|rule| matches!(rule[0], USER | GROUP))
        .map(|&[tag, _, _, _, id @ ..]| (tag == GROUP, u32::from_le_bytes(id)))
}

/// With other numbers, and if the file did not get its group, no more for that than for others.
pub(crate) fn adapted(
    attribute: &[u8],
    has_group: bool,
    renumber: impl Fn(bool, u32) -> u32,
) -> Vec<u8> {
    let mut attribute = attribute.to_vec();
    let rules = attribute.get_mut(VERSION.len()..).unwrap_or_default().as_chunks_mut::<8>().0;
    let of_others = rules.iter().find(|rule| rule[0] == OTHERS).map_or(0, |rule| rule[2]);
    for [tag, _, permissions, _, id @ ..] in &mut *rules {
        match *tag {
            USER | GROUP => *id = renumber(*tag == GROUP, u32::from_le_bytes(*id)).to_le_bytes(),
            OWN_GROUP if !has_group => *permissions &= of_others,
            _ => {}
        }
    }
    rules.sort_by_key(|&[tag, _, _, _, id @ ..]| (tag, u32::from_le_bytes(id)));
    attribute
}

pub(super) fn to_text(attribute: &[u8]) -> Option<String> {
    let (rules, []) = attribute.strip_prefix(&VERSION)?.as_chunks::<8>() else { return None };
    let lines = rules.iter().map(|&[t0, t1, permissions, _, id @ ..]| {
        let (_, word, has_id) = TAGS.iter().find(|tag| tag.0 == u16::from_le_bytes([t0, t1]))?;
        let id = if *has_id { u32::from_le_bytes(id).to_string() } else { String::new() };
        Some(format!("{word}:{id}:{}", PERMISSIONS.get(usize::from(permissions))?))
    });
    Some(lines.collect::<Option<Vec<_>>>()?.join(",")).filter(|text| !text.is_empty())
}

pub(super) fn from_text(text: &[u8]) -> Option<Vec<u8>> {
    let mut attribute = VERSION.to_vec();
    for rule in str::from_utf8(text).ok()?.split(',') {
        let (word, rest) = rule.split_once(':')?;
        let (id, permissions) = rest.split_once(':')?;
        let (tag, _, has_id) = TAGS.iter().find(|tag| (tag.1, tag.2) == (word, !id.is_empty()))?;
        let permissions = PERMISSIONS.iter().position(|known| *known == permissions)? as u16;
        attribute.extend(tag.to_le_bytes());
        attribute.extend(permissions.to_le_bytes());
        attribute.extend(if *has_id { id.parse().ok()? } else { NO_ID }.to_le_bytes());
    }
    Some(attribute)
}
