//! Exactly what a log's reader gives and reports around a fault, and when.

use std::io::Read;

use sivcrypt_format::*;
use sivcrypt_tests::{kit, pattern};

use crate::against_the_kit::Trickle;
use crate::answers::{stored, unlocked, with_kit_key};
use crate::logs::{FRAMING, START, append, log_of, salvage, writer};
use crate::unreliable::Unreliable;
use crate::{HEADER, dead, decryptor, key, model};

const FULL: usize = 65_535;

fn signing() -> (Encryptor, Signer) {
    let camera = SigningKey::generate().unwrap();
    (dead().key(key(1)).sign(camera.clone()).build().unwrap(), camera.signer())
}

fn decrypt(decryptor: &Decryptor, input: Input) -> (Vec<u8>, Result<u64, Error>) {
    let mut released = Vec::new();
    let result = decryptor.decrypt(input, &mut released);
    (released, result)
}

/// `before`, and then a run whose header is damaged. Also says where that run's record ends.
fn with_damaged_run(mut before: Vec<u8>, encryptor: &Encryptor, record: &[u8]) -> (Vec<u8>, usize) {
    let start = before.len();
    let end = append(&mut before, encryptor, &[record])[0];
    before[start + 80] ^= 1;
    (before, end)
}

#[test]
fn what_has_arrived_is_given_before_the_next_read_and_its_failure() {
    let log = log_of(&[&[b"one"], &[b"two"]]);
    let failing = Unreliable::new(b"", 1, 1).failing_at(Some(0));
    let (mut reader, mut released) =
        (decryptor().log_reader(log.chain(failing)).unwrap(), Vec::new());
    let error = reader.read_to_end(&mut released).unwrap_err();
    assert!(released == b"onetwo" && error.to_string().contains("injected"), "{error}");
}

#[test]
fn a_fault_names_its_own_offset() {
    for (name, expected) in [("wrong-link", 301), ("record-changed", START + 2 * (FRAMING + 50))] {
        let (_, result) = decrypt(&with_kit_key(), stored(&format!("logs/{name}"))[..].into());
        assert!(
            matches!(result, Err(Error::DamagedLog { offset, .. }) if offset == expected as u64)
        );
    }
}

#[test]
fn a_log_counts_as_signed_only_if_every_run_is() {
    for (name, is_signed) in
        [("two-runs", false), ("unsigned-run", false), ("both-kinds-of-signature", true)]
    {
        let found = unlocked(&with_kit_key(), stored(&format!("logs/{name}"))[..].into()).verify();
        assert_eq!(found.unwrap().signature_verified(), is_signed, "{name}");
    }
}

#[test]
fn a_run_that_ends_at_its_link_is_counted() {
    let mut log = log_of(&[&[b"lost"]])[..START].to_vec();
    append(&mut log, &writer(), &[b"next"]);
    assert_eq!(salvage(&log).1.runs(), 2);
}

#[test]
fn much_damage_is_salvaged_and_the_list_of_faults_stays_short() {
    let long = pattern(FULL);
    let (mut log, records) =
        (Vec::new(), [&[&long[..], b"+"][..], &[b"-".as_slice(), b"+"].repeat(300)].concat());
    for end in append(&mut log, &writer(), &records).into_iter().step_by(2) {
        log[end - 17] ^= 1;
    }
    let (rescued, found) = salvage(&log);
    assert_eq!((rescued, found.other_faults().len()), (vec![b'+'; 301], 16));
}

#[test]
fn runs_of_another_key_in_torn_bytes_are_only_torn() {
    let mut foreign = Vec::new();
    append(&mut foreign, &dead().key(key(2)).build().unwrap(), &[b"foreign"]);
    let log = [log_of(&[&[b"ours"]]), foreign.repeat(5)].concat();
    let (released, result) = decrypt(&decryptor(), log[..].into());
    assert!(
        released == b"ours" && matches!(result, Err(Error::IncompleteLog { .. })),
        "{result:?}"
    );
}

#[test]
fn a_plugin_that_cannot_run_leaves_a_misplaced_run_undecided() {
    let ours = log_of(&[&[b"ours"]]);
    let slot = (6, [&[0; 60][..], b"-> mock\n\n"].concat());
    let log = [&ours, &model::header(&[1, 1, 8], &[slot], &[0; 32]), &ours[HEADER..]].concat();
    let runner = PluginRunner::new(|_, _| Err(std::io::ErrorKind::NotFound.into()));
    let absent = runner.parse(&kit::read("keys/mock.txt")).unwrap();
    let (_, result) = decrypt(&decryptor().plugin(absent), log[..].into());
    assert!(matches!(result, Err(Error::Plugin { .. })), "{result:?}");
}

#[test]
fn a_run_with_a_damaged_header_is_salvaged_however_it_arrives() {
    for record in [b"short".to_vec(), pattern(FULL)] {
        let (log, end) = with_damaged_run(log_of(&[&[b"a"]]), &writer(), &record);
        for len in [end - 1, end, log.len()] {
            let (rescued, _) =
                crate::salvage::salvage(&decryptor(), Input::stream(Trickle(&log[..len]))).unwrap();
            assert!(rescued[1..] == record[..if len < end { 0 } else { record.len() }]);
        }
    }
}

#[test]
fn a_run_with_a_damaged_header_does_not_wait_for_the_end() {
    let mut log = log_of(&[&[b"a"]]);
    let start = log.len();
    append(&mut log, &writer(), &[&pattern(FULL), &pattern(1000)]);
    log[start + 80] ^= 1;
    let input = Input::stream(log.chain(Unreliable::new(b"", 1, 1).failing_at(Some(0))));
    let mut rescued = Vec::new();
    unlocked(&decryptor(), input.salvage(true)).copy_to(&mut rescued).unwrap_err();
    assert!(rescued.len() > FULL);
}

#[test]
fn two_failed_checks_do_not_end_a_salvage() {
    let (mut log, long) = (Vec::new(), pattern(FULL));
    let end = append(&mut log, &writer(), &[b"a", &long])[1];
    log[end - 17] ^= 1;
    let (mut log, _) = with_damaged_run(log, &dead().key(key(2)).build().unwrap(), &long);
    append(&mut log, &writer(), &[b"b"]);
    assert_eq!(salvage(&log).0, b"ab");
}

#[test]
fn a_damaged_header_gives_no_record_whose_key_or_signature_is_missing() {
    let (log, end) = with_damaged_run(log_of(&[&[b"a"]]), &signing().0, b"b");
    assert_eq!([salvage(&log[..end]).0, salvage(&log[..end - 1]).0], [&b"ab"[..], b"a"]);
    let foreign = dead().key(key(2)).build().unwrap();
    assert_eq!(salvage(&with_damaged_run(log_of(&[&[b"a"]]), &foreign, &pattern(FULL)).0).0, b"a");
}

#[test]
fn a_damaged_header_is_no_gap_unless_one_came_before_it() {
    let whole = log_of(&[&[b"a"]]);
    for (before, gaps) in [
        (whole.clone(), 0),
        ([&whole, &b"torn"[..]].concat(), 1),
        (whole[..whole.len() - FRAMING].to_vec(), 1),
    ] {
        let (rescued, found) = salvage(&with_damaged_run(before, &writer(), b"b").0);
        assert_eq!((&rescued[..], found.gaps().len(), found.runs()), (&b"ab"[..], gaps, 2));
    }
}

/// After 48 full records, a file's records are opened on all cores.
#[test]
fn a_long_stretch_is_no_way_around_a_signature_or_a_link() {
    let (full, (signed, signer)) = (pattern(FULL), signing());
    let mut log = Vec::new();
    append(&mut log, &signed, &[&full[..]; 56]);
    for reader in [decryptor(), decryptor().signer(signer)] {
        assert_eq!(decrypt(&reader, log[..].into()).1.unwrap(), 56 * FULL as u64);
    }

    for count in [0, 48, 49, 50, 51] {
        let mut log = Vec::new();
        let ends = append(
            &mut log,
            &writer(),
            &[&[b"a".as_slice()][..], &vec![&full[..]; count]].concat(),
        );
        log.truncate(ends[count]);
        let mut other = log.clone();
        other[ends[count] - 1] ^= 1;
        append(&mut other, &writer(), &[&full[..]; 3]);
        log.extend(&other[ends[count]..]);
        let (released, result) = decrypt(&decryptor(), log[..].into());
        assert!(matches!(result, Err(Error::DamagedLog { fault: LogFault::WrongLink, .. })));
        assert_eq!(released.len(), 1 + count * FULL);
    }
}
