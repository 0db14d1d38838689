//! Ranges, seeks, verifying and changing keys, through repair data.

use std::io::{self, Cursor, IoSliceMut, Read, Seek, SeekFrom};
use std::sync::atomic::{AtomicUsize, Ordering};

use sivcrypt_format::{
    Container, Decryptor, Encryptor, Error, Input, Key, Offset, OldSlots, ReadAt, Rekeyer,
};

use crate::model::{BLOCK, GROUP};
use crate::sample::{GROUP_BLOCKS, LARGE, LIMIT, Sample, check, decryptor, inputs, unlock};

struct Counted<'a>(&'a [u8], AtomicUsize);

impl ReadAt for Counted<'_> {
    fn size(&self) -> io::Result<u64> {
        self.0.size()
    }

    fn read_at(&self, buffers: &mut [IoSliceMut<'_>], offset: u64) -> io::Result<usize> {
        self.0
            .read_at(buffers, offset)
            .inspect(|&count| _ = self.1.fetch_add(count, Ordering::Relaxed))
    }
}

#[test]
fn an_undamaged_range_stays_small_and_a_damaged_one_is_mended() {
    let damaged = LARGE.zeroed(4000..4000 + LIMIT);
    for start in [0, 10_000_000, GROUP - 5000, LARGE.plaintext.len() - 3000] {
        let whole = Counted(&LARGE.file, AtomicUsize::new(0));
        for input in [
            Input::positioned(&whole),
            Input::positioned(&damaged[..]),
            Input::stream(&damaged[..]),
        ] {
            let mut output = Vec::new();
            unlock(input)
                .unwrap()
                .range(Offset::FromStart(start as u64), Some(3000))
                .decrypt(&mut output)
                .unwrap();
            assert!(output == LARGE.plaintext[start..][..3000]);
        }
        assert!(whole.1.into_inner() < 300_000);
    }
}

#[test]
fn the_reader_seeks_and_mends() {
    let mut input = Cursor::new([&b"before"[..], &LARGE.zeroed(4000..4000 + LIMIT)].concat());
    input.set_position(6);
    let mut reader = decryptor().reader(input).unwrap();
    let (len, mut piece) = (LARGE.plaintext.len(), vec![0; 100_000]);
    reader.read_exact(&mut piece).unwrap();
    assert_eq!(reader.seek(SeekFrom::End(0)).unwrap(), len as u64);
    for start in [GROUP - 50_000, 7, len - 100_000, 4000 * BLOCK] {
        reader.seek(SeekFrom::Start(start as u64)).unwrap();
        reader.read_exact(&mut piece).unwrap();
        assert!(piece == LARGE.plaintext[start..][..100_000]);
    }
}

/// Gives odd numbers of bytes, and is interrupted before each.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1 += 1;
        if self.1 % 2 == 1 {
            return Err(io::ErrorKind::Interrupted.into());
        }
        self.0.by_ref().take(self.1 as u64 % 5003 + 1).read(buffer)
    }
}

#[test]
fn short_and_interrupted_reads_change_nothing() {
    let sample = Sample::new(600_000, 5);
    for file in [
        sample.file.clone(),
        sample.zeroed(0..32),
        [&[0x89; 5][..], &sample.zeroed(70..90)].concat(),
    ] {
        let (mut parallel, mut serial) = (Vec::new(), Vec::new());
        decryptor().decrypt(Input::stream(Trickle(&file, 0)), &mut parallel).unwrap();
        decryptor()
            .reader(Input::stream(Trickle(&file, 0)))
            .unwrap()
            .read_to_end(&mut serial)
            .unwrap();
        assert!(parallel == sample.plaintext && serial == sample.plaintext);
    }
}

#[test]
fn a_pipe_is_not_held_back_until_the_parity() {
    let mut pipe = &LARGE.file[..];
    decryptor()
        .reader(Input::stream(pipe.by_ref()))
        .unwrap()
        .read_exact(&mut [0; 200_000])
        .unwrap();
    assert!(LARGE.file.len() - pipe.len() < 400_000);
}

#[test]
fn verifying_finds_a_lost_block_that_the_plaintext_does_not_need() {
    for block in [4200, GROUP_BLOCKS + 200] {
        for input in inputs(&LARGE.zeroed(block..block + 1)) {
            let findings = unlock(input).unwrap().verify().unwrap();
            let report = findings.repair().unwrap();
            assert!(findings.is_intact() && report.is_repairable() && !report.is_whole());
            assert_eq!((report.lost_blocks, report.margin_used_percent), (1, 15));
        }
    }
}

#[test]
fn a_container_tells_its_parity_and_its_length() {
    for percent in [0, 1, 100] {
        for input in inputs(&Sample::new(70_000, percent).file) {
            let container = Container::open(input).unwrap();
            assert_eq!(container.parity_percent(), (percent > 0).then_some(percent));
            assert_eq!(container.claimed_len().unwrap(), 70_000);
        }
    }
}

#[test]
fn changing_keys_keeps_the_repair_data_and_never_seals_damage_in() {
    let (sample, key) = (Sample::new(600_000, 30), Key::generate().unwrap());
    let locks = Encryptor::builder().key(key.clone()).build().unwrap();
    let rekey = |input: Input, old_slots, output: &mut Vec<u8>| {
        let rekeyer = Rekeyer::new(Some(locks.clone()), old_slots);
        rekeyer.prepare(&decryptor(), Container::open(input)?)?.write(output)
    };
    let choices = [OldSlots::Replace, OldSlots::Keep];
    for (input, old_slots) in inputs(&sample.zeroed(0..64)).into_iter().zip(choices) {
        let (mut file, mut plaintext) = (Vec::new(), Vec::new());
        rekey(input, old_slots, &mut file).unwrap();
        assert!(check(&file).is_whole() && check(&file).parity_percent == 30);
        Decryptor::new()
            .key(key.clone())
            .decrypt(Input::stream(&file[..]), &mut plaintext)
            .unwrap();
        assert!(plaintext == sample.plaintext);
    }
    for file in [sample.zeroed(50..115), sample.file[..100 * BLOCK].to_vec()] {
        for (input, old_slots) in
            choices.into_iter().flat_map(|it| inputs(&file).map(|input| (input, it)))
        {
            let result = rekey(input, old_slots, &mut Vec::new());
            assert!(matches!(result, Err(Error::BeyondRepair(_))));
        }
    }
}
