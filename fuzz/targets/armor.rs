//! Armor opens however it was quoted, and gives one result however its reads are cut.
#![no_main]

use arbitrary::Arbitrary;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sivcrypt_format::*;
use sivcrypt_fuzz::cuts::Cuts;
use sivcrypt_fuzz::edit::{self, Edit, Place};
use sivcrypt_fuzz::encoding::Encoding;
use sivcrypt_fuzz::outcome::Outcome;
use sivcrypt_fuzz::sample;

const BEGIN: &str = "-----BEGIN SIVCRYPT FILE-----";
const END: &str = "-----END SIVCRYPT FILE-----";
const TEXT_LIMIT: usize = 1 << 20;

#[derive(Arbitrary, Debug)]
struct Case<'a> {
    len: u8,
    /// Large inputs are slow, so only a few of its values ask for one.
    size: u8,
    width: u8,
    style: u8,
    encoding: Encoding,
    cuts: Cuts,
    blank_run: (Place, i8),
    edits: Vec<Edit<'a>>,
}

impl Case<'_> {
    fn dress(&self, binary: &[u8]) -> String {
        let style = usize::from(self.style);
        let indent = ["", "  ", "> > ", "\t"][style % 4];
        let line_end = ["\n", "\r\n", "\r", " \u{a0}\n"][style / 4 % 4];
        let before = ["", "secret: |"][style / 16 % 2];
        let after = ["", "-- a signature"][style / 32 % 2];
        let digits = STANDARD.encode(binary);
        let width = usize::from(self.width).max(binary.len() / 1000) + 1;
        let body = digits.as_bytes().chunks(width).map(|line| str::from_utf8(line).unwrap());
        let lines: Vec<_> = [before, BEGIN].into_iter().chain(body).chain([END, after]).collect();
        lines.join(&[line_end, indent].concat())
    }
}

fn salvage(input: Input<'_>) -> (Vec<u8>, String) {
    let mut output = Vec::new();
    let findings = Container::open(input.salvage(true))
        .and_then(|container| sample::decryptor().unlock(container)?.copy_to(&mut output));
    (output, format!("{findings:?}"))
}

libfuzzer_sys::fuzz_target!(|case: Case| {
    let whole_segments = if case.size == 0xa5 { SEGMENT_SIZE - 2 } else { 0 };
    let plaintext = sample::plaintext(whole_segments + usize::from(case.len));
    let binary = sample::encrypt(sample::builder(), plaintext);
    let mut text = case.encoding.encode(&case.dress(&binary));
    if case.size == 0x5a && matches!(case.encoding, Encoding::Utf8 { .. }) {
        let (place, excess) = case.blank_run;
        let (front, back) = text.split_at(place.resolve(text.len(), 64));
        let blanks = vec![b' '; TEXT_LIMIT.saturating_add_signed(excess.into())];
        text = [front, &blanks, back].concat();
    }
    let untouched =
        case.encoding.is_readable() && case.edits.is_empty() && text.len() < TEXT_LIMIT / 2;
    edit::apply(&case.edits, &mut text, 64);

    let decryptor = sample::decryptor();
    let outcome = Outcome::of(|output| decryptor.decrypt(Input::positioned(&text[..]), output));
    outcome.assert_faithful_to(plaintext);
    assert!(!untouched || outcome.error.is_none(), "{:?}", outcome.error);
    let cut = || case.cuts.of(&text);
    match case.style >> 6 {
        0 => {
            outcome.assert_same_as(&Outcome::of(|out| decryptor.decrypt(Input::stream(cut()), out)))
        }
        1 => outcome.assert_same_as(&Outcome::of_reader(&decryptor, cut())),
        2 => {
            let (salvaged, findings) = salvage(Input::positioned(&text[..]));
            let (salvaged_from_cuts, findings_from_cuts) = salvage(Input::stream(cut()));
            assert_eq!(findings, findings_from_cuts);
            assert!(salvaged == salvaged_from_cuts && salvaged.starts_with(&outcome.released));
            for (index, segment) in salvaged.chunks(SEGMENT_SIZE).enumerate() {
                let truth = plaintext.chunks(SEGMENT_SIZE).nth(index);
                assert!(Some(segment) == truth || segment == vec![0; segment.len()]);
            }
        }
        _ => {
            let ours = sample::encrypt(sample::builder().armor(true), plaintext);
            let digits = STANDARD.encode(&binary);
            let lines = digits.as_bytes().chunks(64).collect::<Vec<_>>().join(&b'\n');
            assert!(ours == [BEGIN.as_bytes(), &lines, END.as_bytes(), b""].join(&b'\n'));
            outcome.assert_same_as(&Outcome::of_reader(&decryptor, cut()));
        }
    }
});
