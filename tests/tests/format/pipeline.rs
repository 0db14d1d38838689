//! The threads: the same bytes for any count, and an end after any error.

use std::io::{self, ErrorKind, IoSliceMut, Read, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use sivcrypt_format::*;
use sivcrypt_tests::{Rng, pattern};

use crate::unreliable::Unreliable;
use crate::{HEADER, SEALED, SEGMENT, SUITES, both_inputs, dead, decryptor, key, open, seal};

/// Far longer than any run takes, even under emulation. It only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

fn without_hanging<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let (done, result) = mpsc::channel();
    std::thread::spawn(move || done.send(work()));
    result.recv_timeout(PATIENCE).expect("the run hung or panicked")
}

#[test]
fn output_is_the_same_for_any_thread_count_and_kind_of_input() {
    let lengths = [0, 1, 2, 4, 5, 6, 21].into_iter().flat_map(|segments| {
        [segments * SEGMENT, segments * SEGMENT + 1, (segments + 1) * SEGMENT - 1]
    });
    for (len, suite) in lengths.zip(SUITES.into_iter().cycle()) {
        let (plaintext, builder) = (pattern(len), || dead().suite(suite).key(key(1)));
        let mut writer = builder().build().unwrap().writer(Vec::new()).unwrap();
        writer.write_all(&plaintext).unwrap();
        let expected = writer.finish().unwrap();
        assert_eq!(expected.len(), HEADER + len + 16 * (len / SEGMENT + 1));
        for threads in [1, 2, 16] {
            for (plain, sealed) in both_inputs(&plaintext).into_iter().zip(both_inputs(&expected)) {
                let (mut file, mut restored) = (Vec::new(), Vec::new());
                assert_eq!(
                    builder().threads(threads).build().unwrap().encrypt(plain, &mut file).unwrap(),
                    len as u64
                );
                assert_eq!(
                    decryptor().threads(threads).decrypt(sealed, &mut restored).unwrap(),
                    len as u64
                );
                assert!(
                    file == expected && restored == plaintext,
                    "{len} bytes, {threads} threads"
                );
            }
        }
    }
}

/// One run with random threads, delays, short transfers and, mostly, an error somewhere.
fn random_run(rng: &mut Rng, plaintext: &[u8], file: &[u8]) {
    let (encrypts, threads, fault) = (rng.bool(), rng.usize(1..=9), rng.u8(..4));
    let (from, to) = if encrypts { (plaintext, file) } else { (file, plaintext) };
    let source = Unreliable::new(from, rng.u64(..), 400_000)
        .failing_at((fault == 1).then(|| rng.usize(..=from.len())));
    let mut output = Unreliable::new(b"", rng.u64(..), 400_000)
        .failing_at((fault == 2).then(|| rng.usize(..to.len())));
    let input = if rng.bool() { Input::stream(source) } else { Input::positioned(source) };
    let result = match encrypts {
        true => dead().key(key(1)).threads(threads).build().unwrap().encrypt(input, &mut output),
        false => decryptor().threads(threads).decrypt(input, &mut output),
    };
    assert!(to.starts_with(&output.bytes));
    match (fault, result) {
        (0 | 3, Ok(_)) => assert_eq!(output.bytes.len(), to.len()),
        (1, Err(Error::Read(_))) | (2, Err(Error::Write(_))) => {
            assert!(!encrypts || output.bytes.len() < to.len())
        }
        (_, result) => panic!("fault {fault} gave {result:?}"),
    }
}

#[test]
fn thousands_of_runs_with_random_threads_delays_and_errors() {
    let runs = if sivcrypt_tests::is_emulated() { 20 } else { 1000 };
    for (seed, len) in (0..).zip([5 * SEGMENT, 17 * SEGMENT + 99, 33 * SEGMENT]) {
        without_hanging(move || {
            let (mut rng, plaintext) = (Rng::with_seed(seed), pattern(len));
            let file = seal(dead().key(key(1)), &plaintext);
            (0..runs).for_each(|_| random_run(&mut rng, &plaintext, &file));
        });
    }
}

#[test]
fn jobs_of_a_rayon_pool_share_a_passphrase() {
    without_hanging(|| {
        let locks = |noise| {
            let cost = KdfCost::new(512, 1, 8).unwrap();
            dead().fixed_noise([noise]).kdf_cost(cost).passphrase(crate::passphrase("x"))
        };
        let count = if sivcrypt_tests::is_emulated() { 4 } else { 64 };
        let files: Vec<_> = (0..count).map(|noise| seal(locks(noise), b"text")).collect();
        let shared = Decryptor::new().passphrase(crate::passphrase("x"));
        rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap().scope(|scope| {
            for file in &files {
                scope.spawn(|_| assert_eq!(open(&shared, file).unwrap(), b"text"));
            }
        });
    });
}

/// An output that calls back with its length before each write.
struct Watched<F>(usize, F);

impl<F: FnMut(usize)> Write for Watched<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        self.1(self.0);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_panic_in_one_worker_reaches_the_caller() {
    for segments in 2..14 {
        let outcome = without_hanging(move || {
            let output = Watched(0, |len| {
                if len > segments * SEALED {
                    std::panic::resume_unwind(Box::new(()))
                }
            });
            let encryptor = dead().key(key(1)).threads(4).build().unwrap();
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                encryptor.encrypt(Input::positioned(&pattern(40 * SEGMENT)[..]), output)
            }))
        });
        assert!(outcome.is_err());
    }
}

/// A producer that goes quiet until it is told to end.
struct Idle(mpsc::Receiver<()>);

impl Read for Idle {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0
            .recv_timeout(Duration::from_millis(5))
            .map(|()| 0)
            .map_err(|_| ErrorKind::Interrupted.into())
    }
}

#[test]
fn a_slow_producer_holds_back_no_finished_segment() {
    for threads in [1, 4] {
        let len = without_hanging(move || {
            let (release, idle) = mpsc::channel();
            let input =
                Input::stream(io::repeat(1).take(6 * SEGMENT as u64 + 10).chain(Idle(idle)));
            let output = Watched(0, |len| {
                if len == HEADER + 6 * SEALED {
                    release.send(()).unwrap()
                }
            });
            dead().key(key(1)).threads(threads).build().unwrap().encrypt(input, output).unwrap()
        });
        assert_eq!(len, 6 * SEGMENT as u64 + 10);
    }
}

#[test]
fn an_error_ends_the_run_while_the_input_is_idle() {
    let result = without_hanging(|| {
        let (_never, idle) = mpsc::channel();
        let input = Input::stream(io::repeat(1).take(3 * SEGMENT as u64).chain(Idle(idle)));
        let output = Unreliable::new(b"", 1, 2000).failing_at(Some(3 * SEGMENT));
        dead().key(key(1)).threads(4).build().unwrap().encrypt(input, output)
    });
    assert!(matches!(result, Err(Error::Write(_))));
}

/// A file that is swapped for another once `after` bytes have been read.
struct Changing {
    versions: [Vec<u8>; 2],
    after: u64,
    read: AtomicU64,
}

impl Changing {
    fn now(&self) -> &[u8] {
        &self.versions[usize::from(self.read.load(Ordering::SeqCst) >= self.after)]
    }
}

impl ReadAt for Changing {
    fn size(&self) -> io::Result<u64> {
        self.now().size()
    }

    fn read_at(&self, buffers: &mut [IoSliceMut<'_>], offset: u64) -> io::Result<usize> {
        self.now()
            .read_at(buffers, offset)
            .inspect(|&count| _ = self.read.fetch_add(count as u64, Ordering::SeqCst))
    }
}

fn refuses_change(builder: EncryptorBuilder, versions: [Vec<u8>; 2], after: usize) {
    let (source, mut file) =
        (Changing { versions, after: after as u64, read: 0.into() }, Vec::new());
    let result = builder
        .key(key(1))
        .threads(3)
        .build()
        .unwrap()
        .encrypt(Input::positioned(source), &mut file);
    assert!(matches!(result, Err(Error::InputChanged)), "{result:?}");
    assert!(open(&decryptor(), &file).is_err());
}

#[test]
fn an_input_that_grows_or_shrinks_gives_no_valid_container() {
    for len in [10, SEGMENT, 30 * SEGMENT + 10] {
        for (new_len, after) in
            [(len + 1, 1), (len - 1, 1), (0, 1), (len + SEGMENT, len), (len / 2, len)]
        {
            refuses_change(dead(), [pattern(len), pattern(new_len)], after);
        }
    }
}

#[test]
fn deterministic_mode_notices_a_change_between_its_passes() {
    let len = 30 * SEGMENT + 10;
    for position in [SEGMENT, len / 2, len - 1] {
        let mut changed = pattern(len);
        changed[position] ^= 1;
        refuses_change(dead().deterministic(true), [pattern(len), changed], len);
    }
}
