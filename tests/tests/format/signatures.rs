//! What a signature lets through, and the forgeries that it must stop.

use std::io::{Cursor, IoSliceMut, Read, Seek, SeekFrom, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use sivcrypt_format::CredentialError::*;
use sivcrypt_format::*;
use sivcrypt_tests::{is_emulated, pattern};

use crate::salvage::salvage;
use crate::unreliable::Unreliable;
use crate::{
    HEADER, SEALED, SEGMENT, both_inputs, dead, decryptor, key, key_bytes, model, open, seal,
    unlock,
};

/// A header with one key slot and a signature, and where the signature's body is in it.
const SIGNED_HEADER: usize = HEADER + 131;
const SLOT: std::ops::Range<usize> = 78..206;
const PARAMS: &[u8] = &[1, 1, 4];

fn signed(by: &SigningKey, len: usize) -> Vec<u8> {
    seal(dead().key(key(1)).sign(by.clone()), &pattern(len))
}

fn trusting(by: &SigningKey) -> Decryptor {
    decryptor().signer(by.signer())
}

/// What anyone with the key learns.
fn file_key(file: &[u8]) -> Vec<u8> {
    let kek = model::derive(&key_bytes(1), "key slot", b"");
    model::decrypt(&kek, &file[15..27], PARAMS, &file[27..75])
}

/// A file that is right in all but its signatures.
fn forge(file_key: &[u8], signature_slot: &[u8], plaintext: &[u8], trailer: &[u8]) -> Vec<u8> {
    let kek = model::derive(&key_bytes(1), "key slot", b"");
    let key_slot = [&[0; 12][..], &model::encrypt(&kek, &[0; 12], PARAMS, file_key)].concat();
    let mut file = model::header(PARAMS, &[(5, signature_slot.to_vec()), (1, key_slot)], file_key);
    let (payload_key, mut tag) = (model::derive(file_key, "payload", PARAMS), vec![0; 16]);
    for (index, data) in (0u128..).zip(plaintext.chunks(SEGMENT)) {
        file.extend(model::encrypt(&payload_key, &index.to_le_bytes(), &tag, data));
        tag = file[file.len() - 16..].to_vec();
    }
    [&file, trailer].concat()
}

/// Every way to read a whole file gives this error, having released this much.
#[track_caller]
fn assert_refused(reader: &Decryptor, file: &[u8], released: usize, expected: &Error) {
    let mut output = Vec::new();
    let by_reader = reader.reader(file).and_then(|mut reader| {
        reader.read_to_end(&mut output).map_err(|error| error.downcast().unwrap())
    });
    assert_eq!(
        (by_reader.unwrap_err().to_string(), output.len()),
        (expected.to_string(), released)
    );
    for input in both_inputs(file) {
        output.clear();
        let error = reader.decrypt(input, &mut output).unwrap_err();
        assert_eq!((error.to_string(), output.len()), (expected.to_string(), released));
    }
}

fn without_key(by: &SigningKey, input: Input) -> Result<Findings, Error> {
    Decryptor::new().signer(by.signer()).verify_signature(Container::open(input)?)
}

#[test]
fn every_way_of_writing_and_reading_agrees() {
    let camera = SigningKey::generate().unwrap();
    let near_an_end = [SEGMENT - 81, SEGMENT - 80, SEGMENT - 64, SEGMENT - 1, SEGMENT];
    for len in [0, 1, 21 * SEGMENT + 5].into_iter().chain(near_an_end) {
        let (file, plaintext) = (signed(&camera, len), pattern(len));
        assert_eq!(file.len(), SIGNED_HEADER + len + 16 * (len / SEGMENT + 1) + 64);
        let encryptor = dead().key(key(1)).sign(camera.clone()).threads(3).build().unwrap();
        let (mut writer, mut piped) = (encryptor.writer(Vec::new()).unwrap(), Vec::new());
        writer.write_all(&plaintext).unwrap();
        encryptor.encrypt(Input::stream(&plaintext[..]), &mut piped).unwrap();
        assert!(writer.finish().unwrap() == file && piped == file);

        let cut_up = || Unreliable::new(&file, 1, if len > SEGMENT { 9000 } else { 90 });
        let inputs = || both_inputs(&file).into_iter().chain([Input::stream(cut_up())]);
        for (input, keyless) in inputs().zip(inputs()) {
            let (output, findings) = salvage(&trusting(&camera), input).unwrap();
            assert!(output == plaintext && findings.is_intact() && findings.signature_verified());
            assert_eq!(without_key(&camera, keyless).unwrap().bytes(), len as u64);
        }
        let mut restored = Vec::new();
        trusting(&camera)
            .reader(Input::stream(cut_up()))
            .unwrap()
            .read_to_end(&mut restored)
            .unwrap();
        assert!(restored == plaintext && open(&decryptor(), &file).unwrap() == plaintext);
        assert_eq!(
            Container::open(Input::stream(&file[..])).unwrap().claimed_len().unwrap(),
            len as u64
        );
    }
}

#[test]
fn an_unsigned_file_or_another_signer_gives_nothing() {
    let [camera, stranger] = [(); 2].map(|()| SigningKey::generate().unwrap());
    let (unsigned, other) = (seal(dead().key(key(1)), b"planted"), signed(&stranger, 10));
    assert_refused(&trusting(&camera), &unsigned, 0, &Error::Unsigned);
    assert_refused(&trusting(&camera), &other, 0, &Error::OtherSigner);
    assert!(matches!(without_key(&camera, Input::stream(&unsigned[..])), Err(Error::Unsigned)));
    assert!(matches!(without_key(&camera, Input::stream(&other[..])), Err(Error::OtherSigner)));
    assert!(open(&trusting(&camera).signer(stranger.signer()), &other).is_ok());
}

#[test]
fn a_signature_cannot_move_to_another_file_key() {
    let camera = SigningKey::generate().unwrap();
    let file = signed(&camera, 10);
    let forged = forge(&[9; 32], &file[SLOT], b"planted", &file[file.len() - 64..]);
    for reader in [decryptor(), trusting(&camera)] {
        assert_refused(&reader, &forged, 0, &Error::BadSignature);
    }
}

#[test]
fn someone_who_can_open_the_file_cannot_change_it() {
    let (camera, len) = (SigningKey::generate().unwrap(), 2 * SEGMENT + 10);
    let file = signed(&camera, len);
    let forge = |plaintext: &[u8]| {
        forge(&file_key(&file), &file[SLOT], plaintext, &file[file.len() - 64..])
    };
    // The slot may stand anywhere.
    assert!(open(&trusting(&camera), &forge(&pattern(len))).unwrap() == pattern(len));

    let mut changed = pattern(len);
    changed[5] ^= 1;
    for (plaintext, released) in
        [(changed, 2 * SEGMENT), (pattern(SEGMENT + 1), SEGMENT), (pattern(9), 0)]
    {
        let forged = forge(&plaintext);
        assert_refused(&decryptor(), &forged, released, &Error::BadSignature);
        assert_refused(&trusting(&camera), &forged, 0, &Error::BadSignature);
        for (input, is_withheld) in both_inputs(&forged)
            .into_iter()
            .zip([true, false])
            .chain(both_inputs(&forged).into_iter().zip([false, true]))
        {
            let unlocked = trusting(&camera).unlock(Container::open(input).unwrap()).unwrap();
            let range = unlocked.withheld(is_withheld).range(Offset::FromStart(1), Some(5));
            assert!(matches!(range.reader(), Err(Error::BadSignature)));
        }
        assert!(matches!(
            salvage(&trusting(&camera), forged[..].into()),
            Err(Error::SalvageUnproven)
        ));
        for (input, keyless) in both_inputs(&forged).into_iter().zip(both_inputs(&forged)) {
            let findings = unlock(input).verify().unwrap();
            assert!(matches!(findings.other_faults(), [Error::BadSignature]));
            assert!(matches!(without_key(&camera, keyless), Err(Error::BadSignature)));
        }
        let range = unlock(Input::positioned(&forged[..])).range(Offset::FromStart(1), None);
        assert!(!range.verify().unwrap().signature_verified());
        // Asking for the length first must not spare a whole read its check.
        let mut reader = decryptor().reader(Cursor::new(&forged)).unwrap();
        let whole = reader.seek(SeekFrom::End(0)).and_then(|_| reader.rewind());
        assert!(whole.and_then(|()| reader.read_to_end(&mut Vec::new())).is_err());
    }
}

/// Has other bytes from some moment on.
struct Swapped(Vec<u8>, Vec<u8>, AtomicBool);

impl ReadAt for Swapped {
    fn size(&self) -> std::io::Result<u64> {
        self.0.size()
    }

    fn read_at(&self, buffers: &mut [IoSliceMut<'_>], offset: u64) -> std::io::Result<usize> {
        if self.2.load(Ordering::Relaxed) { &self.1 } else { &self.0 }.read_at(buffers, offset)
    }
}

#[test]
fn a_second_read_is_held_to_the_bytes_that_were_checked() {
    let (camera, len) = (SigningKey::generate().unwrap(), 2 * SEGMENT + 10);
    let file = signed(&camera, len);
    let forged = forge(&file_key(&file), &file[SLOT], &vec![7; len], &file[file.len() - 64..]);
    for salvages in [false, true] {
        let (input, mut output) = (Swapped(file.clone(), forged.clone(), false.into()), Vec::new());
        let mut reader =
            trusting(&camera).reader(Input::positioned(&input).salvage(salvages)).unwrap();
        input.2.store(true, Ordering::Relaxed);
        reader.seek(SeekFrom::Start(SEGMENT as u64)).unwrap();
        assert!(
            matches!(reader.copy_to(&mut output), Err(Error::InputChanged)) && output.is_empty()
        );
    }
}

#[test]
fn a_signature_cannot_be_stripped_doubled_or_renamed() {
    let [camera, stranger] = [(); 2].map(|()| SigningKey::generate().unwrap());
    let file = signed(&camera, 10);
    let (file_key, key_slot) = (file_key(&file), (1, file[15..75].to_vec()));
    let with = |params, slots: &[_]| {
        [&model::header(params, slots, &file_key), &file[SIGNED_HEADER..]].concat()
    };
    let slot = (5, file[SLOT].to_vec());
    for slots in [vec![key_slot.clone()], vec![key_slot.clone(), slot.clone(), slot.clone()]] {
        assert_refused(&decryptor(), &with(PARAMS, &slots), 0, &Error::DamagedHeader);
    }
    assert_refused(
        &decryptor(),
        &with(model::PARAMS, &[key_slot.clone(), slot.clone()]),
        0,
        &Error::NoMatch,
    );

    let strangers = signed(&stranger, 10);
    let identity_point = std::array::from_fn::<u8, 32, _>(|index| u8::from(index == 0));
    let bodies = [
        [&strangers[SLOT][..32], &slot.1[32..]].concat(),
        // A key of small order, with a signature that a lax check takes for any message.
        [&identity_point, &slot.1[32..64], &identity_point, &[0; 32]].concat(),
    ];
    for body in bodies {
        assert_refused(
            &decryptor(),
            &with(PARAMS, &[key_slot.clone(), (5, body)]),
            0,
            &Error::BadSignature,
        );
    }
}

#[test]
fn every_damaged_or_missing_byte_is_refused_with_and_without_a_key() {
    let camera = SigningKey::generate().unwrap();
    let file = signed(&camera, 10);
    for at in (0..file.len()).step_by(if is_emulated() { 41 } else { 3 }) {
        let mut damaged = file.clone();
        damaged[at] ^= 0x10;
        for bad in [&damaged, &file[..at]] {
            assert!(
                open(&decryptor(), bad).is_err()
                    && without_key(&camera, Input::stream(bad)).is_err()
            );
        }
    }
}

#[test]
fn changing_keys_keeps_the_signature() {
    let [camera, operator] = [(); 2].map(|()| SigningKey::generate().unwrap());
    for old_slots in [OldSlots::Replace, OldSlots::Keep] {
        let locks = dead().key(key(2)).sign(operator.clone());
        let changed =
            crate::rekey::rekey(signed(&camera, 10)[..].into(), locks, old_slots).unwrap();
        assert_eq!(
            open(&Decryptor::new().key(key(2)).signer(camera.signer()), &changed).unwrap(),
            pattern(10)
        );
    }
}

#[test]
fn salvage_keeps_what_a_cut_or_padding_or_damaged_header_leaves() {
    let (camera, len) = (SigningKey::generate().unwrap(), SEGMENT + 20);
    let file = signed(&camera, len);
    let mut bad_mac = file.clone();
    bad_mac[SIGNED_HEADER - 10] ^= 1;
    let cases = [
        (file[..file.len() - 1].to_vec(), len),
        (file[..SIGNED_HEADER + SEALED + 3].to_vec(), SEGMENT),
        ([&file[..], &[0; 500]].concat(), len),
        ([&file[..], b"\n"].concat(), len),
    ];
    assert!(salvage(&trusting(&camera), bad_mac[..].into()).unwrap().0 == pattern(len));
    for (damaged, kept) in cases {
        for input in both_inputs(&damaged) {
            let (output, findings) = salvage(&decryptor(), input).unwrap();
            assert!(output == pattern(kept) && !findings.is_intact(), "{findings:?}");
        }
        assert!(matches!(
            salvage(&trusting(&camera), damaged[..].into()),
            Err(Error::SalvageUnproven)
        ));
    }
    let mut bad_slot = file.clone();
    bad_slot[SLOT.end - 9] ^= 1;
    assert!(salvage(&decryptor(), Input::stream(&bad_slot[..])).unwrap().0 == pattern(len));
    assert!(matches!(
        salvage(&trusting(&camera), Input::stream(&bad_slot[..])),
        Err(Error::BadSignature)
    ));
}

#[test]
fn signers_are_read_as_openssh_lists_them() {
    let camera = SigningKey::generate().unwrap();
    let (line, rsa) = (camera.signer().to_string(), "ssh-rsa AAAAB3NzaC1yc2E old");
    let other = SigningKey::generate().unwrap().signer();
    let accepted = [
        (line.clone(), None),
        (
            format!("\u{feff}# fleet\r\n\r\n{rsa}\r\n  {line}\troot at cam 1 \r\n"),
            Some("root at cam 1"),
        ),
        (format!("restrict,command=\"a \\\" ssh-ed25519 b\",no-pty {line} cam"), Some("cam")),
        (format!("no-agent-forwarding {line} cam"), Some("cam")),
        (format!("cam@site,cam {line} comment"), Some("cam@site,cam")),
        (format!("\"cam 1\" namespaces=\"git,s?v*\" {line}"), Some("cam 1")),
        (
            format!("old valid-before=\"20200101\" {other}\n@revoked * {other}\nme {line}"),
            Some("me"),
        ),
        (format!("ssh-host {line}"), Some("ssh-host")),
        (format!("\"{line}\""), None),
    ];
    for (text, name) in accepted {
        let [signer] = &Signer::parse_all(text.as_bytes()).unwrap()[..] else { panic!("{text}") };
        assert_eq!((signer.to_string(), signer.name()), (line.clone(), name));
    }
    let refused = [
        ("# none".into(), Empty),
        (rsa.into(), NotEd25519),
        (line[..line.len() - 3].into(), Mistyped),
        (format!("cam namespaces=\"git\" {line}"), NotForSigning),
        (format!("cam namespaces=\"*,!siv*\" {line}"), NotForSigning),
        (format!("*@site cert-authority {line}"), NotForSigning),
        (format!("@revoked * {line}"), Revoked),
        (format!("cam {line}\n@revoked * {line}"), Revoked),
        (format!("@cert-authority *.site {line}"), NotForSigning),
        (format!("@other * {line}"), UnknownOption),
        (format!("cam namespace=\"git\" {line}"), UnknownOption),
        (format!("cam namespaces=sivcrypt {line}"), UnknownOption),
        (format!("no-pty,no-such-thing {line}"), UnknownOption),
        (format!("form=\"10.0.0.1\" {line}"), UnknownOption),
        (format!("a b c {line}"), UnknownOption),
        (format!("cam valid-before=20200101 {line}"), TimeLimit),
        (camera.expose_text().to_string(), OtherKind(CredentialKind::SigningKey)),
        (key(1).expose_text().to_string(), OtherKind(CredentialKind::Key)),
    ];
    for (text, expected) in refused {
        assert_eq!(Signer::parse_all(text.as_bytes()).unwrap_err(), expected);
    }
    let saved = camera.expose_text().replace('\n', " \r\n  ");
    assert_eq!(SigningKey::parse(saved.as_bytes(), None).unwrap().signer().to_string(), line);
    assert_eq!(
        SigningKey::parse(line.as_bytes(), None).unwrap_err(),
        OtherKind(CredentialKind::Signer)
    );
}
