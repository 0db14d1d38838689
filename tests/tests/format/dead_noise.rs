//! The generator repeats, the clock is stuck, and the attacker knows both.

use std::collections::HashSet;
use std::io::{self, IoSliceMut, Read};
use std::sync::atomic::{AtomicBool, Ordering};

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

/// No generator, no clock and no jitter.
fn bare() -> EncryptorBuilder {
    Encryptor::builder().key(key(1)).without_noise()
}

fn from_stream(builder: EncryptorBuilder, plaintext: &[u8]) -> Result<Vec<u8>, Error> {
    let mut file = Vec::new();
    builder.build()?.encrypt(Input::stream(plaintext), &mut file).map(|_| file)
}

#[test]
fn with_nothing_that_varies_streams_and_new_logs_are_refused() {
    let seed = Seed::generate().unwrap();
    for builder in [bare(), bare().seed(&seed), bare().counter(|_| None), bare().compress(3)] {
        let (encryptor, mut output) = (builder.build().unwrap(), Vec::new());
        let refusal = encryptor.encrypt(Input::stream(&b"x"[..]), &mut output);
        assert!(matches!(refusal, Err(Error::NothingVaries)) && output.is_empty());
        assert!(matches!(encryptor.writer(Vec::new()), Err(Error::NothingVaries)));
    }
    let (encryptor, mut log) = (bare().build().unwrap(), Vec::new());
    let refusal = encryptor.log_writer(LogEnd::default(), Vec::new());
    assert!(matches!(refusal, Err(Error::NothingVaries)));
    let first = dead().key(key(1)).build().unwrap();
    let mut run = first.log_writer(LogEnd::default(), &mut log).unwrap();
    std::io::Write::write_all(&mut run, b"x").unwrap();
    run.finish().unwrap();
    assert!(encryptor.log_writer(LogEnd::of(&log[..]).unwrap(), Vec::new()).is_ok());
}

#[test]
fn a_seed_that_advanced_or_a_counter_is_enough() {
    let (plaintext, seed) = (pattern(SEGMENT), Seed::generate().unwrap());
    let seeded = [seed.next(), seed].map(|seed| {
        let builder = bare().seed(&seed.advanced()).counter(|_| panic!("it is not needed"));
        from_stream(builder, &plaintext).unwrap()
    });
    let counted = [1, 2].map(|old| {
        from_stream(bare().counter(move |next| Some(next(&[old; 32]))), &plaintext).unwrap()
    });
    for [first, second] in [seeded, counted] {
        assert_unrelated(&first[15..], &second[15..]);
        assert!(open(&decryptor(), &first).unwrap() == plaintext);
    }
}

#[test]
fn with_nothing_that_varies_all_of_a_file_goes_into_its_key() {
    for compresses in [false, true] {
        let sealed = |plaintext: &[u8]| {
            let (builder, mut file) =
                (if compresses { bare().compress(3) } else { bare() }, vec![]);
            builder.build().unwrap().encrypt(Input::positioned(plaintext), &mut file).unwrap();
            assert!(open(&decryptor(), &file).unwrap() == plaintext);
            file
        };
        for len in [1, SEGMENT, SEGMENT + 1, 18 * SEGMENT] {
            let mut plaintext = pattern(len);
            let first = sealed(&plaintext);
            assert!(first == sealed(&plaintext), "the noise really is dead");
            plaintext[len - 1] ^= 1;
            assert_ne!(first[15..HEADER], sealed(&plaintext)[15..HEADER]);
        }
    }
}

/// Has other bytes in one segment, once that has been read.
struct Shifting(Vec<u8>, usize, AtomicBool);

impl ReadAt for &Shifting {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.len() as u64)
    }

    fn read_at(&self, buffers: &mut [IoSliceMut<'_>], offset: u64) -> io::Result<usize> {
        let Shifting(bytes, at, was_read) = self;
        let (offset, buffer) = (offset as usize, &mut buffers[0]);
        let len = (&bytes[offset.min(bytes.len())..]).read(buffer)?;
        if (offset..offset + len).contains(at) && was_read.swap(true, Ordering::Relaxed) {
            buffer[at - offset] ^= 1;
        }
        Ok(len)
    }
}

#[test]
fn a_second_pass_stops_before_the_first_segment_that_differs() {
    let builders = || [bare(), bare().deterministic(true), bare().compress(0)];
    for (builder, same) in builders().into_iter().zip(builders()) {
        let input = Shifting(pattern(60 * SEGMENT), 40 * SEGMENT + 5, false.into());
        let [mut cut, mut whole] = [Vec::new(), Vec::new()];
        let result = builder.build().unwrap().encrypt(Input::positioned(&input), &mut cut);
        assert!(matches!(result, Err(Error::InputChanged)));
        same.build().unwrap().encrypt(Input::positioned(&input.0[..]), &mut whole).unwrap();
        assert!(whole.starts_with(&cut));
    }
}

#[test]
fn deterministic_mode_takes_a_stream_of_up_to_64_mib() {
    let encryptor = bare().deterministic(true).build().unwrap();
    for len in [0, 5, SEGMENT, 3 * SEGMENT + 1] {
        let (plaintext, mut file) = (pattern(len), Vec::new());
        encryptor.encrypt(Input::positioned(&plaintext[..]), &mut file).unwrap();
        assert!(from_stream(bare().deterministic(true), &plaintext).unwrap() == file);
    }
    let zeros = |len| encryptor.encrypt(Input::stream(io::repeat(0).take(len)), io::sink());
    assert_eq!(zeros(64 << 20).unwrap(), 64 << 20);
    assert!(matches!(zeros((64 << 20) + 1), Err(Error::StreamTooLong)));
}
