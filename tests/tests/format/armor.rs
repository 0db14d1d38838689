use std::io::{self, Read};

use base64::Engine;
use sivcrypt_format::*;
use sivcrypt_tests::pattern;

use crate::unreliable::Unreliable;
use crate::{SEGMENT, dead, decryptor, key, open, seal, unlock};

const BEGIN: &str = "-----BEGIN SIVCRYPT FILE-----";
const END: &str = "-----END SIVCRYPT FILE-----";

fn armored(len: usize) -> String {
    String::from_utf8(seal(dead().key(key(1)).armor(true), &pattern(len))).unwrap()
}

#[test]
fn armor_is_the_binary_file_in_lines_of_64() {
    for len in (0..=200).chain([5 * SEGMENT]) {
        let encoded =
            base64::prelude::BASE64_STANDARD.encode(seal(dead().key(key(1)), &pattern(len)));
        let lines: Vec<_> =
            encoded.as_bytes().chunks(64).map(|line| str::from_utf8(line).unwrap()).collect();
        assert!(armored(len) == format!("{BEGIN}\n{}\n{END}\n", lines.join("\n")));
        assert!(open(&decryptor(), armored(len).as_bytes()).unwrap() == pattern(len));
    }
}

#[test]
fn armor_opens_as_people_pass_it_on() {
    for len in [300, 301, 302] {
        let text = armored(len);
        let prefixed = |prefix: &str| {
            text.lines().map(|line| format!("{prefix}{line}\r\n")).collect::<String>()
        };
        let body: String = text.lines().filter(|line| !line.starts_with('-')).collect();
        let narrow: Vec<_> =
            body.as_bytes().chunks(7).map(|line| str::from_utf8(line).unwrap()).collect();
        let texts = [
            text.trim_end().into(),
            text.replace('\n', ""),
            text.replace('\n', " "),
            format!("{BEGIN}\n\n{}\n{END}", narrow.join("\n")),
            format!("backup: |\n{}next: 1\n", prefixed("    ")),
            format!("Grüße, ----- you wrote:\n{}-- \nsignature", prefixed("> >\u{a0}")),
        ];
        for text in texts {
            let marked = format!("\u{feff}{text}");
            let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| {
                text.encode_utf16().flat_map(order).collect::<Vec<u8>>()
            };
            let unmarked = open(&decryptor(), &utf16(&text, u16::to_le_bytes));
            assert!(matches!(unmarked, Err(Error::NotSivcrypt(_))));
            let forms = [
                utf16(&marked, u16::to_le_bytes),
                utf16(&marked, u16::to_be_bytes),
                marked.into(),
                text.into(),
            ];
            for bytes in forms {
                let mut output = Vec::new();
                decryptor()
                    .decrypt(Input::stream(Unreliable::new(&bytes, 1, 9)), &mut output)
                    .unwrap();
                assert!(output == pattern(len) && open(&decryptor(), &bytes).unwrap() == output);
            }
        }
    }
}

#[test]
fn broken_armor_is_refused_with_its_cause() {
    let (text, end) = (armored(300), format!("\n{END}"));
    let with = |position: usize, insert: &str| {
        format!("{}{insert}{}", &text[..position], &text[position..])
    };
    let cases = [
        (text.replace(END, ""), ArmorFault::MissingEnd),
        (text[..text.len() - 4].into(), ArmorFault::MissingEnd),
        (text[..300].into(), ArmorFault::MissingEnd),
        (text.replace(END, &text), ArmorFault::MissingEnd),
        (with(400, "*"), ArmorFault::BadBase64),
        (with(400, "===="), ArmorFault::BadBase64),
        (text.replace('=', ""), ArmorFault::BadBase64),
        (text.replace(&end, &format!("AAAA{end}")), ArmorFault::BadBase64),
        (text.repeat(2), ArmorFault::SecondBlock),
    ];
    for (broken, expected) in cases {
        let result = open(&decryptor(), broken.as_bytes());
        assert!(
            matches!(result, Err(Error::Armor(fault)) if fault == expected),
            "{result:?} for {broken}"
        );
    }
}

#[test]
fn endless_text_is_refused() {
    let text = armored(300);
    let after = |start: &str, byte| {
        decryptor().decrypt(Input::stream(start.as_bytes().chain(io::repeat(byte))), io::sink())
    };
    assert!(matches!(after("", b'x'), Err(Error::NotSivcrypt(Foreign::Unknown))));
    assert!(matches!(after(&text[..300], b'\n'), Err(Error::Armor(ArmorFault::TooMuchText))));
    assert!(matches!(after(&text, b'x'), Err(Error::Armor(ArmorFault::TooMuchText))));
    assert!(open(&decryptor(), ("x".repeat(1 << 20) + &text).as_bytes()).is_ok());
}

#[test]
fn salvage_gets_past_a_bad_character_and_a_missing_end() {
    let mut text = armored(3 * SEGMENT + 2000).into_bytes();
    text.truncate(text.len() - 1000);
    text[100_000..100_010].fill(b'*');
    let mut output = Vec::new();
    let findings = unlock(Input::stream(&text[..]).salvage(true)).copy_to(&mut output).unwrap();
    assert_eq!(findings.lost(), [65536..2 * 65536, 3 * 65536..findings.bytes()]);
    assert!(output[2 * SEGMENT..3 * SEGMENT] == pattern(3 * SEGMENT)[2 * SEGMENT..]);
}
