//! Reading a member's header and records. It takes only what every tar reads in the same way.

use std::collections::BTreeSet;

use tar::Header;

use super::{BLOCK, acl, pax, step};
use crate::entry::{Entry, Kind, Member, Patch};

/// A ustar header with a good checksum.
pub(super) fn parse(block: &[u8]) -> Option<&Header> {
    let header = Header::from_byte_slice(block);
    header.as_ustar()?;
    let sum = |bytes: &[u8]| bytes.iter().map(|&byte| u32::from(byte)).sum::<u32>();
    // The checksum's own field counts as spaces.
    let expected = sum(block) - sum(&header.as_old().cksum) + 8 * u32::from(b' ');
    (header.cksum().ok()? == expected).then_some(header)
}

/// The member, and the length of what is stored after its header. `before` is the length of its
/// headers.
pub(super) fn member(header: &Header, mut records: &[u8], before: u64) -> Option<(Member, u64)> {
    let fields = header.as_ustar()?;
    let mut stored_len: u64 = number(&fields.size)?;
    let mut name = terminated(&fields.name).to_vec();
    if fields.prefix[0] != 0 {
        name = [terminated(&fields.prefix), &name].join(&b'/');
    }
    let mut entry = Entry {
        name,
        kind: Kind::from_number(fields.typeflag[0].wrapping_sub(b'0'))?,
        mode: header.mode().ok()?,
        uid: number(&fields.uid)?,
        gid: number(&fields.gid)?,
        user: terminated(&fields.uname).to_vec(),
        group: terminated(&fields.gname).to_vec(),
        modified: (number(&fields.mtime)?, 0),
        target: terminated(&fields.linkname).to_vec(),
        device: (number(&fields.dev_major)?, number(&fields.dev_minor)?),
        ..Entry::default()
    };

    let (mut seen, mut attributes, mut real_size) = (BTreeSet::new(), Vec::new(), None);
    let (mut remarks, mut patch, mut is_part) = (None, [None; 4], false);
    while !records.is_empty() {
        let (keyword, value) = pax::take(&mut records)?;
        if !seen.insert(keyword) {
            return None;
        }
        match (keyword, value) {
            (b"path" | b"GNU.sparse.name", _) => entry.name = value.to_vec(),
            (b"linkpath", _) => entry.target = value.to_vec(),
            (b"uname", _) => entry.user = value.to_vec(),
            (b"gname", _) => entry.group = value.to_vec(),
            (b"uid", _) => entry.uid = pax::number(value)?,
            (b"gid", _) => entry.gid = pax::number(value)?,
            (b"size", _) => stored_len = pax::number(value)?,
            (b"mtime", _) => entry.modified = pax::time_from_text(value)?,
            (b"GNU.sparse.realsize", _) => real_size = Some(pax::number(value)?),
            (b"GNU.sparse.major", b"1") | (b"GNU.sparse.minor", b"0") => {}
            (b"SIVCRYPT.name", _) => patch[0] = Some(value),
            (b"SIVCRYPT.base", [_, ..]) => patch[1] = Some(value),
            (b"SIVCRYPT.size", _) => patch[2] = Some(value),
            (b"SIVCRYPT.hash", _) => patch[3] = Some(value),
            (b"SIVCRYPT.part", b"1") => is_part = true,
            (b"comment", _) => remarks = Some(value),
            (b"hdrcharset", b"BINARY") => {}
            _ => attributes.push(attribute(keyword, value)?),
        }
    }
    let is_sparse = real_size.is_some();
    let sparse_records = seen.iter().filter(|keyword| keyword.starts_with(b"GNU.sparse.")).count();
    if sparse_records != if is_sparse { 4 } else { 0 }
        || is_sparse && (entry.kind != Kind::File || seen.contains(&b"path"[..]))
        || entry.kind == Kind::Folder && entry.name.pop() != Some(b'/')
    {
        return None;
    }
    entry.size = real_size.unwrap_or(stored_len);
    let may_hold_steps = entry.kind == Kind::File
        && entry.name == step::NAME
        && !is_sparse
        && stored_len <= step::MOST_BYTES;
    match patch {
        [None, None, None, None] if may_hold_steps || !is_part => {}
        [Some(name), base, Some(size), Some(hash)] if may_hold_steps && !is_part => {
            (entry.name, entry.size) = (name.into(), pax::number(size)?);
            let (base, hash) = (base.unwrap_or_default().into(), hash.try_into().ok()?);
            entry.patch = Some(Patch { base, hash }.into());
        }
        _ => return None,
    }
    entry.span = stored_len.checked_next_multiple_of(BLOCK as u64)?.checked_add(before)?;
    let mut member = Member { entry, attributes, acl_names: Vec::new(), is_sparse, is_part };
    remarks.map_or(Some(()), |text| pax::remarks_from_text(text, &mut member))?;
    Some((member, stored_len))
}

/// Octal, or after a first byte of 0x80 or 0xff, base 256 in two's complement.
fn number<T: TryFrom<i128>>(field: &[u8]) -> Option<T> {
    let wide = |sign| field[1..].iter().fold(sign, |sum, &byte| sum << 8 | i128::from(byte));
    let number = match field[0] {
        0x80 => wide(0),
        0xff => wide(-1),
        _ => u64::from_str_radix(str::from_utf8(terminated(field)).ok()?.trim(), 8).ok()?.into(),
    };
    number.try_into().ok()
}

fn attribute(keyword: &[u8], value: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    match acl::NAMES.iter().find(|(_, known)| *known == keyword) {
        Some((name, _)) => Some((name.to_vec(), acl::from_text(value)?)),
        None => Some((pax::attribute_name(keyword.strip_prefix(pax::ATTRIBUTE)?), value.to_vec())),
    }
}

fn terminated(field: &[u8]) -> &[u8] {
    field.split(|&byte| byte == 0).next().unwrap_or_default()
}
