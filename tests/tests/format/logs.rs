//! Logs: cuts at every byte, runs out of place, and a dead generator.

use std::io::{self, Read, Write};

use sivcrypt_format::*;
use sivcrypt_tests::{is_emulated, needs_vectors, pattern, vectors};

use crate::unreliable::Unreliable;
use crate::{
    HEADER, SUITES, both_inputs, dead, decryptor, key, key_bytes, model, passphrase, seal, unlock,
};

/// What a run has before its records, and what a record has beside its plaintext.
pub const START: usize = HEADER + 24;
pub const FRAMING: usize = 22;
/// What a later run's header has beside.
const LOG_SLOT: usize = 35;

pub fn writer() -> Encryptor {
    dead().key(key(1)).build().unwrap()
}

/// Adds a finished run, and returns where each of these records ends.
pub fn append(log: &mut Vec<u8>, encryptor: &Encryptor, records: &[&[u8]]) -> Vec<usize> {
    let (end, mut written) = (LogEnd::of(&log[..]).unwrap(), Vec::new());
    let mut run = encryptor.log_writer(end, &mut written).unwrap();
    for record in records {
        run.write_all(record).and_then(|()| run.flush()).unwrap();
    }
    run.finish().unwrap();
    let header = Container::open(Input::stream(&written[..])).unwrap().header().clone();
    let start = log.len() + header.as_bytes().len() + 24;
    let framing = FRAMING + header.signer().map_or(0, |_| 64);
    log.extend(written);
    records
        .iter()
        .scan(start, |end, record| Some(*end + framing + record.len()).inspect(|next| *end = *next))
        .collect()
}

pub fn log_of(runs: &[&[&[u8]]]) -> Vec<u8> {
    let mut log = Vec::new();
    runs.iter().for_each(|records| drop(append(&mut log, &writer(), records)));
    log
}

/// The plaintext and the outcome, on which every way of reading must agree.
fn read(reader: &Decryptor, log: &[u8]) -> (Vec<u8>, Result<(), Error>) {
    let mut output = Vec::new();
    let mut records = reader.log_reader(Unreliable::new(log, 1, log.len() / 9 + 9)).unwrap();
    let result =
        records.read_to_end(&mut output).map(drop).map_err(|error| error.downcast().unwrap());
    for input in both_inputs(log) {
        let mut same = Vec::new();
        let kind = reader.decrypt(input, &mut same).err().as_ref().map(Error::kind);
        assert!(
            same == output && kind == result.as_ref().err().map(Error::kind),
            "{kind:?} {result:?}"
        );
    }
    (output, result)
}

pub fn salvage(log: &[u8]) -> (Vec<u8>, Findings) {
    crate::salvage::salvage(&decryptor(), Input::stream(log)).unwrap()
}

#[track_caller]
fn assert_damaged(log: &[u8], expected: LogFault, before: &[u8], salvaged: &[u8]) {
    let (output, result) = read(&decryptor(), log);
    assert!(
        matches!(result, Err(Error::DamagedLog { fault, .. }) if fault == expected),
        "{result:?}"
    );
    let (rescued, findings) = salvage(log);
    assert_eq!((&output[..], &rescued[..]), (before, salvaged));
    assert_eq!(findings.other_faults()[0].kind(), ErrorKind::Damaged);
}

#[test]
fn after_a_cut_at_any_byte_a_new_run_follows_and_no_whole_record_is_lost() {
    let camera = SigningKey::generate().unwrap();
    let signing = dead().key(key(1)).sign(camera.clone()).suite(SUITES[1]).build().unwrap();
    for (encryptor, reader) in
        [(writer(), decryptor()), (signing, decryptor().signer(camera.signer()))]
    {
        let (mut log, records) = (Vec::new(), [&b"one"[..], b"two", b"three"]);
        let mut record_ends = append(&mut log, &encryptor, &records[..2]);
        let first_run = log.len();
        record_ends.extend(append(&mut log, &encryptor, &records[2..]));

        for cut in (0..=log.len()).step_by(if is_emulated() { 53 } else { 1 }) {
            let written_to = if cut <= first_run { first_run } else { log.len() };
            for len in [cut, written_to] {
                let mut torn = log[..cut].to_vec();
                torn.resize(len, 0);
                // Zeros may be just what was there.
                let intact = torn.iter().zip(&log).take_while(|(a, b)| a == b).count();
                append(&mut torn, &encryptor, &[b"next"]);
                let kept = record_ends.iter().filter(|&&end| end <= intact).count();
                let (output, result) = read(&reader, &torn);
                assert_eq!(
                    output,
                    [&records[..kept].concat()[..], b"next"].concat(),
                    "{cut} of {len}"
                );
                match result {
                    Ok(()) => assert!(intact == len && [0, first_run, log.len()].contains(&len)),
                    Err(Error::IncompleteLog { gaps, .. }) => {
                        assert!(intact < len || ![0, first_run, log.len()].contains(&len));
                        assert_eq!(gaps.len(), 1, "{cut} of {len}");
                        assert_eq!(
                            (gaps[0].offset, gaps[0].torn.end),
                            (output.len() as u64 - 4, len as u64)
                        );
                    }
                    Err(error) => panic!("{cut} of {len}: {error}"),
                }
            }
        }
    }
}

/// The next run's magic supplies the byte that a record lacks.
fn log_whose_record_ends_like_a_magic() -> (Vec<u8>, Vec<u8>) {
    let texts = (0..10_000).map(|number| format!("{number:04}").into_bytes());
    let mut logs = texts.map(|text| (log_of(&[&[&text]])[..START + FRAMING + 4].to_vec(), text));
    logs.find(|(log, _)| log.ends_with(&[0x89])).unwrap()
}

#[test]
fn nothing_crosses_a_split() {
    let (mut log, _) = log_whose_record_ends_like_a_magic();
    log.pop();
    append(&mut log, &writer(), &[b"next"]);
    let (output, result) = read(&decryptor(), &log);
    assert!(output == b"next" && matches!(result, Err(Error::IncompleteLog { .. })));
}

#[test]
fn a_run_that_is_cut_in_its_link_is_one_gap_however_the_log_arrives() {
    for cut in HEADER + LOG_SLOT..START + LOG_SLOT {
        let mut log = log_of(&[&[b"one"]]);
        let second_run = log.len();
        append(&mut log, &writer(), &[b"two"]);
        log.truncate(second_run + cut);
        append(&mut log, &writer(), &[b"next"]);
        for piece in [1, log.len()] {
            let input = Input::stream(Unreliable::new(&log[..], 1, piece));
            let Err(Error::IncompleteLog { gaps, .. }) = decryptor().decrypt(input, io::sink())
            else {
                panic!("no gap at {cut}")
            };
            let torn: Vec<_> = gaps.iter().map(|gap| (gap.torn.start, gap.torn.end)).collect();
            assert_eq!(torn, [(second_run as u64, (second_run + cut) as u64)], "{cut} by {piece}");
        }
    }
}

/// Would block at the end of each piece.
struct Pauses<'a>(Vec<&'a [u8]>, usize);

impl Read for Pauses<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.first_mut().map(|piece| piece.read(buffer)).transpose()? {
            Some(0) if self.1 < 2 => self.1 += 1,
            Some(0) => (_, self.1) = (self.0.remove(0), 0),
            count => return Ok(count.unwrap_or(0)),
        }
        Err(io::ErrorKind::WouldBlock.into())
    }
}

#[test]
fn a_follower_gets_each_record_at_once_and_goes_on_past_a_tear() {
    let (mut log, text) = log_whose_record_ends_like_a_magic();
    let first = log.len();
    let long = append(&mut log, &writer(), &[&pattern(5000)]);
    log.truncate(long[0] - 4000);
    let torn = log.len();
    let next = append(&mut log, &writer(), &[b"next"])[0];
    let pieces = vec![&log[..first], &log[first..torn], &log[torn..next]];
    let (mut reader, mut buffer) = (decryptor().log_reader(Pauses(pieces, 0)).unwrap(), [0; 99]);
    let count = reader.read(&mut buffer).unwrap();
    assert_eq!((&buffer[..count], reader.findings().gaps().len()), (&text[..], 0));
    let count = loop {
        match reader.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            result => break result.unwrap(),
        }
    };
    assert_eq!((&buffer[..count], reader.findings().gaps().len()), (&b"next"[..], 2));
}

#[test]
fn runs_that_are_removed_swapped_or_foreign_are_damage() {
    let (log, other) = (log_of(&[&[b"a"], &[b"b"], &[b"c"]]), log_of(&[&[b"x"], &[b"y"], &[b"z"]]));
    let first = (log.len() - 2 * LOG_SLOT) / 3;
    let (a, (b, c)) = (&log[..first], log[first..].split_at(first + LOG_SLOT));
    let y = &other[first..][..b.len()];
    assert_damaged(&[b, c].concat(), LogFault::MisplacedRun, b"", b"bc");
    assert_damaged(&[a, c].concat(), LogFault::MisplacedRun, b"a", b"ac");
    assert_damaged(&[a, c, b].concat(), LogFault::MisplacedRun, b"a", b"acb");
    assert_damaged(&[a, a].concat(), LogFault::MisplacedRun, b"a", b"aa");
    assert_damaged(&[a, y, c].concat(), LogFault::WrongLink, b"a", b"ayc");
    assert_damaged(&a[..HEADER], LogFault::NoRun, b"", b"");
}

#[test]
fn damage_before_a_good_record_is_no_power_cut() {
    let mut log = Vec::new();
    let ends = append(&mut log, &writer(), &[b"one", b"two", b"three", b"four"]);
    append(&mut log, &writer(), &[b"five"]);
    for (at, salvaged) in [
        (ends[0], "onethreefourfive"),
        (ends[0] + 7, "onethreefourfive"),
        (ends[1] - 1, "onefourfive"),
    ] {
        let mut damaged = log.clone();
        damaged[at] ^= 1;
        assert_damaged(&damaged, LogFault::RecordsAfterDamage, b"one", salvaged.as_bytes());
    }
}

#[test]
fn a_bad_byte_in_a_header_or_link_loses_no_record() {
    let camera = SigningKey::generate().unwrap();
    for encryptor in [writer(), dead().key(key(1)).sign(camera).build().unwrap()] {
        let (mut log, mut starts) = (Vec::new(), Vec::new());
        for text in [b"a", b"b", b"c"] {
            let start = log.len();
            let len = append(&mut log, &encryptor, &[text])[0] - start;
            let framing = if len > 250 { FRAMING + 64 } else { FRAMING };
            // Only the key's own slot is beyond help.
            starts.extend((start..start + 15).chain(start + 75..start + len - framing - 1));
        }
        for at in starts.into_iter().step_by(if is_emulated() { 29 } else { 1 }) {
            let mut damaged = log.clone();
            damaged[at] ^= 0x10;
            let (output, findings) = salvage(&damaged);
            assert_eq!((&output[..], findings.gaps()), (&b"abc"[..], &[][..]), "byte {at}");
            assert!(
                !findings.is_intact()
                    && decryptor().decrypt(damaged[..].into(), io::sink()).is_err()
            );
        }
    }
    let mut only = log_of(&[&[b"one"]]);
    only[100] ^= 1;
    assert_eq!(salvage(&only).0, b"one");
}

#[test]
fn a_run_cannot_be_grafted_onto_another_log() {
    let mut after_a_tear = log_of(&[&[b"x"]])[..50].to_vec();
    after_a_tear.resize(900, 0);
    for mut other in [log_of(&[&[&pattern(700)]]), after_a_tear] {
        let (mut log, offset) = (log_of(&[&[b"locked"]]), other.len());
        append(&mut other, &writer(), &[b"open"]);
        log.resize(offset - 16, 0);
        log.extend(&other[offset - 16..]);
        assert_damaged(&log, LogFault::OtherLog, b"locked", b"lockedopen");
    }
}

#[test]
fn records_may_hold_logs_and_be_of_any_size() {
    let inner = log_of(&[&[b"inner"]]);
    for len in [0, 1, 65534, 65535, 65536, 700_000] {
        let text = [&inner[..], &pattern(len), &inner].concat();
        let log = log_of(&[&[&text[..len]], &[], &[&text[len..]]]);
        let (output, result) = read(&decryptor(), &log);
        assert!(output == text && result.is_ok());
        let mut by_reader = Vec::new();
        decryptor().reader(&log[..]).unwrap().read_to_end(&mut by_reader).unwrap();
        let survey = Container::open(Input::stream(&log[..])).unwrap().survey_log().unwrap();
        assert!(by_reader == text && survey.runs() == 3 && survey.bytes() == text.len() as u64);
        for offset in [Offset::FromStart(len as u64), Offset::FromEnd(2 * inner.len() as u64)] {
            let mut range = Vec::new();
            unlock(Input::positioned(&log[..])).range(offset, Some(9)).decrypt(&mut range).unwrap();
            assert_eq!(range, text[len..][..9]);
        }
    }
}

#[test]
fn with_a_frozen_generator_and_clock_no_two_runs_or_records_look_alike() {
    let (identity, seed) = (Identity::generate().unwrap(), Seed::generate().unwrap());
    let (device, mut log) =
        (dead().recipient(identity.recipient()).seed(&seed).build().unwrap(), Vec::new());
    let mut stored = std::collections::BTreeSet::new();
    for _ in 0..3 {
        let start = log.len();
        let ends = append(&mut log, &device, &[&[7; 32], &[7; 32]]);
        // The ephemeral key, and both ciphertexts.
        stored.extend([start + 15, ends[0] - 48, ends[1] - 48].map(|at| log[at..at + 32].to_vec()));
    }
    assert_eq!(stored.len(), 9);
    assert_eq!(read(&Decryptor::new().identity(identity), &log).0, [7; 192]);
}

#[test]
fn every_run_and_every_record_must_be_signed() {
    let camera = SigningKey::generate().unwrap();
    let (signing, mut log) = (dead().key(key(1)).sign(camera.clone()).build().unwrap(), Vec::new());
    let end = append(&mut log, &signing, &[b"one"])[0];
    let trusting = || decryptor().signer(camera.signer());
    let without_key =
        |log: &[u8]| trusting().verify_signature(Container::open(Input::stream(log))?);
    assert!(without_key(&log).unwrap().signature_verified());

    let cut = without_key(&log[..end]).unwrap();
    assert!(!cut.signature_verified() && !cut.gaps()[0].lacks_signature && cut.bytes() == 3);
    let mut forged = log.clone();
    forged[end - 64 - 17] ^= 1;
    assert!(matches!(without_key(&forged), Err(Error::BadSignature)));
    forged = log.clone();
    forged[log.len() - 40] ^= 1;
    // Two zeros, which one trailer in 4,096 ends in, would pass for a power cut.
    forged[log.len() - 2] |= 1;
    assert!(matches!(read(&decryptor(), &forged).1, Err(Error::BadSignature)));
    append(&mut log, &writer(), &[b"planted"]);
    assert!(matches!(read(&trusting(), &log), (output, Err(Error::Unsigned)) if output == b"one"));
    assert!(matches!(without_key(&log), Err(Error::Unsigned)));
}

/// What someone who can open a run can add to it, at `end`.
fn forged_record(log: &[u8], link_at: usize, end: usize, text: &[u8]) -> Vec<u8> {
    let (params, before) = (&log[8..11], &log[end - 16..end]);
    let kek = model::derive(&key_bytes(1), "key slot", b"");
    let file_key = model::decrypt(&kek, &log[15..27], params, &log[27..75]);
    let key = model::derive(&file_key, "log", &[params, &log[link_at..][..24]].concat());
    let (len, nonce) = ((text.len() as u16).to_le_bytes(), (end - link_at - 24) as u128);
    let step = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0x82f6_3b78);
    let checksum =
        !before.iter().chain(&len).fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), step));
    [&len[..], &checksum.to_le_bytes(), &model::encrypt(&key, &nonce.to_le_bytes(), before, text)]
        .concat()
}

#[test]
fn someone_who_can_open_a_signed_log_cannot_add_a_record() {
    let camera = SigningKey::generate().unwrap();
    let (signing, mut log) = (dead().key(key(1)).sign(camera.clone()).build().unwrap(), Vec::new());
    let end = append(&mut log, &signing, &[b"one"])[0];
    let record = forged_record(&log, HEADER + 131, end, b"forged");
    let trusting = decryptor().signer(camera.signer());
    for signature in [&[][..], &[0; 64], &log[end - 64..end]] {
        let forged = [&log[..end], &record, signature].concat();
        let (output, result) = read(&trusting, &forged);
        assert!(output == b"one" && result.is_err());
        assert_eq!(crate::salvage::salvage(&trusting, forged[..].into()).unwrap().0, b"one");
    }
    let believed = salvage(&[&log[..end], &record, &log[end - 64..end]].concat());
    assert!(believed.0 == b"oneforged" && !believed.1.is_intact());
}

#[test]
fn only_a_log_or_its_torn_start_is_appended_to() {
    let log = log_of(&[&[b"one"]]);
    for start in
        [&b""[..], &log[..2], &[&log[..5], &[0; 9], &log[..10]].concat(), &[0; 4096], &log[..50]]
    {
        assert!(LogEnd::of(start).is_ok());
    }
    let ordinary = seal(dead().key(key(1)), b"text");
    let others = [
        ordinary[..50].to_vec(),
        seal(dead().key(key(1)).armor(true), b"text"),
        b"\x89PNG\r\n\x1a\n".to_vec(),
        b"notes\n".to_vec(),
        vec![0; 3 << 20],
        ordinary,
    ];
    for other in others {
        assert!(matches!(LogEnd::of(&other[..]), Err(Error::NotALog)));
    }
    let keyed = || dead().key(key(1));
    for builder in [
        keyed().passphrase(passphrase("x")),
        keyed().armor(true),
        keyed().pad(true),
        keyed().deterministic(true),
    ] {
        let refusal = builder.build().unwrap().log_writer(LogEnd::default(), io::sink()).err();
        assert!(matches!(refusal, Some(Error::NotForLogs)));
    }
    let rekeyed = crate::rekey::rekey(log[..].into(), keyed(), OldSlots::Keep);
    assert!(matches!(rekeyed, Err(Error::LogKeysAreFixed)));
}

#[test]
fn endless_false_headers_are_given_up_on() {
    // Each claims 255 slots, every one of which spans 256 more of them.
    let false_start =
        [&b"\x89SIV\r\n\x1a\n\x01\x01\x08\xff\x09"[..], &4093u16.to_le_bytes(), b"x"].concat();
    let log = [log_of(&[&[b"one"]]), false_start.repeat(100_000)].concat();
    let mut output = Vec::new();
    let result = decryptor().decrypt(Input::stream(&log[..]), &mut output);
    assert!(
        matches!(result, Err(Error::DamagedLog { fault: LogFault::TooManyFailures, .. })),
        "{result:?}"
    );
    assert_eq!(output, b"one");
}

#[needs_vectors]
#[test]
fn the_independent_model_s_logs_open() {
    let file = |name: &str| std::fs::read(vectors::path(&format!("options/{name}"))).unwrap();
    let index: serde_json::Value = serde_json::from_slice(&file("index.json")).unwrap();
    let reader =
        Decryptor::new().key(Key::parse(index["key"].as_str().unwrap().as_bytes()).unwrap());
    assert!(
        matches!(read(&reader, &file("log.siv")), (output, Ok(())) if output == pattern(70100))
    );
    let torn = read(&reader, &file("log-torn.siv"));
    assert!(matches!(torn, (output, Err(Error::IncompleteLog { .. })) if output == pattern(100)));
}
