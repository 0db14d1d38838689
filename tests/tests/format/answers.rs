//! What a container, its unlocked form and its reader tell of a file.

use std::io::{Read, Seek, SeekFrom, Write};

use sivcrypt_format::*;
use sivcrypt_tests::{kit, pattern};

use crate::{HEADER, SEGMENT, both_inputs, dead, key, passphrase, seal};

const ARCHIVE: &str = "series/end-mark-1";

pub fn stored(name: &str) -> Vec<u8> {
    kit::read(&format!("kit/{name}.siv"))
}

pub fn with_kit_key() -> Decryptor {
    Decryptor::new().key(Key::parse(&kit::read("v1/key.txt")).unwrap())
}

pub fn trusting(decryptor: Decryptor) -> Decryptor {
    decryptor.signer(Signer::parse_all(&kit::read("kit/signers.txt")).unwrap().remove(0))
}

pub fn unlocked<'a>(decryptor: &Decryptor, input: Input<'a>) -> Unlocked<'a> {
    decryptor.unlock(Container::open(input).unwrap()).unwrap()
}

#[test]
fn the_claimed_length_leaves_out_header_trailer_and_end_mark() {
    let archive = stored(ARCHIVE);
    for (file, expected) in [
        (stored("format-v1/two-segments"), Some(SEGMENT + 100)),
        (stored("signatures/good"), Some(100)),
        (stored("logs/two-runs"), Some(200)),
        (archive.clone(), Some(archive.len() - (HEADER + 68) - 16 - 8)),
        (stored("series/no-end-mark-1"), None),
        (stored("series/another-end-mark-1"), None),
    ] {
        for input in both_inputs(&file) {
            let claimed = Container::open(input).unwrap().claimed_len();
            assert_eq!(claimed.ok(), expected.map(|len| len as u64));
        }
    }
}

#[test]
fn a_check_of_signatures_alone_reports_what_it_covered() {
    let signing_key = SigningKey::parse(&kit::read("signed/signing-key.txt"), None).unwrap();
    let with_parity = seal(dead().key(key(1)).sign(signing_key).parity(5), &pattern(70_000));
    for (file, len, has_parity) in [
        (with_parity, 70_000, true),
        (stored("signatures/good"), 100, false),
        (stored("signatures/signed-archive-1"), 0, false),
    ] {
        let container = Container::open(Input::positioned(&file[..])).unwrap();
        let found = trusting(Decryptor::new()).verify_signature(container).unwrap();
        assert_eq!((found.bytes(), found.reached()), (len, len));
        assert_eq!((found.signature_verified(), found.repair().is_some()), (true, has_parity));
    }
}

#[test]
fn only_a_secret_or_a_signer_makes_the_writer_known() {
    let identity = || Identity::parse_all(&kit::read("v1/x25519.txt")).unwrap().remove(0);
    let all = Decryptor::new().identity(identity()).key(key(1)).passphrase(passphrase("words"));
    let all = all.key(key(2));
    let seed = Seed::generate().unwrap();
    let for_identity = || dead().recipient(identity().recipient()).seed(&seed);
    let signing_key = SigningKey::parse(&kit::read("signed/signing-key.txt"), None).unwrap();
    for (builder, decryptor, opened_by, is_known) in [
        (for_identity(), all.clone(), Some(0), false),
        (for_identity().sign(signing_key.clone()), all.clone(), Some(0), false),
        (for_identity().sign(signing_key), trusting(all.clone()), Some(0), true),
        (for_identity().key(key(1)), all.clone(), Some(1), true),
        (dead().key(key(2)).key(key(1)), all.clone(), Some(1), true),
        (dead().key(key(2)), all.clone(), Some(2), true),
        (dead().passphrase(passphrase("words")), all.clone(), None, true),
    ] {
        let file = seal(builder, b"text");
        let open = unlocked(&decryptor, Input::positioned(&file[..]));
        assert_eq!((open.opened_by(), open.is_from_a_known_writer()), (opened_by, is_known));
    }
}

#[test]
fn an_unlocked_file_tells_of_its_frames_its_place_and_a_salvage() {
    for (name, is_archive) in [(ARCHIVE, true), ("format-v1/good", false)] {
        for salvages in [false, true] {
            let file = stored(name);
            let open = unlocked(&with_kit_key(), Input::positioned(&file[..]).salvage(salvages));
            assert_eq!((open.has_frames(), open.place().is_some()), (is_archive, is_archive));
            assert_eq!(open.salvages(), salvages);
        }
    }
}

#[test]
fn a_reopener_takes_no_other_header_on_trust() {
    let names = ["good", "bad-mac", "bad-checksum", "suite-2"];
    let [good, bad_mac, bad_checksum, other] = names.map(|it| stored(&format!("format-v1/{it}")));
    let reopen = unlocked(&with_kit_key(), Input::positioned(&good[..])).reopener();
    let verify = |file| reopen(Container::open(Input::positioned(file).salvage(true))?)?.verify();
    for file in [&good, &other] {
        assert!(verify(&file[..]).is_ok_and(|found| found.is_intact() && found.bytes() == 100));
    }
    assert!(matches!(verify(&bad_mac[..]), Err(Error::NoMatch)));
    assert!(matches!(verify(&bad_checksum[..]).unwrap().other_faults(), [Error::DamagedHeader]));
}

#[test]
fn a_stream_can_seek_once_it_is_spooled_and_a_log_never() {
    for (name, can_seek) in
        [("format-v1/good", true), ("frames/padded", true), ("logs/two-runs", false)]
    {
        let file = stored(name);
        let [positioned, stream] = both_inputs(&file);
        assert_eq!(with_kit_key().reader(positioned).unwrap().is_seekable(), can_seek);
        let mut reader = with_kit_key().reader(stream).unwrap();
        assert!(!reader.is_seekable());
        assert_eq!((reader.spool().is_ok(), reader.is_seekable()), (can_seek, can_seek));
        assert_eq!(reader.seek(SeekFrom::End(-10)).ok(), can_seek.then_some(90));
    }
}

#[test]
fn a_withheld_file_is_proven_before_any_part_of_it_is_given() {
    let (forged, decryptor) = (stored("signatures/other-segments"), trusting(with_kit_key()));
    let open = || unlocked(&decryptor, Input::positioned(&forged[..])).withheld(true);
    assert!(matches!(open().reader().unwrap().select(0..10), Err(Error::BadSignature)));
    assert!(open().reader().unwrap().seek(SeekFrom::End(0)).is_err());
    // A whole read takes one pass, and fails only at its end.
    let mut released = Vec::new();
    assert!(matches!(open().decrypt(&mut released), Err(Error::BadSignature)));
    assert_eq!(released.len(), SEGMENT);

    let forged = stored("signatures/archive-with-a-bad-trailer-1");
    let open = unlocked(&decryptor, Input::positioned(&forged[..])).withheld(true);
    assert!(matches!(open.reader().unwrap().index(), Err(Error::BadSignature)));
}

#[test]
fn a_stream_gives_its_index_only_after_a_whole_read_that_kept_it() {
    let file = stored(ARCHIVE);
    for (keeps, reads) in [(true, true), (true, false), (false, true)] {
        let mut reader = with_kit_key().reader(Input::stream(&file[..])).unwrap();
        if keeps {
            reader.keep_index();
        }
        if reads {
            reader.read_to_end(&mut Vec::new()).unwrap();
            assert!(reader.findings().is_archive());
        }
        assert_eq!(reader.index().is_ok(), keeps && reads);
    }
}

#[test]
fn the_position_follows_a_copy_and_a_loss() {
    let file = stored("format-v1/two-segments");
    let mut reader = with_kit_key().reader(Input::positioned(&file[..])).unwrap();
    reader.select(10..500).unwrap();
    reader.copy_to(Vec::new()).unwrap();
    assert_eq!(reader.stream_position().unwrap(), 500);

    let file = stored("format-v1/first-segment-changed");
    let mut reader = with_kit_key().reader(Input::positioned(&file[..]).salvage(true)).unwrap();
    reader.select(10..u64::MAX).unwrap();
    let error = reader.read(&mut [0]).unwrap_err().downcast().unwrap();
    assert!(matches!(error, Error::Lost(lost) if lost == (10..SEGMENT as u64)));
    assert_eq!(reader.stream_position().unwrap(), SEGMENT as u64);
}

#[test]
fn a_reopener_keeps_apart_two_places_that_share_a_file_key() {
    let signing_key = SigningKey::generate().unwrap();
    let encryptor = dead().key(key(1)).sign(signing_key).compress(1).build().unwrap();
    let (series, label, parent, time, has_patches) = Default::default();
    let [first, second] = [1, 2].map(|number| {
        let mut writer = encryptor.writer(Vec::new()).unwrap();
        writer.set_place(Place { series, number, label, parent, time, has_patches }).unwrap();
        writer.write_all(b"text").unwrap();
        writer.finish().unwrap()
    });
    let reopen = crate::unlock(Input::positioned(&first[..])).reopener();
    let other = reopen(Container::open(Input::positioned(&second[..])).unwrap()).unwrap();
    assert!(other.verify().unwrap().signature_verified());
}

#[test]
fn a_check_with_signers_still_lists_the_damage() {
    let mut file = stored("signatures/good-range");
    file[1000] ^= 1;
    let found = unlocked(&trusting(with_kit_key()), Input::positioned(&file[..])).verify().unwrap();
    assert_eq!((found.lost().first(), found.signature_verified()), (Some(&(0..65_536)), false));
}

#[test]
fn a_salvage_tells_a_cut_in_what_follows_the_last_segment() {
    let faults_of_cut = |name| {
        let file = stored(name);
        let input = Input::positioned(&file[..file.len() - 3]).salvage(true);
        unlocked(&with_kit_key(), input).verify().unwrap().other_faults().to_vec()
    };
    assert!(matches!(faults_of_cut("signatures/good")[..], [Error::BadSignature]));
    assert!(matches!(faults_of_cut(ARCHIVE)[..], [Error::NoEndMark]));
}
