//! The blocks that go before a member's data.

use std::ops::Range;

use tar::{EntryType, Header};

use super::{BLOCK, acl, pax, step};
use crate::entry::{Kind, Link, Member};
use crate::limits::{self, Limit};

/// What ends a tar.
pub(crate) const CLOSING: [u8; 2 * BLOCK] = [0; 2 * BLOCK];

pub(crate) fn opening(link: &Link) -> Vec<u8> {
    let (mut records, mut blocks) = (Vec::new(), Vec::new());
    pax::put(&mut records, b"comment", pax::link_to_text(link).as_bytes());
    put_extension(&mut blocks, EntryType::XGlobalHeader, b"pax_global_header", &records);
    blocks
}

/// The zeros that follow `len` bytes of data.
pub(crate) fn padding(len: u64) -> &'static [u8] {
    &CLOSING[..(len.wrapping_neg() % BLOCK as u64) as usize]
}

/// All that goes before the bytes of `extents`. It sets the entry's span.
pub(crate) fn headers(member: &mut Member, extents: &[Range<u64>]) -> Result<Vec<u8>, Limit> {
    let map = if member.is_sparse { sparse_map(extents, member.entry.size) } else { Vec::new() };
    let data_len = data_len(extents);
    let (header, records) = describe(member, map.len() as u64 + data_len);
    if records.len() > limits::RECORD_BYTES {
        return Err(Limit::Attributes);
    }
    let mut blocks = Vec::with_capacity(3 * BLOCK);
    if !records.is_empty() {
        put_extension(&mut blocks, EntryType::XHeader, b"PaxHeader", &records);
    }
    blocks.extend_from_slice(header.as_bytes());
    blocks.extend_from_slice(&map);
    member.entry.span = blocks.len() as u64 + data_len.next_multiple_of(BLOCK as u64);
    Ok(blocks)
}

fn describe(member: &Member, stored_len: u64) -> (Header, Vec<u8>) {
    let (entry, mut header, mut records) = (&member.entry, Header::new_ustar(), Vec::new());
    put_strings(member, &mut header, &mut records);

    header.set_mode(entry.mode);
    header.set_entry_type(EntryType::new(b'0' + entry.kind as u8));
    let fields = header.as_ustar_mut().expect("it was made as one");
    for (keyword, field, number) in [
        (&b"uid"[..], &mut fields.uid[..], entry.uid.into()),
        (b"gid", &mut fields.gid, entry.gid.into()),
        (b"size", &mut fields.size, stored_len),
    ] {
        if !put_number(field, number.into()) {
            pax::put(&mut records, keyword, number.to_string().as_bytes());
        }
    }
    if !put_number(&mut fields.mtime, entry.modified.0.into()) || entry.modified.1 != 0 {
        pax::put(&mut records, b"mtime", pax::time_to_text(entry.modified).as_bytes());
    }
    put_number(&mut fields.dev_major, entry.device.0.into());
    put_number(&mut fields.dev_minor, entry.device.1.into());
    header.set_cksum();

    if let remarks @ [_, ..] = &pax::remarks_to_text(member)[..] {
        pax::put(&mut records, b"comment", remarks);
    }
    for (name, value) in &member.attributes {
        let keyword = acl::NAMES.iter().find(|(known, _)| known == name);
        match keyword.and_then(|(_, keyword)| Some((keyword, acl::to_text(value)?))) {
            Some((keyword, text)) => pax::put(&mut records, keyword, text.as_bytes()),
            None => pax::put(&mut records, &pax::attribute_keyword(name), value),
        }
    }
    (header, records)
}

/// Says whether the number fits in octal. If not, it is put in base 256, for the tars that take no
/// numbers from pax records, such as BusyBox's.
fn put_number(field: &mut [u8], number: i128) -> bool {
    let digits = field.len() - 1;
    let fits = (0..1 << (3 * digits)).contains(&number);
    if fits {
        for (place, digit) in field[..digits].iter_mut().rev().enumerate() {
            *digit = b'0' + (number >> (3 * place) & 7) as u8;
        }
    } else {
        field.copy_from_slice(&number.to_be_bytes()[size_of::<i128>() - field.len()..]);
        field[0] |= 0x80;
    }
    fits
}

/// A string that fits its field gets no record, so no tar converts it between character sets.
fn put_strings(member: &Member, header: &mut Header, records: &mut Vec<u8>) {
    let (entry, fields) = (&member.entry, header.as_ustar_mut().expect("it was made as one"));
    let name = [&entry.name[..], if entry.kind == Kind::Folder { b"/" } else { b"" }].concat();
    let mut long: Vec<(&[u8], &[u8])> = Vec::new();
    if member.is_part {
        pax::put(records, b"SIVCRYPT.part", b"1");
    }
    if let Some(patch) = &entry.patch {
        fill(&mut fields.name, step::NAME);
        pax::put(records, b"SIVCRYPT.name", &name);
        if !patch.base.is_empty() {
            pax::put(records, b"SIVCRYPT.base", &patch.base);
        }
        pax::put(records, b"SIVCRYPT.size", entry.size.to_string().as_bytes());
        pax::put(records, b"SIVCRYPT.hash", &patch.hash);
    } else if member.is_sparse {
        // A tar that knows no holes must not take the map and the data for the file.
        fill(&mut fields.name, &[b"GNUSparseFile.0/", &name[..]].concat());
        pax::put(records, b"GNU.sparse.major", b"1");
        pax::put(records, b"GNU.sparse.minor", b"0");
        pax::put(records, b"GNU.sparse.realsize", entry.size.to_string().as_bytes());
        long.push((b"GNU.sparse.name", &name));
    } else if !fill(&mut fields.name, &name) {
        let last = fields.prefix.len().min(name.len() - 2);
        match name[..=last].iter().rposition(|&byte| byte == b'/') {
            Some(at) if name.len() - at - 1 <= fields.name.len() => {
                fill(&mut fields.prefix, &name[..at]);
                fill(&mut fields.name, &name[at + 1..]);
            }
            _ => long.push((b"path", &name)),
        }
    }
    for (keyword, field, string) in [
        (&b"linkpath"[..], &mut fields.linkname[..], &entry.target),
        (b"uname", &mut fields.uname[..31], &entry.user),
        (b"gname", &mut fields.gname[..31], &entry.group),
    ] {
        if !fill(field, string) {
            long.push((keyword, string));
        }
    }
    if long.iter().any(|(_, string)| str::from_utf8(string).is_err()) {
        pax::put(records, b"hdrcharset", b"BINARY");
    }
    long.into_iter().for_each(|(keyword, string)| pax::put(records, keyword, string));
}

/// Copies as much as fits, and says whether that was all.
fn fill(field: &mut [u8], string: &[u8]) -> bool {
    let len = string.len().min(field.len());
    field[..len].copy_from_slice(&string[..len]);
    field[len..].fill(0);
    len == string.len()
}

fn put_extension(blocks: &mut Vec<u8>, kind: EntryType, name: &[u8], records: &[u8]) {
    let mut header = Header::new_ustar();
    fill(&mut header.as_old_mut().name, name);
    header.set_entry_type(kind);
    header.set_mode(0o644);
    header.set_uid(0);
    header.set_gid(0);
    header.set_size(records.len() as u64);
    header.set_cksum();
    for piece in [header.as_bytes(), records, padding(records.len() as u64)] {
        blocks.extend_from_slice(piece);
    }
}

/// Where a file has data, in whole blocks. `next_data` finds the first from an offset on.
pub(crate) fn extents<E>(
    size: u64,
    mut next_data: impl FnMut(u64) -> Result<Option<Range<u64>>, E>,
) -> Result<Vec<Range<u64>>, E> {
    let (mut extents, mut offset) = (Vec::<Range<u64>>::new(), 0);
    while offset < size
        && let Some(data) = next_data(offset)?.filter(|it| it.start < size)
    {
        let start = (data.start - data.start % BLOCK as u64).max(offset);
        let end = if extents.len() + 1 == limits::EXTENTS { size } else { data.end };
        offset = end.max(start + 1).next_multiple_of(BLOCK as u64).min(size);
        let joined = extents.pop_if(|last| last.end == start).map_or(start, |last| last.start);
        extents.push(joined..offset);
    }
    Ok(extents)
}

pub(crate) fn data_len(extents: &[Range<u64>]) -> u64 {
    extents.iter().map(|extent| extent.end - extent.start).sum()
}

/// GNU's format 1.0. An empty extent at the end gives a file its last hole.
fn sparse_map(extents: &[Range<u64>], size: u64) -> Vec<u8> {
    let mut map = format!("{}\n", extents.len() + 1).into_bytes();
    for extent in extents.iter().chain([&(size..size)]) {
        map.extend(format!("{}\n{}\n", extent.start, extent.end - extent.start).bytes());
    }
    map.extend_from_slice(padding(map.len() as u64));
    map
}
