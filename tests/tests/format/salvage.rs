//! Salvage past the end, and under a damaged header.

use sivcrypt_format::*;
use sivcrypt_tests::{Rng, is_emulated, pattern, random_bytes};

use crate::model::{self, PARAMS};
use crate::{
    HEADER, SEALED, SEGMENT, SUITES, both_inputs, dead, decryptor, key, key_bytes, passphrase,
    seal, unlock,
};

pub fn salvage(decryptor: &Decryptor, input: Input) -> Result<(Vec<u8>, Findings), Error> {
    let mut output = Vec::new();
    let findings = decryptor.unlock(Container::open(input.salvage(true))?)?.copy_to(&mut output)?;
    Ok((output, findings))
}

#[test]
fn bytes_after_the_end_cost_nothing() {
    let mut rng = Rng::with_seed(1);
    let lengths = [0, 1000, SEGMENT - 1, 2 * SEGMENT, 5 * SEGMENT + 77];
    for (len, suite) in lengths.into_iter().zip(SUITES.into_iter().cycle()) {
        let file = seal(dead().suite(suite).key(key(1)), &pattern(len));
        let tails = [
            vec![b'\n'],
            vec![0; 7],
            vec![0; 3 * SEALED],
            vec![0xff; 512],
            random_bytes(&mut rng, 99),
        ];
        for tail in tails {
            for input in both_inputs(&[&file[..], &tail].concat()) {
                let (output, findings) = salvage(&decryptor(), input).unwrap();
                assert!(output == pattern(len), "{len} bytes and {} more", tail.len());
                assert!(findings.lost().is_empty() && findings.end_fault().is_none());
                assert!(matches!(
                    findings.other_faults(),
                    [Error::TrailingBytes { stored_len, .. }] if *stored_len == file.len() as u64
                ));
                assert_eq!((findings.bytes(), findings.reached()), (len as u64, len as u64));
            }
        }
    }
}

#[test]
fn the_old_contents_of_a_device_are_not_read_to_their_end() {
    // The search goes from the longest length down.
    let plaintext = pattern(if is_emulated() { 2 * SEGMENT - 50 } else { SEGMENT + 60_000 });
    let file = seal(dead().key(key(1)), &plaintext);
    let old = [&file[..], &random_bytes(&mut Rng::with_seed(2), SEALED)].concat();
    let endless = std::io::Read::chain(&old[..], std::io::repeat(7));
    assert!(salvage(&decryptor(), Input::stream(endless)).unwrap().0 == plaintext);
}

#[test]
fn padding_is_seen_behind_damage() {
    let mut plaintext = pattern(2 * SEGMENT + 500);
    let mut file = [seal(dead().key(key(1)), &plaintext), vec![0; 300]].concat();
    file[HEADER + SEALED] ^= 1;
    plaintext[SEGMENT..2 * SEGMENT].fill(0);
    let (output, findings) = salvage(&decryptor(), Input::positioned(&file[..])).unwrap();
    assert!(output == plaintext && findings.lost().iter().eq([&(65536..131072)]));
}

#[test]
fn a_range_past_a_cut_tells_where_the_cut_is() {
    let file = seal(dead().key(key(1)), &pattern(20 * SEGMENT));
    for input in both_inputs(&file[..HEADER + 7 * SEALED + 116]) {
        let unlocked = unlock(input.salvage(true)).range(Offset::FromStart(900_000), None);
        let findings = unlocked.copy_to(std::io::sink()).unwrap();
        assert_eq!((findings.bytes(), findings.reached()), (0, 7 * 65536 + 100));
    }
}

#[test]
fn any_damaged_byte_outside_our_own_slot_is_survived() {
    let (plaintext, identity) = (pattern(300), Identity::generate().unwrap());
    let locks = dead().key(key(2)).key(key(1)).passphrase(passphrase("x")).context("c");
    let file = seal(locks.recipient(identity.recipient()), &plaintext);
    let header = 12 + 63 + 63 + 88 + 83 + 36;
    let readers = [
        (decryptor(), 78..138),
        (Decryptor::new().passphrase(passphrase("x")).max_kdf_memory(1 << 20), 141..226),
        (Decryptor::new().identity(identity), 229..309),
    ];
    for (reader, own_slot) in readers {
        let reader = reader.context("c");
        for position in (0..header).step_by(if is_emulated() { 37 } else { 1 }) {
            // Bodies are all alike, and the bytes that frame them are not.
            let frames =
                position < 15 || [75, 138, 226].iter().any(|at| (*at..at + 3).contains(&position));
            let values = if frames { &[0, 1, 2, 3, 60, 0xff][..] } else { &[!file[position]] };
            for &value in values.iter().filter(|&&value| value != file[position]) {
                let mut damaged = file.clone();
                damaged[position] = value;
                let result = salvage(&reader, Input::stream(&damaged[..]));
                if own_slot.contains(&position) {
                    assert!(matches!(result, Err(Error::DamagedHeader | Error::KdfTooCostly(_))));
                    continue;
                }
                let (output, findings) =
                    result.unwrap_or_else(|error| panic!("{position}: {error}"));
                assert!(output == plaintext && !findings.is_intact());
                assert!(matches!(findings.other_faults(), [Error::DamagedHeader]));
            }
        }
    }
}

#[test]
fn a_run_of_zeros_over_other_slots_and_a_segment_is_survived() {
    let mut plaintext = pattern(3 * SEGMENT);
    let mut file = seal(dead().key(key(2)).key(key(3)).key(key(1)), &plaintext);
    file[..138].fill(0);
    file[201..600].fill(0);
    plaintext[..SEGMENT].fill(0);
    for input in both_inputs(&file) {
        assert!(salvage(&decryptor(), input).unwrap().0 == plaintext);
    }
}

#[test]
fn a_damaged_header_serves_for_nothing_but_salvage() {
    let mut file = seal(dead().key(key(1)), b"text");
    file[HEADER - 1] ^= 1;
    let container = || Container::open(Input::positioned(&file[..]).salvage(true)).unwrap();
    let unlocked = || decryptor().unlock(container()).unwrap();
    let locks = dead().key(key(2)).build().unwrap();
    let errors = [
        container().claimed_len().unwrap_err(),
        unlocked().decrypt(Vec::new()).unwrap_err(),
        Rekeyer::new(Some(locks), OldSlots::Keep).prepare(&decryptor(), container()).unwrap_err(),
        Decryptor::new().key(key(2)).unlock(container()).unwrap_err(),
    ];
    assert!(errors.iter().all(|error| matches!(error, Error::DamagedHeader)), "{errors:?}");
}

#[test]
fn a_forged_or_newer_header_is_not_taken_for_damage() {
    let mut forged = seal(dead().key(key(1)), b"text");
    forged[HEADER - 5] ^= 1;
    model::repair_checksum(&mut forged[..HEADER]);
    assert!(matches!(salvage(&decryptor(), Input::stream(&forged[..])), Err(Error::NoMatch)));

    let slot = model::key_slot(&key_bytes(1), &[0; 12], &[6; 32]);
    let mut newer = [model::header(PARAMS, &[slot], &[6; 32]), vec![1; 40]].concat();
    newer[8] = 2;
    assert!(matches!(
        salvage(&decryptor(), Input::stream(&newer[..])),
        Err(Error::NewerVersion(2))
    ));
    newer[8] = 0;
    assert!(matches!(Container::open(Input::stream(&newer[..])), Err(Error::DamagedHeader)));
}
