use sivcrypt_format::*;
use sivcrypt_tests::pattern;

use crate::{
    HEADER, SEGMENT, SUITES, both_inputs, dead, decryptor, key, open, passphrase, seal, unlock,
};

fn rekey(input: Input, locks: EncryptorBuilder, old_slots: OldSlots) -> Result<Vec<u8>, Error> {
    let mut file = Vec::new();
    unlock(input).rekey(&locks.build()?, old_slots, &mut file).map(|()| file)
}

#[test]
fn slots_change_and_the_payload_does_not() {
    let (plaintext, identity) = (pattern(SEGMENT + 9), Identity::generate().unwrap());
    for (suite, old_slots) in SUITES.into_iter().zip([OldSlots::Replace, OldSlots::Keep]) {
        let file = seal(dead().suite(suite).key(key(1)), &plaintext);
        for input in both_inputs(&file) {
            // A recipient alone needs no seed here.
            let changed = rekey(input, dead().recipient(identity.recipient()), old_slots).unwrap();
            assert!(changed.ends_with(&file[HEADER..]));
            assert!(
                open(&Decryptor::new().identity(identity.clone()), &changed).unwrap() == plaintext
            );
            assert_eq!(open(&decryptor(), &changed).is_ok(), old_slots == OldSlots::Keep);
        }
    }
}

#[test]
fn armor_stays_armor() {
    let file = seal(dead().key(key(1)).armor(true), b"text");
    let changed = rekey(Input::stream(&file[..]), dead().key(key(2)), OldSlots::Replace).unwrap();
    assert!(changed.starts_with(b"-----BEGIN"));
    assert_eq!(open(&Decryptor::new().key(key(2)), &changed).unwrap(), b"text");
}

#[test]
fn adding_keeps_to_the_limits() {
    let file = seal(dead().key(key(1)).passphrase(passphrase("old")), b"");
    let add = |locks| rekey(Input::stream(&file[..]), locks, OldSlots::Keep);
    assert!(matches!(add(dead().passphrase(passphrase("new"))), Err(Error::SecondPassphrase)));
    assert!(add((0..253).map(key).fold(dead(), EncryptorBuilder::key)).is_ok());
    assert!(matches!(
        add((0..254).map(key).fold(dead(), EncryptorBuilder::key)),
        Err(Error::TooManySlots)
    ));
}
