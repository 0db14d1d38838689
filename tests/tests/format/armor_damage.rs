//! Damage to armor costs the segments that it touches, as in a binary file.

use std::ops::Range;

use sivcrypt_format::*;
use sivcrypt_tests::{Rng, is_emulated, pattern, random_bytes};

use crate::salvage::salvage;
use crate::unreliable::Unreliable;
use crate::{SEGMENT, dead, decryptor, key, seal, unlock};

const LEN: usize = 4 * SEGMENT + 200;

fn armored(len: usize) -> String {
    String::from_utf8(seal(dead().key(key(1)).armor(true), &pattern(len))).unwrap()
}

/// What salvage loses. Every way of reading must agree, and give all else.
fn lost(text: &[u8], len: usize) -> Vec<Range<u64>> {
    let (output, findings) = salvage(&decryptor(), Input::positioned(text)).unwrap();
    let mut expected = pattern(len);
    for range in findings.lost() {
        expected[range.start as usize..range.end as usize].fill(0);
    }
    assert!(output == expected && findings.end_fault().is_none(), "{findings:?}");
    let cut_up = Input::stream(Unreliable::new(text, 1, 900));
    assert!(salvage(&decryptor(), cut_up).unwrap().0 == expected);
    findings.lost().to_vec()
}

fn segments(indices: Range<u64>) -> Vec<Range<u64>> {
    std::iter::once(indices.start * 65536..indices.end * 65536).collect()
}

#[test]
fn a_bad_sector_loses_its_segment_in_any_layout() {
    let (text, mut rng) = (armored(LEN), Rng::with_seed(1));
    let digits: String = text.lines().filter(|line| !line.starts_with('-')).collect();
    let wide: Vec<_> =
        digits.as_bytes().chunks(76).map(|line| str::from_utf8(line).unwrap()).collect();
    let marker = |at| text.lines().filter(|line| line.starts_with('-')).nth(at).unwrap();
    let layouts = [
        text.clone().into_bytes(),
        text.replace('\n', "\r\n> ").into_bytes(),
        text.replace('\n', "").into_bytes(),
        format!("{}\n{}\n{}\n", marker(0), wide.join("\n"), marker(1)).into_bytes(),
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for (number, layout) in layouts.iter().enumerate() {
        let mut sectors = vec![vec![0; 4096], vec![0xff; 4096]];
        // Without lines, nothing tells a random space from a typed one.
        sectors.extend((number != 2).then(|| random_bytes(&mut rng, 4096)));
        for sector in sectors {
            let mut damaged = layout.clone();
            damaged[layout.len() * 3 / 8 / 4096 * 4096..][..4096].copy_from_slice(&sector);
            assert_eq!(lost(&damaged, LEN), segments(1..2), "layout {number}");
            let verified = unlock(Input::stream(&damaged[..])).verify().unwrap();
            assert_eq!(verified.lost(), segments(1..2));
            assert!(matches!(verified.other_faults(), [Error::Armor(ArmorFault::BadBase64)]));
        }
    }
}

#[test]
fn a_run_of_zeros_longer_than_any_buffer_keeps_its_length() {
    let mut text = armored(LEN).into_bytes();
    text[100_000..250_000].fill(0);
    assert_eq!(lost(&text, LEN), segments(1..3));
}

#[test]
fn a_changed_newline_loses_nothing() {
    let text = armored(500).into_bytes();
    let newlines = (0..text.len()).filter(|&at| text[at] == b'\n');
    for at in newlines.step_by(if is_emulated() { 5 } else { 1 }) {
        for value in [b'J', b'*', b'=', b'-', 0] {
            let mut damaged = text.clone();
            damaged[at] = value;
            assert_eq!(lost(&damaged, 500), [], "{value} at {at}");
        }
    }
}

#[test]
fn any_changed_character_loses_at_most_its_segment() {
    let text = armored(SEGMENT + 300).into_bytes();
    for at in (1000..1070).step_by(if is_emulated() { 30 } else { 1 }) {
        for value in [b'\n', b' ', b'*', b'=', b'-', b'J'] {
            let mut damaged = text.clone();
            damaged[at] = value;
            let lost = lost(&damaged, SEGMENT + 300);
            assert!(lost.is_empty() || lost == segments(0..1), "{value} at {at}");
        }
    }
}

#[test]
fn a_stray_character_loses_nothing_but_fails_verifying() {
    let mut text = armored(LEN).into_bytes();
    text.insert(100_000, b'*');
    assert_eq!(lost(&text, LEN), []);
    let verified = unlock(Input::stream(&text[..])).verify();
    assert!(matches!(verified, Err(Error::Armor(ArmorFault::BadBase64))));
}

#[test]
fn irregular_but_valid_armor_verifies() {
    let (text, mut rng) = (armored(SEGMENT), Rng::with_seed(3));
    for _ in 0..if is_emulated() { 2 } else { 30 } {
        let mut edited = text.clone();
        for _ in 0..20 {
            let filler = ["\n", " ", "\r\n", "\n\n> "][rng.usize(..4)];
            edited.insert_str(rng.usize(30..edited.len() - 30), filler);
        }
        assert!(unlock(Input::stream(edited.as_bytes())).verify().unwrap().is_intact());
    }
}
