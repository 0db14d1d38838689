//! No change to a file goes unnoticed, on any path that reads it.

use std::io::Read;

use sivcrypt_format::*;
use sivcrypt_tests::pattern;

use crate::{HEADER, SEALED, SEGMENT, SUITES, both_inputs, dead, decryptor, key, seal};

/// Returns the error, having checked that every path gives it and releases exactly `released`.
fn refusal(file: &[u8], released: &[u8]) -> Error {
    let mut output = Vec::new();
    let by_reader = decryptor().reader(file).and_then(|mut reader| {
        reader.read_to_end(&mut output).map_err(|error| error.downcast().unwrap())
    });
    let error = by_reader.unwrap_err();
    assert!(output == released);
    for input in both_inputs(file) {
        output.clear();
        assert_eq!(
            decryptor().threads(3).decrypt(input, &mut output).unwrap_err().to_string(),
            error.to_string()
        );
        assert!(output == released);
    }
    error
}

#[test]
fn every_flipped_bit_is_refused() {
    for suite in SUITES {
        let file = seal(dead().suite(suite).key(key(1)), &pattern(40));
        for bit in 0..8 * file.len() {
            let mut changed = file.clone();
            changed[bit / 8] ^= 1 << (bit % 8);
            match (bit / 8, refusal(&changed, b"")) {
                (..8, Error::DamagedHeader | Error::NotSivcrypt(_)) => {}
                (8, Error::NewerVersion(2..)) => {}
                (8, Error::DamagedHeader) if matches!(changed[8], 0 | 0x81) => {}
                (9..HEADER, Error::DamagedHeader | Error::TruncatedHeader)
                | (HEADER.., Error::BadEnd { .. }) => {}
                (byte, error) => panic!("byte {byte}: {error:?}"),
            }
        }
    }
}

#[test]
fn every_truncation_is_refused() {
    for suite in SUITES {
        let file = seal(dead().suite(suite).key(key(1)), &pattern(40));
        for len in 0..file.len() {
            match (len, refusal(&file[..len], b"")) {
                (0, Error::NotSivcrypt(Foreign::Empty)) | (1..HEADER, Error::TruncatedHeader) => {}
                (HEADER..127, Error::Truncated) | (127.., Error::BadEnd { .. }) => {}
                (_, error) => panic!("{len} bytes: {error:?}"),
            }
        }
    }
}

#[test]
fn dropped_repeated_swapped_and_appended_segments_are_refused() {
    for (suite, tail) in SUITES.into_iter().flat_map(|suite| [(suite, 0), (suite, 500)]) {
        let plaintext = pattern(3 * SEGMENT + tail);
        let file = seal(dead().suite(suite).key(key(1)), &plaintext);
        let segments: Vec<_> = file[HEADER..].chunks(SEALED).collect();
        let orders: [(&[usize], usize); 9] = [
            (&[1, 2, 3], 0),
            (&[0, 2, 3], 1),
            (&[0, 1, 3], 2),
            (&[0, 1, 2], 3),
            (&[0, 1, 1, 2, 3], 2),
            (&[0, 2, 1, 3], 1),
            (&[0, 1, 2, 3, 3], 3),
            (&[0, 1, 2, 3, 0], 3),
            (&[3], 0),
        ];
        for (order, good) in orders {
            let changed: Vec<u8> = file[..HEADER]
                .iter()
                .chain(order.iter().flat_map(|&index| segments[index]))
                .copied()
                .collect();
            let error = refusal(&changed, &plaintext[..good * SEGMENT]);
            assert!(
                matches!(
                    error,
                    Error::DamagedSegment { .. } | Error::BadEnd { .. } | Error::Truncated
                ),
                "{order:?}"
            );
        }
        assert!(matches!(
            refusal(&[&file, &[0][..]].concat(), &plaintext[..3 * SEGMENT]),
            Error::BadEnd { .. }
        ));
    }
}

#[test]
fn damage_is_placed_and_nothing_after_it_is_released() {
    let plaintext = pattern(30 * SEGMENT);
    let mut file = seal(dead().key(key(1)), &plaintext);
    file[HEADER + 13 * SEALED + 5] ^= 1;
    file[HEADER + 17 * SEALED] ^= 1;
    let Error::DamagedSegment { plaintext: lost, stored, .. } =
        refusal(&file, &plaintext[..13 * SEGMENT])
    else {
        panic!()
    };
    assert_eq!(lost, 13 * 65536..14 * 65536);
    assert_eq!(stored, 111 + 13 * 65552..111 + 14 * 65552);
}
