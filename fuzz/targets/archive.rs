//! An archive that a writer with the key has tampered with has one reading, or none, and unpacking
//! it changes nothing outside the destination.
#![no_main]

use std::fs;
use std::io::{Read, Write};
use std::sync::LazyLock;

use arbitrary::Arbitrary;
use sivcrypt_archive::{Entry, Listing, Unpacker};
use sivcrypt_format::*;
use sivcrypt_fuzz::edit::{self, Edit};
use sivcrypt_fuzz::sample;

#[derive(Arbitrary, Debug)]
struct Case<'a> {
    edits_the_increment: bool,
    has_patches: bool,
    /// Mostly nothing is unpacked, since that is slow.
    action: u8,
    tar_edits: Vec<Edit<'a>>,
    index_edits: Vec<Edit<'a>>,
    /// Takes the place of a name wherever it stands, so that the tar and the index still agree.
    rename: Option<(u8, [u8; 9])>,
}

const NAMES: [&[u8; 9]; 4] = [b"tree/link", b"tree/hole", b"tree/agai", b"tree/patt"];

/// The tar and the index of a full archive, and of its increment.
type Chain = [[Vec<u8>; 2]; 2];

/// One of whole files, and one with patches.
static CHAINS: LazyLock<[Chain; 2]> = LazyLock::new(|| {
    [
        plain([
            include_bytes!("../../fixtures/archives/full.siv"),
            include_bytes!("../../fixtures/archives/increment-1.siv"),
        ]),
        plain([
            include_bytes!("../../fixtures/nights/merged-2.siv"),
            include_bytes!("../../fixtures/nights/patches-3.siv"),
        ]),
    ]
});

fn plain(files: [&[u8]; 2]) -> Chain {
    let key = Key::parse(include_bytes!("../../fixtures/v1/key.txt")).unwrap();
    let decryptor = Decryptor::new().key(key);
    files.map(|file| {
        let (mut archive, mut tar, mut index) =
            (decryptor.reader(file).unwrap(), Vec::new(), Vec::new());
        archive.copy_to(&mut tar).unwrap();
        archive.index().unwrap().read_to_end(&mut index).unwrap();
        [tar, index]
    })
}

fn replace_all(bytes: &mut [u8], old: &[u8], new: &[u8]) {
    for at in 0..bytes.len() {
        if bytes[at..].starts_with(old) {
            bytes[at..][..new.len()].copy_from_slice(new);
        }
    }
}

fn encrypt([mut tar, index]: [Vec<u8>; 2]) -> Vec<u8> {
    for block in tar.chunks_exact_mut(512).filter(|block| block[257..].starts_with(b"ustar")) {
        block[148..156].fill(b' ');
        let sum: u32 = block.iter().map(|&byte| u32::from(byte)).sum();
        block[148..155].copy_from_slice(format!("{sum:06o}\0").as_bytes());
    }
    let mut writer = sample::builder().compress(0).build().unwrap().writer(Vec::new()).unwrap();
    writer.write_all(&tar).unwrap();
    writer.finish_with_index(&index).unwrap()
}

fn unlock(input: Input) -> Unlocked {
    sample::decryptor().unlock(Container::open(input).unwrap()).unwrap()
}

fn list(input: Input) -> Option<Vec<Entry>> {
    Listing::read([unlock(input)]).ok().map(|listing| listing.entries().collect())
}

libfuzzer_sys::fuzz_target!(|case: Case| {
    let mut chain =
        CHAINS[usize::from(case.has_patches)][..=usize::from(case.edits_the_increment)].to_vec();
    let [tar, index] = chain.last_mut().unwrap();
    if let Some((which, new)) = case.rename {
        replace_all(tar, NAMES[usize::from(which) % NAMES.len()], &new);
        replace_all(index, NAMES[usize::from(which) % NAMES.len()], &new);
    }
    edit::apply(&case.tar_edits, tar, 512);
    edit::apply(&case.index_edits, index, 16);
    let is_archive = !index.is_empty();
    let files: Vec<_> = chain.into_iter().map(encrypt).collect();
    let (edited, all) =
        (&files[files.len() - 1][..], || files.iter().map(|it| unlock(Input::positioned(&it[..]))));

    let verified = sivcrypt_archive::verify(unlock(Input::positioned(edited))).is_ok();
    let (by_index, read_through) = (list(Input::positioned(edited)), list(Input::stream(edited)));
    assert_eq!(read_through, by_index.filter(|_| verified));
    assert!(
        verified
            || !case.tar_edits.is_empty()
            || !case.index_edits.is_empty()
            || case.rename.is_some()
    );
    for entry in Listing::read(all()).iter().flat_map(Listing::entries) {
        assert!(entry.path().is_relative() && entry.path().iter().all(|part| part != ".."));
    }

    // What rebuilds can be merged, and then lists as before.
    if case.action < 64
        && let Ok(before) = Listing::rebuilt(all().map(Into::into))
    {
        let (encryptor, mut merged) = (sample::builder().compress(0).build().unwrap(), Vec::new());
        let (chain, writer) =
            (all().map(Into::into).collect(), encryptor.writer(&mut merged).unwrap());
        if sivcrypt_archive::merge((chain, 0), Place::default(), writer, &std::env::temp_dir())
            .is_ok()
            && verified
        {
            let names = |listing: Listing| Vec::from_iter(listing.entries().map(|it| it.name));
            // A chain can hold a name below a file, which no single archive can.
            if let Ok(after) = Listing::read([unlock(Input::positioned(&merged[..]))]) {
                assert_eq!(names(after), names(before));
            }
        }
    }

    if case.action < 16 {
        let folder = tempfile::tempdir().unwrap();
        let (unpacker, out) = (Unpacker::new().sync(false), folder.path().join("a/out"));
        let result = match case.action % 4 {
            0 => unpacker.unpack([unlock(Input::stream(edited))], &out, drop),
            1 => unpacker.unpack(
                files.iter().map(|it| unlock(Input::positioned(&it[..]).salvage(true))),
                &out,
                drop,
            ),
            2 => unpacker.only("*/p*").unpack(all(), &out, drop),
            _ => unpacker.unpack(all(), &out, drop),
        };
        // Of a chain with patches, only what is needed is read.
        let may_pass_over = case.action % 4 == 2 || case.has_patches && case.edits_the_increment;
        assert!(result.is_err() || may_pass_over || verified && is_archive);
        assert_eq!(out.exists(), result.is_ok());
        let count = |path| fs::read_dir(folder.path().join(path)).map_or(0, Iterator::count);
        assert!(count("") <= 1 && count("a") == usize::from(result.is_ok()));
    }
});
