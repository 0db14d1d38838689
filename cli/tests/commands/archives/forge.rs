//! Archives written from the specification alone, with whatever a writer who has the key likes.

use std::io::Write;

use sivcrypt_format::{Encryptor, Key};

use crate::harness::Home;

#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub name: &'a str,
    /// Tar's type flag, from 0.
    pub kind: u8,
    pub mode: u64,
    pub target: &'a str,
    pub data: &'a str,
    /// The value of `user.a`, if it has one.
    pub attribute: &'a str,
}

pub fn file(name: &str) -> Member<'_> {
    Member { name, kind: 0, mode: 0o644, target: "", data: "planted", attribute: "" }
}

pub fn link<'a>(kind: u8, name: &'a str, target: &'a str) -> Member<'a> {
    Member { kind, target, data: "", ..file(name) }
}

pub fn folder(name: &str) -> Member<'_> {
    Member { mode: 0o755, ..link(5, name, "") }
}

fn blocks(member: Member, flag: u8) -> Vec<u8> {
    blocks_with(member, flag, member.data.as_bytes())
}

fn blocks_with(member: Member, flag: u8, data: &[u8]) -> Vec<u8> {
    let mut block = vec![0; 512];
    let name = format!("{}{}", member.name, if flag == b'5' { "/" } else { "" });
    let numbers = format!(
        "{:07o}\x000000000\x000000000\0{:011o}\x0000000000000\0        ",
        member.mode,
        data.len()
    );
    for (at, field) in [
        (0, &name[..name.len().min(100)]),
        (100, &numbers),
        (157, member.target),
        (257, "ustar\x0000"),
        (329, "0000000\x000000000"),
    ] {
        block[at..][..field.len()].copy_from_slice(field.as_bytes());
    }
    block[156] = flag;
    let sum = format!("{:06o}\0", block.iter().map(|&byte| u32::from(byte)).sum::<u32>());
    block[148..155].copy_from_slice(sum.as_bytes());
    block.extend(data);
    block.resize(block.len().next_multiple_of(512), 0);
    block
}

fn record(keyword: &str, value: &str) -> String {
    let rest = format!(" {keyword}={value}\n");
    let len = (rest.len()..).find(|len| *len == rest.len() + len.to_string().len()).unwrap();
    format!("{len}{rest}")
}

pub fn number(value: u64) -> impl Iterator<Item = u8> {
    let count = value.max(1).ilog2() / 7;
    (0..=count).map(move |at| (value >> (7 * at)) as u8 & 0x7f | u8::from(at < count) << 7)
}

/// The extended header, if it needs one.
fn extension(member: Member) -> Vec<u8> {
    let name = format!("{}{}", member.name, if member.kind == 5 { "/" } else { "" });
    let path = (name.len() > 100).then(|| record("path", &name));
    let attribute =
        (!member.attribute.is_empty()).then(|| record("SCHILY.xattr.user.a", member.attribute));
    let data = &String::from_iter(path.into_iter().chain(attribute));
    if data.is_empty() { Vec::new() } else { blocks(Member { data, ..file("extension") }, b'x') }
}

pub fn tar(members: &[Member]) -> Vec<u8> {
    let data = &format!("95 comment=sivcrypt archive 0 {:064}\n", 0);
    let members =
        members.iter().flat_map(|member| [extension(*member), blocks(*member, b'0' + member.kind)]);
    let opening = blocks(Member { data, ..file("global") }, b'g');
    Vec::from_iter([opening].into_iter().chain(members).chain([vec![0; 1024]])).concat()
}

pub fn index(members: &[Member]) -> Vec<u8> {
    let mut index = vec![1];
    for member in members {
        for string in [member.name, member.target, "", ""] {
            index.extend(number(string.len() as u64).chain(string.bytes()));
        }
        let size = member.data.len() as u64;
        let span = extension(*member).len() as u64 / 512 + 1 + size.div_ceil(512);
        let numbers = [member.kind.into(), member.mode, 0, 0, 0, 0, 0, 0, size, span];
        index.extend(numbers.into_iter().flat_map(number));
    }
    [&index[..], &[0; 3], &[0; 32], &[1; 32]].concat()
}

/// The tar and the index of an increment on any archive from here. It has one patch, with a wrong hash.
#[cfg(unix)]
pub fn patch([name, base]: [&str; 2], size: u64, steps: &[u8]) -> [Vec<u8>; 2] {
    let (hash, plain) = ("h".repeat(32), Member { data: "", ..file("@sivcrypt-patch") });
    let opening = &format!("95 comment=sivcrypt archive 1 {}\n", "01".repeat(32));
    let fields = [("name", name), ("base", base), ("size", &size.to_string()), ("hash", &hash)];
    let records =
        &String::from_iter(fields.map(|(key, value)| record(&format!("SIVCRYPT.{key}"), value)));
    let member =
        [blocks(Member { data: records, ..plain }, b'x'), blocks_with(plain, b'0', steps)].concat();
    let numbers = [16, 0o644, 0, 0, 0, 0, 0, 0, size, member.len() as u64 / 512];
    let mut index =
        Vec::from_iter([2, name.len() as u8].into_iter().chain(name.bytes()).chain([0; 3]));
    index
        .extend(numbers.into_iter().flat_map(number).chain([base.len() as u8]).chain(base.bytes()));
    index.extend(hash.bytes().chain([0, 0, 1]).chain([1; 32]).chain([2; 32]));
    [[blocks(Member { data: opening, ..plain }, b'g'), member, vec![0; 1024]].concat(), index]
}

/// Writes `forged.siv`.
pub fn write(home: &Home, tar: &[u8], index: &[u8]) {
    let encryptor = Encryptor::builder().key(Key::parse(&home.read("key")).unwrap()).compress(1);
    let mut writer = encryptor.build().unwrap().writer(Vec::new()).unwrap();
    writer.write_all(tar).unwrap();
    home.write("forged.siv", writer.finish_with_index(index).unwrap());
}
