//! Frames that a writer with the key has tampered with have one reading, or none.
#![no_main]

#[allow(dead_code)]
#[path = "../../tests/tests/format/model.rs"]
mod model;

use std::io::{Cursor, Read, Seek, SeekFrom};
use std::sync::LazyLock;

use arbitrary::Arbitrary;
use sivcrypt_format::*;
use sivcrypt_fuzz::edit::{self, Edit};
use sivcrypt_fuzz::outcome::Outcome;
use sivcrypt_fuzz::sample;

#[derive(Arbitrary, Debug)]
struct Case<'a> {
    sample: u8,
    start: u32,
    len: u16,
    edits: Vec<Edit<'a>>,
}

/// What the segments of valid files hold. Only the last has more than one data frame.
static STORED: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let stored = |level, pads, pieces, len, index: &[u8]| {
        let builder = sample::builder().suite(Suite::Aes256GcmSiv).compress(level).pad(pads);
        let mut writer = builder.build().unwrap().writer(Vec::new()).unwrap();
        for _ in 0..pieces {
            std::io::Write::write_all(&mut writer, sample::plaintext(len)).unwrap();
        }
        model::frames_in(&sample::secret(), &writer.finish_with_index(index).unwrap())
    };
    vec![
        stored(0, false, 1, 20, b""),
        stored(3, true, 0, 0, b""),
        stored(3, false, 1, 900, b"index"),
        stored(1, true, 2, 251 * 2500, b"index"),
    ]
});

libfuzzer_sys::fuzz_target!(|case: Case| {
    let mut stored =
        STORED[if case.sample < 240 { usize::from(case.sample % 3) } else { 3 }].clone();
    edit::apply(&case.edits, &mut stored, 8);
    let (file, decryptor) = (model::with_frames(&sample::secret(), &stored), sample::decryptor());
    let unlock = || decryptor.unlock(Container::open(Input::positioned(&file[..]))?);

    let whole = Outcome::of(|output| unlock()?.decrypt(output));
    assert!(!case.edits.is_empty() || whole.error.is_none(), "{:?}", whole.error);
    let serial = Outcome::of_reader(&decryptor, &file[..]);
    assert!(serial.error.is_some() == whole.error.is_some() && serial.released == whole.released);

    let (start, len) = (u64::from(case.start >> (case.start % 32)), u64::from(case.len));
    let range =
        Outcome::of(|out| unlock()?.range(Offset::FromStart(start), Some(len)).decrypt(out));
    let (mut reader, mut sought) = (decryptor.reader(Cursor::new(&file)).unwrap(), Vec::new());
    let end = reader.seek(SeekFrom::End(0));
    let _ =
        reader.seek(SeekFrom::Start(start)).and_then(|_| reader.take(len).read_to_end(&mut sought));
    let mut salvaged = Vec::new();
    let findings = decryptor
        .reader(Input::positioned(&file[..]).salvage(true))
        .unwrap()
        .copy_to(&mut salvaged)
        .unwrap();
    let index = unlock().unwrap().reader().unwrap().index();

    if whole.error.is_none() {
        let rest = whole.released.get(start as usize..).unwrap_or_default();
        let expected = &rest[..rest.len().min(len as usize)];
        assert!(range.error.is_none() && range.released == expected && sought == expected);
        assert_eq!(end.unwrap(), whole.released.len() as u64);
        assert!(findings.is_intact() && salvaged == whole.released && index.is_ok());
    }
});
