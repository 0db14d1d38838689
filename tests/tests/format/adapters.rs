//! `Write`, `Read` and `Seek`.

use std::io::{Cursor, ErrorKind, Read, Seek, SeekFrom, Write};

use sivcrypt_format::*;
use sivcrypt_tests::{Rng, pattern};

use crate::unreliable::Unreliable;
use crate::{HEADER, SEALED, SEGMENT, dead, decryptor, key, open, seal};

#[test]
fn short_and_interrupted_transfers_change_nothing() {
    for armor in [false, true] {
        let (plaintext, builder) = (pattern(2 * SEGMENT + 77), || dead().key(key(1)).armor(armor));
        let mut writer = builder().build().unwrap().writer(Unreliable::new(b"", 1, 90)).unwrap();
        std::io::copy(&mut Unreliable::new(&plaintext, 2, 900), &mut writer).unwrap();
        let file = writer.finish().unwrap().bytes;
        assert!(file == seal(builder(), &plaintext));
        let mut restored = Vec::new();
        decryptor()
            .reader(Input::stream(Unreliable::new(&file, 3, 90)))
            .unwrap()
            .read_to_end(&mut restored)
            .unwrap();
        assert!(restored == plaintext);
    }
}

#[test]
fn a_dropped_writer_leaves_no_valid_file() {
    for len in [0, 10, SEGMENT, 2 * SEGMENT + 10] {
        let mut file = Vec::new();
        let mut writer = dead().key(key(1)).build().unwrap().writer(&mut file).unwrap();
        writer.write_all(&pattern(len)).unwrap();
        writer.flush().unwrap();
        drop(writer);
        assert!(matches!(
            open(&decryptor(), &file),
            Err(Error::Truncated | Error::NotSivcrypt(Foreign::Empty))
        ));
    }
}

/// Fails once, and then works again.
struct Hiccup<T>(T, usize);

impl<T> Hiccup<T> {
    fn step(&mut self) -> std::io::Result<&mut T> {
        self.1 = self.1.wrapping_sub(1);
        if self.1 == 0 { Err(ErrorKind::WouldBlock.into()) } else { Ok(&mut self.0) }
    }
}

impl<T: Write> Write for Hiccup<T> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.step()?.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.0.flush()
    }
}

#[test]
fn a_failed_writer_stays_failed() {
    let mut writer = dead().key(key(1)).build().unwrap().writer(Hiccup(Vec::new(), 2)).unwrap();
    assert!(writer.write_all(&pattern(SEGMENT)).is_err());
    assert!(writer.write(b"more").is_err() && writer.flush().is_err());
    assert!(matches!(writer.finish(), Err(Error::Write(_))));
}

/// Its first flush is interrupted.
struct Interrupting(Vec<u8>, bool);

impl Write for Interrupting {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        if std::mem::take(&mut self.1) { Err(ErrorKind::Interrupted.into()) } else { Ok(()) }
    }
}

#[test]
fn an_interrupted_flush_is_tried_again() {
    let encryptor = dead().key(key(1)).build().unwrap();
    let mut writer = encryptor.writer(Interrupting(Vec::new(), true)).unwrap();
    writer.flush().unwrap();
    writer.write_all(b"text").unwrap();
    assert_eq!(open(&decryptor(), &writer.finish().unwrap().0).unwrap(), b"text");
    encryptor.encrypt(Input::stream(&b""[..]), Interrupting(Vec::new(), true)).unwrap();
}

#[test]
fn an_error_gives_its_class_and_its_cause() {
    let encryptor = dead().key(key(1)).build().unwrap();
    let error = encryptor.encrypt(Input::stream(&b""[..]), Hiccup(Vec::new(), 1)).unwrap_err();
    let cause = std::error::Error::source(&error).unwrap().to_string();
    assert_eq!(cause, std::io::Error::from(ErrorKind::WouldBlock).to_string());
    assert_eq!(error.kind(), sivcrypt_format::ErrorKind::Io);
    assert_eq!(open(&decryptor(), b"").unwrap_err().kind(), sivcrypt_format::ErrorKind::Damaged);
}

#[test]
fn a_failed_reader_stays_failed() {
    let mut file = seal(dead().key(key(1)), &pattern(SEGMENT + 10));
    *file.last_mut().unwrap() ^= 1;
    let mut reader = decryptor().reader(Cursor::new(file)).unwrap();
    reader.read_exact(&mut vec![0; SEGMENT]).unwrap();
    for _ in 0..3 {
        assert!(matches!(
            reader.read(&mut [0; 99]).unwrap_err().downcast(),
            Ok(Error::BadEnd { .. })
        ));
        assert!(reader.rewind().is_err());
    }
}

#[test]
fn seeking_behaves_as_on_the_plaintext() {
    let mut rng = Rng::with_seed(1);
    for len in [0, 100, SEGMENT, 3 * SEGMENT, 3 * SEGMENT + 1000] {
        // The container need not start at the start of its file.
        let mut stored =
            Cursor::new([b"junk".to_vec(), seal(dead().key(key(1)), &pattern(len))].concat());
        stored.set_position(4);
        let (mut reader, mut plain) =
            (decryptor().reader(stored).unwrap(), Cursor::new(pattern(len)));
        for _ in 0..150 {
            let distance = rng.i64(-4..=4) * SEGMENT as i64 + rng.i64(-2..=2) * rng.i64(0..2) * 500;
            let targets = [
                SeekFrom::Start(distance.unsigned_abs()),
                SeekFrom::End(distance),
                SeekFrom::Current(distance),
                SeekFrom::Start(u64::MAX),
            ];
            let target = targets[rng.usize(..4)];
            assert_eq!(reader.seek(target).ok(), plain.seek(target).ok(), "{target:?}");
            let (wanted, mut ours, mut expected) = (rng.u64(..100_000), Vec::new(), Vec::new());
            (&mut reader).take(wanted).read_to_end(&mut ours).unwrap();
            (&mut plain).take(wanted).read_to_end(&mut expected).unwrap();
            assert!(ours == expected, "{target:?} in {len} bytes");
        }
    }
}

#[test]
fn a_truncated_file_has_no_length_and_no_end() {
    let file = seal(dead().key(key(1)), &pattern(3 * SEGMENT + 1000));
    for len in [HEADER + 2 * SEALED, HEADER + 2 * SEALED + 500] {
        let reader = || decryptor().reader(Cursor::new(&file[..len])).unwrap();
        assert!(reader().seek(SeekFrom::End(-10)).is_err());
        let mut past_the_end = reader();
        past_the_end.seek(SeekFrom::Start(1 << 30)).unwrap();
        assert!(past_the_end.read(&mut [0]).is_err());
    }
}
