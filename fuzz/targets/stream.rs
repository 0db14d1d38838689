//! Every way of reading a damaged payload releases what a comparison with the original predicts.
#![no_main]

use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use arbitrary::Arbitrary;
use sivcrypt_format::*;
use sivcrypt_fuzz::cuts::Cuts;
use sivcrypt_fuzz::edit::{self, Edit, Place};
use sivcrypt_fuzz::outcome::Outcome;
use sivcrypt_fuzz::sample::{self, HEADER_SIZE, SEALED_SIZE, TAG_SIZE};

#[derive(Arbitrary, Debug)]
struct Case<'a> {
    len: Place,
    psiv: bool,
    threads: u8,
    positioned: bool,
    cuts: Cuts,
    check: Check,
    edits: Vec<Edit<'a>>,
}

#[derive(Arbitrary, Debug)]
enum Check {
    Decrypt,
    Salvage,
    Range { start: Position, from_end: bool, length: Option<Position> },
    Seek([(Whence, Position, u16); 4]),
    Write,
    Rekey,
}

#[derive(Arbitrary, Clone, Copy, Debug)]
enum Position {
    Near(Place),
    Any(u64),
}

#[derive(Arbitrary, Clone, Copy, Debug)]
enum Whence {
    Start,
    Current,
    End,
}

struct Damaged<'a> {
    case: &'a Case<'a>,
    plaintext: &'static [u8],
    file: Vec<u8>,
    /// For each stored segment, the plaintext bytes that it claims, and whether it and the tag
    /// before it are the original's.
    segments: Vec<(Range<usize>, bool)>,
    /// Whether the original's last segment and the tag before it are in place, with more after them.
    has_trailing_bytes: bool,
    decryptor: Decryptor,
}

fn compare(original: &[u8], edited: &[u8]) -> Vec<(Range<usize>, bool)> {
    let segment = |index: usize| {
        let start = index * SEALED_SIZE;
        let with_tag = |len: usize| start.saturating_sub(TAG_SIZE)..len.min(start + SEALED_SIZE);
        let good = start < original.len()
            && original[with_tag(original.len())] == edited[with_tag(edited.len())];
        let len = (edited.len() - start).min(SEALED_SIZE).saturating_sub(TAG_SIZE);
        (index * SEGMENT_SIZE..index * SEGMENT_SIZE + len, good)
    };
    (0..=edited.len() / SEALED_SIZE).map(segment).collect()
}

fn has_trailing_bytes(original: &[u8], edited: &[u8]) -> bool {
    let end = (original.len() / SEALED_SIZE * SEALED_SIZE).saturating_sub(TAG_SIZE)..original.len();
    edited.len() > original.len() && edited[end.clone()] == original[end]
}

impl Damaged<'_> {
    fn input(&self, positioned: bool) -> Input<'_> {
        if positioned {
            Input::positioned(&self.file[..])
        } else {
            Input::stream(self.case.cuts.of(&self.file))
        }
    }

    fn unlock<'a>(&self, input: Input<'a>) -> Unlocked<'a> {
        self.decryptor.unlock(Container::open(input).unwrap()).unwrap()
    }

    fn resolve(&self, position: Position) -> u64 {
        match position {
            Position::Near(place) => place.resolve(self.plaintext.len() + 100, SEGMENT_SIZE) as u64,
            Position::Any(position) => position,
        }
    }

    fn slice(&self, start: u64, length: u64) -> &[u8] {
        let clip = |position: u64| position.min(self.plaintext.len() as u64) as usize;
        &self.plaintext[clip(start)..clip(start.saturating_add(length))]
    }

    fn end_is_good(&self) -> bool {
        self.segments.last().unwrap().1
    }

    /// Whether the segments that hold these bytes are good; past the end, that is the last one.
    fn can_read(&self, start: u64, length: u64) -> bool {
        let last = self.segments.len() as u64 - 1;
        let index = |position: u64| (position / SEGMENT_SIZE as u64).min(last) as usize;
        let end = start.saturating_add(length.saturating_sub(1));
        self.segments[index(start)..=index(end)].iter().all(|(_, good)| *good)
    }

    fn decrypt(&self) {
        let first_bad = self.segments.iter().find(|(_, good)| !good);
        let outcome = Outcome::of_reader(&self.decryptor, self.case.cuts.of(&self.file));
        outcome.assert_faithful_to(self.plaintext);
        assert_eq!(outcome.error.is_some(), first_bad.is_some());
        assert!(first_bad.is_none_or(|(bytes, _)| bytes.start == outcome.released.len()));
        for positioned in [false, true] {
            outcome.assert_same_as(&Outcome::of(|output| {
                self.unlock(self.input(positioned)).decrypt(output)
            }));
        }
    }

    /// The output with zeros for the bad segments, and where those are.
    fn patched(&self, segments: &[(Range<usize>, bool)]) -> (Vec<u8>, Vec<Range<u64>>) {
        let (mut expected, mut lost) = (Vec::new(), Vec::<Range<u64>>::new());
        for (bytes, good) in segments {
            if *good {
                expected.extend_from_slice(&self.plaintext[bytes.clone()]);
                continue;
            }
            expected.extend_from_slice(&vec![0; bytes.len()]);
            match lost.last_mut() {
                Some(last) if last.end == bytes.start as u64 => last.end = bytes.end as u64,
                _ if bytes.is_empty() => {}
                _ => lost.push(bytes.start as u64..bytes.end as u64),
            }
        }
        (expected, lost)
    }

    fn salvage(&self) {
        let check = |findings: &Findings, segments: &[(Range<usize>, bool)]| {
            let (expected, lost) = self.patched(segments);
            assert_eq!((findings.lost(), findings.bytes()), (&lost[..], expected.len() as u64));
            assert_eq!(findings.end_fault().is_none(), segments.last().unwrap().1);
            assert_eq!(findings.is_intact(), self.can_read(0, u64::MAX));
            expected
        };
        check(&self.unlock(self.input(!self.case.positioned)).verify().unwrap(), &self.segments);

        let mut output = Vec::new();
        let salvaged = self
            .unlock(self.input(self.case.positioned).salvage(true))
            .copy_to(&mut output)
            .unwrap();
        let (mut segments, last) = (self.segments.clone(), self.plaintext.len() / SEGMENT_SIZE);
        if matches!(salvaged.other_faults(), [Error::TrailingBytes { .. }]) {
            assert!(self.has_trailing_bytes);
            segments.truncate(last);
            segments.push((last * SEGMENT_SIZE..self.plaintext.len(), true));
        } else if self.has_trailing_bytes {
            // Of failed segments in a row, only the first is searched at every length.
            assert!(last > 0 && !segments[last - 1].1);
        }
        assert!(output == check(&salvaged, &segments));
    }

    fn range(&self, distance: u64, from_end: bool, length: Option<u64>) {
        let (offset, start) = if from_end {
            (Offset::FromEnd(distance), (self.plaintext.len() as u64).saturating_sub(distance))
        } else {
            (Offset::FromStart(distance), distance)
        };
        let narrowed = |salvages| {
            self.unlock(self.input(self.case.positioned).salvage(salvages)).range(offset, length)
        };
        let outcome = Outcome::of(|output| narrowed(false).decrypt(output));
        let length = length.unwrap_or(u64::MAX);
        let expected = self.slice(start, length);
        outcome.assert_faithful_to(expected);
        if from_end && !self.case.positioned {
            return assert!(matches!(outcome.error, Some(Error::NotSeekable)));
        }
        let readable = self.can_read(start, length) && (!from_end || self.end_is_good());
        if length > 0 && start < u64::MAX {
            assert_eq!(outcome.error.is_none(), readable, "{:?}", outcome.error);
        }

        let mut output = Vec::new();
        let salvaged = narrowed(true).copy_to(&mut output);
        assert_eq!(salvaged.is_ok(), !from_end || self.end_is_good());
        let Ok(findings) = salvaged else { return };
        let mut patched =
            [expected, &vec![0; output.len().saturating_sub(expected.len())]].concat();
        for lost in findings.lost() {
            patched[(lost.start - start) as usize..(lost.end - start) as usize].fill(0);
        }
        assert!(patched.starts_with(&output));
        assert!(!findings.is_intact() || output == expected);
    }

    fn seek(&self, steps: &[(Whence, Position, u16)]) {
        let mut reader =
            self.decryptor.reader(Input::seekable(self.case.cuts.of(&self.file))).unwrap();
        let (mut position, len) = (0u64, self.plaintext.len() as u64);
        for &(whence, wanted, count) in steps {
            let wanted = self.resolve(wanted);
            let relative = |base: u64| wanted.wrapping_sub(base) as i64;
            let (target, expected) = match whence {
                Whence::Start => (SeekFrom::Start(wanted), Some(wanted)),
                Whence::Current => {
                    let step = relative(position);
                    (SeekFrom::Current(step), position.checked_add_signed(step))
                }
                Whence::End => {
                    (SeekFrom::End(relative(len)), len.checked_add_signed(relative(len)))
                }
            };
            let sought = reader.seek(target);
            if matches!(whence, Whence::End) && !self.end_is_good() {
                return assert!(sought.is_err() && reader.read(&mut [0]).is_err());
            }
            let expected = expected.ok_or(ErrorKind::InvalidInput);
            assert_eq!(sought.map_err(|error| error.kind()), expected);
            position = expected.unwrap_or(position);

            let (count, mut bytes) = (u64::from(count), Vec::new());
            let read = reader.by_ref().take(count).read_to_end(&mut bytes);
            assert!(self.slice(position, count).starts_with(&bytes));
            assert_eq!(read.is_ok(), count == 0 || self.can_read(position, count), "{read:?}");
            if read.is_err() {
                return assert!(reader.rewind().is_err(), "a failed reader must stay failed");
            }
            assert_eq!(bytes.len(), self.slice(position, count).len());
            position += bytes.len() as u64;
        }
    }

    fn rekey(&self) {
        let (locks, mut output) = (sample::builder().build().unwrap(), Vec::new());
        let (rekeyer, container) = (
            Rekeyer::new(Some(locks), OldSlots::ReplaceKeepingPayload),
            Container::open(self.input(self.case.positioned)),
        );
        rekeyer.prepare(&self.decryptor, container.unwrap()).unwrap().write(&mut output).unwrap();
        assert!(output[HEADER_SIZE..] == self.file[HEADER_SIZE..]);
        Outcome::of_reader(&self.decryptor, &output[..])
            .assert_same_as(&Outcome::of_reader(&self.decryptor, &self.file[..]));
    }
}

libfuzzer_sys::fuzz_target!(|case: Case| {
    // Over two batches of the pipeline.
    let plaintext = sample::plaintext(case.len.resolve(9 * SEGMENT_SIZE + 99, SEGMENT_SIZE));
    let suite = if case.psiv { Suite::ChaCha20Poly1305Psiv } else { Suite::Aes256GcmSiv };
    let threads = usize::from(case.threads).saturating_sub(240).div_ceil(5).max(1);
    let original = sample::encrypt(sample::builder().suite(suite), plaintext);
    let mut payload = original[HEADER_SIZE..].to_vec();
    edit::apply(&case.edits, &mut payload, SEALED_SIZE);
    let damaged = Damaged {
        case: &case,
        plaintext,
        file: [&original[..HEADER_SIZE], &payload].concat(),
        segments: compare(&original[HEADER_SIZE..], &payload),
        has_trailing_bytes: has_trailing_bytes(&original[HEADER_SIZE..], &payload),
        decryptor: sample::decryptor().threads(threads),
    };
    match case.check {
        Check::Decrypt => damaged.decrypt(),
        Check::Salvage => damaged.salvage(),
        Check::Range { start, from_end, length } => {
            let length = length.map(|length| damaged.resolve(length));
            damaged.range(damaged.resolve(start), from_end, length);
        }
        Check::Seek(steps) => damaged.seek(&steps),
        Check::Rekey => damaged.rekey(),
        Check::Write => {
            let encryptor = sample::builder().suite(suite).threads(threads).build().unwrap();
            let (mut piped, mut writer) = (Vec::new(), encryptor.writer(Vec::new()).unwrap());
            encryptor.encrypt(Input::stream(case.cuts.of(plaintext)), &mut piped).unwrap();
            std::io::copy(&mut case.cuts.of(plaintext), &mut writer).unwrap();
            writer.flush().unwrap();
            assert!(piped == original && writer.finish().unwrap() == original);
        }
    }
});
