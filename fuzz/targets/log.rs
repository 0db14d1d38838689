//! However a log is edited, only its own records come out, and a change never passes for whole.
#![no_main]

use std::io::Write;

use arbitrary::Arbitrary;
use sivcrypt_format::*;
use sivcrypt_fuzz::cuts::Cuts;
use sivcrypt_fuzz::edit::{self, Edit, Place};
use sivcrypt_fuzz::outcome::Outcome;
use sivcrypt_fuzz::sample;

#[derive(Arbitrary, Debug)]
struct Case<'a> {
    /// For each run: its number of records, and any power cut, with the zeros that it leaves.
    runs: [(u8, Option<(Place, u8)>); 3],
    signed: bool,
    cuts: Cuts,
    edits: Vec<Edit<'a>>,
}

/// Each record is its own number, four times.
const RECORD: usize = 4;

libfuzzer_sys::fuzz_target!(|case: Case| {
    let builder =
        if case.signed { sample::builder().sign(sample::signing_key()) } else { sample::builder() };
    let (encryptor, mut log, mut count) = (builder.build().unwrap(), Vec::new(), 0);
    for (records, power_cut) in case.runs {
        let mut run = encryptor.log_writer(LogEnd::of(&log[..]).unwrap(), Vec::new()).unwrap();
        for _ in 0..records % 4 {
            count += 1;
            run.write_all(&[count; RECORD]).and_then(|()| run.flush()).unwrap();
        }
        let mut run = run.finish().unwrap();
        if let Some((place, zeros)) = power_cut {
            run.truncate(place.resolve(run.len(), 64));
            run.resize(run.len() + usize::from(zeros), 0);
        }
        log.extend(run);
    }
    let original = log.clone();
    edit::apply(&case.edits, &mut log, 64);

    let decryptor = sample::decryptor();
    let outcome = Outcome::of(|output| decryptor.decrypt(Input::positioned(&log[..]), output));
    outcome.assert_same_as(&Outcome::of(|output| {
        decryptor.decrypt(Input::stream(case.cuts.of(&log)), output)
    }));
    assert!(outcome.released.chunks(RECORD).is_sorted_by(|earlier, later| earlier < later));
    if outcome.error.is_none() {
        assert!(original.starts_with(&log), "a changed log passed for whole");
    }

    let mut salvaged = Vec::new();
    let opened = Container::open(Input::stream(&log[..]).salvage(true))
        .and_then(|log| decryptor.unlock(log));
    let findings = opened.and_then(|log| log.copy_to(&mut salvaged));
    assert!(salvaged.starts_with(&outcome.released));
    assert_eq!(findings.is_ok_and(|findings| findings.is_intact()), outcome.error.is_none());
    for record in salvaged.chunks(RECORD) {
        assert!((1..=count).contains(&record[0]) && record == [record[0]; RECORD]);
    }
});
