use sivcrypt_format::*;
use sivcrypt_tests::pattern;

use crate::answers::{stored, with_kit_key};
use crate::{
    HEADER, SEGMENT, SUITES, both_inputs, dead, decryptor, key, open, passphrase, seal, unlock,
};

pub fn rekey(input: Input, locks: EncryptorBuilder, old_slots: OldSlots) -> Result<Vec<u8>, Error> {
    let (rekeyer, mut file) = (Rekeyer::new(Some(locks.build()?), old_slots), Vec::new());
    rekeyer.prepare(&decryptor(), Container::open(input)?)?.write(&mut file).map(|()| file)
}

#[test]
fn slots_change_and_a_kept_payload_does_not() {
    let (plaintext, identity) = (pattern(SEGMENT + 9), Identity::generate().unwrap());
    let choices = [OldSlots::ReplaceKeepingPayload, OldSlots::Keep];
    for (suite, old_slots) in SUITES.into_iter().zip(choices) {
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
fn the_old_header_opens_nothing_once_its_slots_are_replaced() {
    for (len, suite) in [0, SEGMENT, 20 * SEGMENT + 9].into_iter().zip(SUITES.into_iter().cycle()) {
        let mut file = seal(dead().suite(suite).key(key(1)), &pattern(len));
        for input in both_inputs(&file) {
            let changed = rekey(input, dead().key(key(2)), OldSlots::Replace).unwrap();
            assert!(open(&Decryptor::new().key(key(2)), &changed).unwrap() == pattern(len));
            let spliced = [&file[..HEADER], &changed[HEADER..]].concat();
            assert!(
                unlock(spliced[..].into())
                    .verify()
                    .unwrap()
                    .lost()
                    .iter()
                    .all(|it| *it == (0..len as u64))
            );
            assert!(open(&decryptor(), &spliced).is_err());
        }
        file[HEADER] ^= 1;
        let damaged = rekey(file[..].into(), dead().key(key(2)), OldSlots::Replace);
        assert_eq!(damaged.unwrap_err().kind(), ErrorKind::Damaged);
    }
}

/// Whoever held the old key knows the old file key, the recipient and the noise.
#[test]
fn a_new_file_key_for_recipients_alone_needs_a_seed() {
    let (file, identity) = (seal(dead().key(key(1)), b"text"), Identity::generate().unwrap());
    let replace = |locks: EncryptorBuilder| {
        rekey(file[..].into(), locks.recipient(identity.recipient()), OldSlots::Replace)
    };
    assert!(matches!(replace(dead()), Err(Error::UntrustedGenerator)));
    let [first, second] =
        [(); 2].map(|()| replace(dead().seed(&Seed::generate().unwrap())).unwrap());
    assert_ne!(first[first.len() - 16..], second[second.len() - 16..]);
}

#[test]
fn a_post_quantum_recipient_and_a_classic_one_share_a_file_only_if_allowed() {
    let [classic, quantum] =
        [Identity::generate(), Identity::generate_post_quantum()].map(|it| it.unwrap().recipient());
    for (first, second) in [(&classic, &quantum), (&quantum, &classic)] {
        let one = || dead().key(key(1)).recipient(first.clone());
        assert!(matches!(one().recipient(second.clone()).build(), Err(Error::MixedRecipients)));
        let file = seal(one(), b"");
        let add = |allows| {
            let locks = dead().recipient(second.clone()).allow_mixed_recipients(allows);
            rekey(file[..].into(), locks, OldSlots::Keep)
        };
        assert!(matches!(add(false), Err(Error::MixedRecipients)));
        assert!(rekey(add(true).unwrap()[..].into(), dead().key(key(2)), OldSlots::Keep).is_ok());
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
        let old = seal(dead().key(key(1)).armor(true), &pattern(500));
        String::from_utf8(rekey(old[..].into(), locks, OldSlots::Replace).unwrap()).unwrap()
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
    assert!(add((2..255).map(key).fold(dead(), EncryptorBuilder::key)).is_ok());
    assert!(matches!(
        add((2..=255).map(key).fold(dead(), EncryptorBuilder::key)),
        Err(Error::TooManySlots)
    ));
}

#[test]
fn an_archive_keeps_its_place() {
    let archive = stored("series/end-mark-1");
    let open = |file| Container::open(Input::positioned(file)).unwrap();
    let place = open(&archive[..]).header().place().unwrap();
    for old_slots in [OldSlots::Replace, OldSlots::Keep] {
        let rekeyer = Rekeyer::new(dead().key(key(2)).build().ok(), old_slots);
        let prepared = rekeyer.prepare(&with_kit_key(), open(&archive[..])).unwrap();
        assert_eq!(prepared.header().place(), Some(place));
    }
}

#[test]
fn a_file_that_is_done_needs_no_old_credential() {
    let file = seal(dead().key(key(1)), b"text");
    for locks in [|| dead().key(key(2)), || dead().passphrase(passphrase("words"))] {
        let done = rekey(file[..].into(), locks(), OldSlots::Replace).unwrap();
        assert!(rekey(done[..].into(), locks(), OldSlots::Replace).unwrap() == done);
    }
}

#[test]
fn removing_drops_the_slots_that_open() {
    let (file, mut changed) = (seal(dead().key(key(2)).key(key(1)), b"text"), Vec::new());
    let container = Container::open(Input::positioned(&file[..])).unwrap();
    let prepared = Rekeyer::new(None, OldSlots::Remove).prepare(&decryptor(), container).unwrap();
    prepared.write(&mut changed).unwrap();
    assert!(matches!(open(&decryptor(), &changed), Err(Error::NoMatch)));
    assert_eq!(open(&Decryptor::new().key(key(2)), &changed).unwrap(), b"text");
}
