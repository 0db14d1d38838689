//! What readers must accept and refuse in a header, and the writer's limits.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use sivcrypt_format::*;

use crate::model::{self, PARAMS};
use crate::{HEADER, dead, decryptor, key, key_bytes, open, passphrase, seal};

const FILE_KEY: [u8; 32] = [6; 32];

fn good_slot() -> (u8, Vec<u8>) {
    model::key_slot(&key_bytes(1), &[0; 12], &FILE_KEY)
}

fn passphrase_slot(memory_kib: u32, passes: u32, lanes: u8) -> (u8, Vec<u8>) {
    (2, [&memory_kib.to_le_bytes()[..], &passes.to_le_bytes(), &[lanes], &[0; 76]].concat())
}

fn file(params: &[u8], slots: &[(u8, Vec<u8>)]) -> Vec<u8> {
    [model::header(params, slots, &FILE_KEY), model::payload(&FILE_KEY, b"text")].concat()
}

#[test]
fn unknown_slots_and_slots_for_another_file_key_are_passed_over() {
    let decoy = model::key_slot(&key_bytes(1), &[0; 12], &[7; 32]);
    let slots =
        [(5, vec![]), (255, vec![0; 4096]), decoy, passphrase_slot(u32::MAX, 1, 1), good_slot()];
    assert_eq!(
        open(&decryptor().passphrase(passphrase("x")), &file(PARAMS, &slots)).unwrap(),
        b"text"
    );
    assert!(matches!(open(&decryptor(), &file(PARAMS, &slots[..4])), Err(Error::NoMatch)));
}

#[test]
fn slots_that_break_the_rules_are_damage() {
    let mut bad =
        vec![vec![(0, vec![])], vec![(9, vec![0; 4097])], vec![passphrase_slot(8, 1, 1); 2]];
    bad.extend(
        [(1, 59), (1, 61), (2, 0), (3, 79), (4, 1169)]
            .map(|(kind, len)| vec![(kind, vec![1; len])]),
    );
    bad.extend(
        [passphrase_slot(8, 0, 1), passphrase_slot(8, 1, 0), passphrase_slot(15, 1, 2)]
            .map(|slot| vec![slot]),
    );
    for slots in bad {
        assert!(matches!(
            open(&decryptor(), &file(PARAMS, &[vec![good_slot()], slots].concat())),
            Err(Error::DamagedHeader)
        ));
    }
    assert!(matches!(open(&decryptor(), &file(PARAMS, &[])), Err(Error::DamagedHeader)));
}

#[test]
fn other_versions_suites_and_flags_need_a_newer_reader() {
    assert!(matches!(open(&decryptor(), b"\x89SIV\r\n\x1a\n\x02"), Err(Error::NewerVersion(2))));
    for params in [[1, 0, 0], [1, 3, 0], [1, 1, 0x10], [1, 1, 0x81]] {
        assert!(matches!(
            open(&decryptor(), &file(&params, &[good_slot()])),
            Err(Error::NewerFeature)
        ));
    }
}

#[test]
fn the_mac_covers_what_the_checksum_cannot_protect() {
    let file = seal(dead().key(key(1)).key(key(2)), b"text");
    let header_len = HEADER + 63;
    for position in [9, 80, header_len - 5] {
        let mut forged = file.clone();
        forged[position] ^= 3;
        model::repair_checksum(&mut forged[..header_len]);
        assert!(matches!(open(&decryptor(), &forged), Err(Error::NoMatch)));
    }
}

#[test]
fn costly_slots_are_refused_before_any_prompt() {
    let never = || Decryptor::new().prompt(1, || panic!("asked"));
    for (memory, passes) in
        [(u32::MAX, 1), (8, u32::MAX), (u32::MAX, u32::MAX), ((2 << 20) + 1, 1), (1 << 20, 17)]
    {
        assert!(matches!(
            open(&never(), &file(PARAMS, &[passphrase_slot(memory, passes, 1)])),
            Err(Error::KdfTooCostly(_))
        ));
    }
    let limited = Decryptor::new().passphrase(passphrase("x")).max_kdf_memory(64 << 10);
    let attempt =
        |memory, passes| open(&limited, &file(PARAMS, &[passphrase_slot(memory, passes, 1)]));
    assert!(matches!(attempt(64, 8), Err(Error::NoMatch)));
    assert!(matches!(
        (attempt(65, 1), attempt(64, 9)),
        (Err(Error::KdfTooCostly(_)), Err(Error::KdfTooCostly(_)))
    ));
}

#[test]
fn the_passphrase_is_asked_for_once_and_only_if_needed() {
    let asked = Arc::new(AtomicUsize::new(0));
    let counter = asked.clone();
    let decryptor = decryptor().prompt(1, move || {
        counter.fetch_add(1, Ordering::SeqCst);
        Ok(passphrase("x"))
    });
    open(&decryptor, &seal(dead().key(key(1)).passphrase(passphrase("x")), b"")).unwrap();
    assert_eq!(asked.load(Ordering::SeqCst), 0);
    for noise in ["one", "two"] {
        open(&decryptor, &seal(dead().fixed_noise(noise).passphrase(passphrase("x")), b""))
            .unwrap();
    }
    assert_eq!(asked.load(Ordering::SeqCst), 1);
}

#[test]
fn a_context_must_match_in_every_kind_of_slot() {
    let identity = Identity::generate().unwrap();
    let locks = || dead().key(key(1)).passphrase(passphrase("x")).recipient(identity.recipient());
    let (bound, free) = (seal(locks().context("a"), b"text"), seal(locks(), b"text"));
    let readers: [&dyn Fn() -> Decryptor; 3] =
        [&decryptor, &|| Decryptor::new().passphrase(passphrase("x")), &|| {
            Decryptor::new().identity(identity.clone())
        }];
    for reader in readers {
        assert_eq!(open(&reader().context("a"), &bound).unwrap(), b"text");
        assert!(matches!(open(&reader().context("b"), &bound), Err(Error::NoMatch)));
        assert!(matches!(open(&reader(), &bound), Err(Error::ContextMissing)));
        assert!(matches!(open(&reader().context("a"), &free), Err(Error::ContextUnexpected)));
    }
}

#[test]
fn writers_keep_to_the_limits() {
    let with_keys =
        |count| (0..count).fold(dead(), |builder, number: u16| builder.key(key(number as u8)));
    let full = seal(with_keys(255).context([1; 512]), b"text");
    assert_eq!(open(&Decryptor::new().key(key(254)).context([1; 512]), &full).unwrap(), b"text");
    assert!(matches!(with_keys(256).build(), Err(Error::TooManySlots)));
    assert!(matches!(with_keys(0).build(), Err(Error::NoLocks)));
    assert!(matches!(with_keys(1).context([1; 513]).build(), Err(Error::ContextTooLong)));
    assert!(matches!(
        with_keys(1).passphrase(passphrase("x")).deterministic(true).build(),
        Err(Error::DeterministicNeedsKeys)
    ));
    let deterministic = with_keys(1).deterministic(true).build().unwrap();
    assert!(matches!(deterministic.writer(Vec::new()), Err(Error::NotSeekable)));
}

#[test]
fn foreign_and_mangled_files_are_named() {
    let file = seal(dead().key(key(1)), b"text");
    let replace = |from: u8, to: &[u8]| {
        file.iter()
            .flat_map(|&byte| if byte == from { to.to_vec() } else { vec![byte] })
            .collect::<Vec<_>>()
    };
    let lossy = String::from_utf8_lossy(&file).into_owned();
    let cases = [
        (replace(b'\r', b""), Foreign::TextMode),
        (replace(b'\n', b"\r\n"), Foreign::TextMode),
        (file.iter().map(|byte| byte & 0x7f).collect(), Foreign::TextMode),
        (replace(0x89, b"?"), Foreign::PowerShell),
        (
            format!("\u{feff}{lossy}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Foreign::PowerShell,
        ),
        (lossy.into_bytes(), Foreign::PowerShell),
        (b"age-encryption.org/v1\n-> X25519".to_vec(), Foreign::Age),
        (b"Salted__12345678".to_vec(), Foreign::OpenSsl),
        (b"\x8c\x0d\x04\x09\x03\x02".to_vec(), Foreign::Gpg),
        (b"plain text\n".to_vec(), Foreign::Unknown),
    ];
    for (bytes, expected) in cases {
        assert!(
            matches!(open(&decryptor(), &bytes), Err(Error::NotSivcrypt(found)) if found == expected),
            "{expected:?}"
        );
    }
}
