//! SKINNY-128-384 against its designers' answers, and against the reference.

use sivcrypt_research::{Backend, Rounds, Skinny};
use sivcrypt_tests::{Rng, needs_vectors, random_array, reference, vectors};

use crate::scheme::ROUNDS;

fn check(rounds: Rounds, tweakeys: &[[u8; 48]], plaintexts: &[[u8; 16]], ciphertexts: &[[u8; 16]]) {
    for backend in Backend::available() {
        let (skinny, mut blocks) = (Skinny::with_backend(rounds, backend), plaintexts.to_vec());
        skinny.encrypt_blocks(tweakeys, &mut blocks);
        assert_eq!(blocks, ciphertexts, "{backend:?}, {rounds:?}");
        skinny.decrypt_blocks(tweakeys, &mut blocks);
        assert_eq!(blocks, plaintexts, "{backend:?}, {rounds:?}");
    }
}

#[needs_vectors]
#[test]
fn known_answers() {
    for vector in vectors::load("skinny-128-384") {
        let wanted = vector.number("rounds") as usize;
        let (count, rounds) = ROUNDS.into_iter().find(|(count, _)| *count == wanted).unwrap();
        let (tweakey, plaintext) = (vector.array("tweakey"), vector.array("plaintext"));
        let ciphertext = vector.array("ciphertext");
        assert_eq!(reference::skinny::encrypt(count, &tweakey, plaintext), ciphertext);
        check(rounds, &[tweakey], &[plaintext], &[ciphertext]);
    }
}

/// From the appendix of the paper that defines SKINNY, so that a plain clone has an outside answer.
#[test]
fn the_designers_example() {
    let tweakey = "df889548cfc7ea52d296339301797449ab588a34a47f1ab2dfe9c8293fbea9a5\
                   ab1afac2611012cd8cef952618c3ebe8";
    let tweakey = hex::decode(tweakey).unwrap().try_into().unwrap();
    let plaintext = 0xa3994b66ad85a3459f44e92b08f550cb_u128.to_be_bytes();
    let ciphertext = 0x94ecf589e2017c601b38c6346a10dcfa_u128.to_be_bytes();
    assert_eq!(reference::skinny::encrypt(56, &tweakey, plaintext), ciphertext);
    check(Rounds::R56, &[tweakey], &[plaintext], &[ciphertext]);
}

#[test]
fn every_block_of_a_batch_has_its_own_tweakey() {
    let rng = &mut Rng::with_seed(3);
    for (count, rounds) in ROUNDS {
        let tweakeys: Vec<[u8; 48]> = (0..97).map(|_| random_array(rng)).collect();
        let plaintexts: Vec<[u8; 16]> = (0..97).map(|_| random_array(rng)).collect();
        let encrypt =
            |(tweakey, block): (_, &_)| reference::skinny::encrypt(count, tweakey, *block);
        let ciphertexts: Vec<_> = tweakeys.iter().zip(&plaintexts).map(encrypt).collect();
        for len in [0, 1, 7, 8, 9, 15, 16, 17, 24, 25, 31, 32, 33, 64, 97] {
            check(rounds, &tweakeys[..len], &plaintexts[..len], &ciphertexts[..len]);
        }
    }
}

#[test]
#[should_panic = "each block needs one tweakey"]
fn a_block_without_a_tweakey_is_refused() {
    Skinny::new(Rounds::R40).encrypt_blocks(&[[0; 48]], &mut [[0; 16]; 2]);
}
