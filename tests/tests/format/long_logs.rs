//! Long stretches of full records take all cores, and must give what one thread gives.

use std::io::Write;

use sivcrypt_format::*;
use sivcrypt_tests::pattern;

use crate::answers::unlocked;
use crate::salvage::salvage;
use crate::{HEADER, SUITES, both_inputs, dead, decryptor, key};

const RECORD: usize = 65_535;
const STORED: usize = RECORD + 22;
const START: usize = HEADER + 24;

fn append(log: &mut Vec<u8>, suite: Suite, write: impl FnOnce(&mut LogWriter<&mut Vec<u8>>)) {
    let encryptor = dead().key(key(1)).suite(suite).threads(3).build().unwrap();
    let mut run = encryptor.log_writer(LogEnd::of(&log[..]).unwrap(), log).unwrap();
    write(&mut run);
    run.finish().unwrap();
}

fn log_of(plaintext: &[u8]) -> Vec<u8> {
    let mut log = Vec::new();
    append(&mut log, SUITES[0], |run| run.write_from(plaintext).unwrap());
    log
}

/// A stream is always read on one thread.
#[track_caller]
fn read_both_ways(log: &[u8]) -> (Vec<u8>, Findings) {
    let [file, stream] = both_inputs(log).map(|it| salvage(&decryptor().threads(3), it).unwrap());
    assert!(file.0 == stream.0);
    let told = |it: &Findings| format!("{it:?}");
    assert_eq!(told(&file.1), told(&stream.1));
    file
}

#[test]
fn writing_from_a_reader_gives_the_bytes_of_writing_in_turn() {
    for (suite, len) in SUITES.into_iter().zip([56 * RECORD, 57 * RECORD + 9]) {
        let (plaintext, [mut at_once, mut in_turn]) = (pattern(len), [Vec::new(), Vec::new()]);
        append(&mut at_once, suite, |run| {
            run.write_from(&plaintext[..]).unwrap();
            run.write_all(b"more").unwrap();
        });
        append(&mut in_turn, suite, |run| {
            run.write_all(&plaintext).and_then(|()| run.flush()).unwrap();
            run.write_all(b"more").unwrap();
        });
        assert!(at_once == in_turn, "{len}");
        assert!(read_both_ways(&at_once).0 == [&plaintext[..], b"more"].concat());
    }
}

#[test]
fn damage_in_a_long_stretch_costs_its_record_alone() {
    let plaintext = pattern(60 * RECORD);
    let log = log_of(&plaintext);
    for (record, within) in [(52, 0), (53, 3), (54, 1000), (57, 60_000)] {
        let mut damaged = log.clone();
        damaged[START + record * STORED + within] ^= 1;
        let mut released = Vec::new();
        let result = decryptor().threads(3).decrypt(Input::positioned(&damaged[..]), &mut released);
        assert!(result.is_err() && released == plaintext[..record * RECORD]);
        let rest = &plaintext[(record + 1) * RECORD..];
        assert!(read_both_ways(&damaged).0 == [&released, rest].concat());
    }
}

/// Short records in front move the places at which reads of the file end. A range that starts at
/// the fault keeps the records before it from the other cores.
#[test]
fn a_fault_just_after_a_stretch_holds_back_the_good_records_behind_it() {
    let halves = (0..8).flat_map(|count| [2, 48].map(|it| (it, vec![STORED / 2; count])));
    // Each read then ends just after a record, and one ends inside the next run's first.
    let in_step = (50, vec![(256 << 10) - START - 3 * STORED - 150]);
    for (stretch, shifts) in halves.chain([in_step]) {
        let shorts: Vec<_> = shifts.iter().map(|it| pattern(it - (STORED - RECORD))).collect();
        let log_with = |byte| {
            let mut log = Vec::new();
            append(&mut log, SUITES[0], |run| {
                shorts.iter().for_each(|it| run.write_all(it).and_then(|()| run.flush()).unwrap());
                run.write_all(&vec![byte; (stretch + 4) * RECORD]).unwrap();
            });
            log
        };
        let end = START + shifts.iter().sum::<usize>() + stretch * STORED;
        let (mut damaged, mut other) = (log_with(1), log_with(2));
        other.truncate(end);
        append(&mut other, SUITES[0], |run| run.write_all(&pattern(3 * RECORD)).unwrap());
        let spliced = [&damaged[..end], &other[end..]].concat();
        damaged[end + 1000] ^= 1;
        let good = shorts.concat().len() + stretch * RECORD;
        for (log, start) in [(&damaged, 0), (&damaged, good), (&spliced, 0), (&spliced, good)] {
            let mut released = Vec::new();
            unlocked(&decryptor(), Input::positioned(&log[..]))
                .range(Offset::FromStart(start as u64), None)
                .decrypt(&mut released)
                .unwrap_err();
            assert_eq!(released.len(), good - start);
        }
    }
}

#[test]
fn a_record_that_the_next_run_s_magic_completes_is_torn() {
    let plaintext = |salt| [&[salt][..], &pattern(120 * RECORD)].concat();
    let end = |record: usize| START + (record + 1) * STORED;
    let (salt, mut log, record) = (0..=255)
        .find_map(|salt| {
            let log = log_of(&plaintext(salt));
            (56..119).find(|&record| log[end(record) - 1] == 0x89).map(|record| (salt, log, record))
        })
        .unwrap();
    assert!(read_both_ways(&log).0 == plaintext(salt));
    log.truncate(end(record) - 1);
    append(&mut log, SUITES[0], |run| run.write_all(b"after").unwrap());
    let (released, findings) = read_both_ways(&log);
    assert!(released == [&plaintext(salt)[..record * RECORD], b"after"].concat());
    assert_eq!(findings.gaps().len(), 1);
}
