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
fn armor_keeps_the_text_around_it() {
    let block = |locks: EncryptorBuilder| {
        let mut block = Vec::new();
        let old = seal(dead().key(key(1)).armor(true), &pattern(500));
        decryptor()
            .rekey(Input::stream(&old[..]), &locks.build().unwrap(), OldSlots::Replace, &mut block)
            .unwrap();
        String::from_utf8(block).unwrap()
    };
    let dressings: [fn(&str) -> Vec<u8>; 4] = [
        |block| format!("notes\n{block}more\n").into(),
        |block| format!("Zoë: |\r\n  {}next: 1", block.replace('\n', "\r\n  ")).into(),
        |block| block.replace('\n', "").into(),
        |block| format!("\u{feff}€ {block}€").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    let (old, new) = (block(dead().key(key(1))), block(dead().key(key(2))));
    for dress in dressings {
        for input in both_inputs(&dress(&old)) {
            assert!(rekey(input, dead().key(key(2)), OldSlots::Replace).unwrap() == dress(&new));
        }
    }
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
