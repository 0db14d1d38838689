//! POSIX ACLs, between Linux's extended attributes and the text that tars store.

const VERSION: [u8; 4] = 2u32.to_le_bytes();
const NO_ID: u32 = u32::MAX;

/// Linux's tag, the word for it, and whether it has an id.
const TAGS: [(u16, &str, bool); 6] = [
    (0x01, "user", false),
    (0x02, "user", true),
    (0x04, "group", false),
    (0x08, "group", true),
    (0x10, "mask", false),
    (0x20, "other", false),
];
const PERMISSIONS: [&str; 8] = ["---", "--x", "-w-", "-wx", "r--", "r-x", "rw-", "rwx"];

/// Each attribute's name, with its pax keyword.
pub(super) const NAMES: [(&[u8], &[u8]); 2] = [
    (b"system.posix_acl_access", b"SCHILY.acl.access"),
    (b"system.posix_acl_default", b"SCHILY.acl.default"),
];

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
