//! Damaged repair blocks give the original or a refusal, and forged ones never give false plaintext.
#![no_main]

use arbitrary::Arbitrary;
use sivcrypt_format::*;
use sivcrypt_fuzz::cuts::Cuts;
use sivcrypt_fuzz::edit::{self, Edit};
use sivcrypt_fuzz::outcome::Outcome;
use sivcrypt_fuzz::sample;

const BLOCK: usize = 4096;

#[derive(Arbitrary, Debug)]
struct Case<'a> {
    len: u16,
    /// Large inputs are slow, so only a few of its values ask for a second row of blocks.
    size: u8,
    percent: u8,
    cuts: Cuts,
    /// A block, a byte of its fields, and a new value, under a good checksum.
    forgeries: Vec<(u8, u8, u8)>,
    edits: Vec<Edit<'a>>,
}

libfuzzer_sys::fuzz_target!(|case: Case| {
    let len =
        if case.size >= 0xf0 { 120_000 + usize::from(case.len) } else { usize::from(case.len / 4) };
    let plaintext = sample::plaintext(len);
    let original = sample::encrypt(sample::builder().parity(case.percent % 100 + 1), plaintext);
    let mut file = original.clone();
    for &(block, field, value) in case.forgeries.iter().take(4) {
        let blocks = file.as_chunks_mut::<BLOCK>().0;
        let block = &mut blocks[usize::from(block) % blocks.len()];
        block[9 + usize::from(field % 24)] = value;
        let checksum = crc_fast::crc32_iscsi(&block[..BLOCK - 4]);
        block[BLOCK - 4..].copy_from_slice(&checksum.to_le_bytes());
    }
    edit::apply(&case.edits, &mut file, BLOCK);

    let decryptor = sample::decryptor();
    let outcomes = [
        Outcome::of(|output| decryptor.decrypt(Input::positioned(&file[..]), output)),
        Outcome::of(|output| decryptor.decrypt(Input::stream(case.cuts.of(&file)), output)),
        Outcome::of_reader(&decryptor, case.cuts.of(&file)),
    ];
    outcomes.iter().for_each(|outcome| outcome.assert_faithful_to(plaintext));

    let mut salvaged = Vec::new();
    let container = Container::open(Input::positioned(&file[..]).salvage(true));
    let _ = container.and_then(|container| decryptor.unlock(container)?.copy_to(&mut salvaged));
    assert!(salvaged.len() <= 2 * file.len());
    assert!(
        salvaged
            .iter()
            .enumerate()
            .all(|(at, &byte)| byte == 0 || plaintext.get(at) == Some(&byte))
    );

    let mut repaired = Vec::new();
    let report = Repairer::new(Input::stream(case.cuts.of(&file))).write(&mut repaired);
    if !case.forgeries.is_empty() {
        return;
    }
    match report {
        Ok(report) => {
            assert!(repaired == original && outcomes[1].error.is_none());
            assert!(!report.is_whole() || file.starts_with(&original));
        }
        Err(error) => assert!(original.starts_with(&repaired) && file != original, "{error}"),
    }
});
