//! Several copies of a file, and files that share an id.

use sivcrypt_format::{Error, Input, Repairer};
use sivcrypt_tests::pattern;

use crate::model::{self, BLOCK};
use crate::sample::{GROUP_BLOCKS, LARGE, Sample, blocks, check, written};

fn merging<'a>(file: &'a [u8], copies: &[&'a [u8]]) -> Repairer<'a> {
    let repairer = Repairer::new(Input::positioned(file));
    copies.iter().fold(repairer, |repairer, &copy| repairer.copy(Input::stream(copy)))
}

#[test]
fn copies_that_are_each_past_the_limit_make_a_whole() {
    let file = LARGE.zeroed(100..GROUP_BLOCKS + 300);
    let cut = &LARGE.file[..2000 * BLOCK + 5];
    let shifted = &LARGE.file[2100 * BLOCK + 5..];
    assert!(matches!(written(merging(&file, &[cut])), Err(Error::BeyondRepair(_))));
    assert!(matches!(written(merging(&file, &[shifted])), Err(Error::BeyondRepair(_))));
    assert!(written(merging(&file, &[cut, shifted])).unwrap() == LARGE.file);
    assert!(written(merging(cut, &[shifted])).unwrap() == LARGE.file);

    let report = merging(&file, &[&LARGE.file]).check().unwrap();
    assert_eq!((report.lost_blocks, report.margin_used_percent), (GROUP_BLOCKS as u64 + 200, 0));
    assert!(report.is_repairable() && !report.is_whole());
}

#[test]
fn a_copy_of_something_else_is_refused() {
    let sample = Sample::new(10_000, 5);
    let with_parity = |percent| written(merging(&sample.file, &[]).parity(percent)).unwrap();
    for other in [Sample::new(10_000, 5).file, with_parity(10), with_parity(0)] {
        assert!(matches!(
            merging(&sample.file, &[&sample.file, &other]).check(),
            Err(Error::NotACopy(1))
        ));
    }
}

#[test]
fn nothing_is_written_when_files_with_one_id_are_mixed() {
    let stream = pattern(300_000);
    let mut twin = stream.clone();
    twin[5000..].reverse();
    let [file, twin, longer] =
        [stream, twin, pattern(400_000)].map(|stream| model::wrap(&stream, 100));
    let mixed = |other: &[u8], at: usize| {
        let mut file = file.clone();
        file[blocks(at..at + 1)].copy_from_slice(&other[blocks(at..at + 1)]);
        file
    };
    let mut also_damaged = mixed(&twin, 40);
    also_damaged[8 * BLOCK] ^= 1;
    for (file, copies) in [
        (mixed(&twin, 40), &[][..]),
        (mixed(&twin, 100), &[]),
        (mixed(&longer, 80), &[]),
        (mixed(&longer, 150), &[]),
        (also_damaged, &[]),
        (file.clone(), &[&twin[..]]),
    ] {
        let mut output = Vec::new();
        let error = merging(&file, copies).write(&mut output).unwrap_err();
        assert!(matches!(error, Error::BeyondRepair(report) if report.contradictory));
        assert!(output.is_empty());
    }
    assert!(check(&twin).is_whole());
}
