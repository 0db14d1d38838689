//! The generator repeats, the clock is stuck, and the attacker knows both.

use std::collections::HashSet;

use sivcrypt_format::*;
use sivcrypt_tests::pattern;

use crate::{HEADER, SEALED, SEGMENT, SUITES, dead, decryptor, key, open, passphrase, seal};

/// Related ciphertexts would share runs of bytes, or have a visible XOR.
fn assert_unrelated(a: &[u8], b: &[u8]) {
    let blocks: HashSet<_> = a.chunks_exact(12).collect();
    assert!(!b.chunks_exact(12).any(|block| blocks.contains(block)));
    let differing = a.iter().zip(b).map(|(a, b)| (a ^ b).count_ones() as f64).sum::<f64>()
        / (8 * a.len()) as f64;
    assert!((0.49..0.51).contains(&differing), "{differing}");
}

#[test]
fn other_keys_contexts_or_first_segments_give_unrelated_files() {
    for suite in SUITES {
        let (plaintext, with_key) =
            (pattern(2 * SEGMENT + 9), |number| dead().suite(suite).key(key(number)));
        let file = seal(with_key(1), &plaintext);
        assert!(file == seal(with_key(1), &plaintext), "the noise really is dead");
        let mut other = plaintext.clone();
        other[SEGMENT - 1] ^= 1;
        for different in [
            seal(with_key(2), &plaintext),
            seal(with_key(1).context("x"), &plaintext),
            seal(with_key(1), &other),
        ] {
            assert_unrelated(&file[15..], &different[15..]);
        }
    }
}

#[test]
fn files_part_for_good_at_their_first_difference_and_cannot_be_spliced() {
    for suite in SUITES {
        let mut plaintext = pattern(6 * SEGMENT + 100);
        let first = seal(dead().suite(suite).key(key(1)), &plaintext);
        plaintext[2 * SEGMENT + 7] ^= 1;
        let second = seal(dead().suite(suite).key(key(1)), &plaintext);
        let boundary = |index| HEADER + index * SEALED;
        assert!(first[..boundary(2)] == second[..boundary(2)]);
        assert_unrelated(&first[boundary(2)..], &second[boundary(2)..]);
        for index in 3..=6 {
            let spliced = [&first[..boundary(index)], &second[boundary(index)..]].concat();
            assert!(matches!(
                open(&decryptor(), &spliced),
                Err(Error::DamagedSegment { .. } | Error::BadEnd { .. })
            ));
        }
    }
}

#[test]
fn seeds_keep_files_for_recipients_apart() {
    for identity in [Identity::generate().unwrap(), Identity::generate_post_quantum().unwrap()] {
        let (plaintext, seed) = (pattern(SEGMENT), Seed::generate().unwrap());
        let under =
            |seed: &Seed| seal(dead().recipient(identity.recipient()).seed(seed), &plaintext);
        let file = under(&seed);
        assert!(file == under(&seed), "the KEM draws nothing of its own");
        assert_unrelated(&file[15..], &under(&seed.next())[15..]);
        assert_unrelated(&file[15..], &under(&Seed::generate().unwrap())[15..]);
        assert!(open(&Decryptor::new().identity(identity), &file).unwrap() == plaintext);
    }
}

#[test]
fn recipients_alone_need_a_seed_or_trust() {
    let recipient = Identity::generate().unwrap().recipient();
    let attempt = |builder: EncryptorBuilder| {
        builder.recipient(recipient.clone()).build()?.encrypt(Input::stream(&b""[..]), Vec::new())
    };
    assert!(matches!(attempt(Encryptor::builder()), Err(Error::UntrustedGenerator)));
    assert!(matches!(attempt(dead().trust_rng(true)), Err(Error::UntrustedGenerator)));
    assert!(matches!(
        dead().recipient(recipient.clone()).build().unwrap().writer(Vec::new()),
        Err(Error::UntrustedGenerator)
    ));
    for builder in [
        Encryptor::builder().trust_rng(true),
        dead().key(key(1)),
        dead().passphrase(passphrase("x")),
    ] {
        assert_eq!(attempt(builder).unwrap(), 0);
    }
}

#[test]
fn live_noise_makes_every_file_differ() {
    let (encryptor, plaintext) =
        (Encryptor::builder().key(key(1)).build().unwrap(), pattern(SEGMENT));
    let [mut first, mut second] = [Vec::new(), Vec::new()];
    encryptor.encrypt(Input::stream(&plaintext[..]), &mut first).unwrap();
    encryptor.encrypt(Input::stream(&plaintext[..]), &mut second).unwrap();
    assert_unrelated(&first[15..], &second[15..]);
}
