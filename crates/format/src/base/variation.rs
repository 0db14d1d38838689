//! What differs from run to run without the system's help: the CPU's generator, and the timer's
//! jitter. Neither counts as a secret.

use std::sync::OnceLock;
use std::time::Instant;

use rand_jitter::JitterRng;
use zeroize::Zeroizing;

use super::secret::{Extractor, Secret};

const JITTER_SAMPLES: usize = 512;

/// A draw from the CPU's generator, if there is one and it is not stuck. macOS and Windows seed
/// their own from hardware before any program runs, so it stands in.
pub(crate) fn cpu_random() -> Option<Secret> {
    let mut draw = Secret::default();
    let is_filled = match cfg!(any(target_os = "macos", windows)) {
        true => getrandom::fill(draw.expose_mut()).is_ok(),
        false => fill_from_cpu(draw.expose_mut()),
    };
    (is_filled && !is_stuck(draw.expose())).then_some(draw)
}

#[cfg(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64"))]
fn fill_from_cpu(bytes: &mut [u8; 32]) -> bool {
    use hpke::rand_core::TryRng;

    // In a virtual machine, each question to the CPU is a trap.
    static GENERATOR: OnceLock<Option<rdrand::RdRand>> = OnceLock::new();
    // The crate reads a register that kills the process before Linux 4.11.
    #[cfg(target_arch = "aarch64")]
    if !std::arch::is_aarch64_feature_detected!("rand") {
        return false;
    }
    let generator = *GENERATOR.get_or_init(|| rdrand::RdRand::new().ok());
    generator.is_some_and(|mut generator| generator.try_fill_bytes(bytes).is_ok())
}

#[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
fn fill_from_cpu(_: &mut [u8; 32]) -> bool {
    false
}

/// Whether a word repeats, or is all zeros or ones. Broken RDRANDs give ones and report success,
/// and the crate takes the zero of a failed RNDR for a success too.
fn is_stuck(draw: &[u8; 32]) -> bool {
    let word = |index: usize| u64::from_le_bytes(draw.as_chunks().0[index]);
    let is_blank = |index| (word(index) == 0) | (word(index) == u64::MAX);
    let repeats = |index| (0..index).fold(false, |seen, other| seen | (word(other) == word(index)));
    (0..4).fold(false, |stuck, index| stuck | is_blank(index) | repeats(index))
}

/// How long one piece of work took, time after time.
pub(crate) struct Jitter {
    pub digest: Secret,
    varies: bool,
}

impl Jitter {
    /// Measured once. A count in the noise keeps the files of one process apart.
    pub fn of_process() -> &'static Self {
        static JITTER: OnceLock<Jitter> = OnceLock::new();
        JITTER.get_or_init(Self::measure)
    }

    pub fn measure() -> Self {
        Self::measure_with(timer())
    }

    /// Only the crate's single measurements are used: its generator never returns if the timer
    /// stops, and its test leaves off at the first fault, when even poor jitter is worth having.
    fn measure_with(timer: impl Fn() -> u64 + Send + Sync) -> Self {
        let mut source = JitterRng::new_with_timer(timer);
        let mut samples: Zeroizing<Vec<_>> =
            Zeroizing::new((0..JITTER_SAMPLES).map(|_| source.timer_stats(false)).collect());
        let start = Extractor::new("sivcrypt/v1 jitter");
        let digest = samples.iter().fold(start, |all, sample| all.field(&[&sample.to_le_bytes()]));
        samples.dedup();
        Self { digest: digest.finish(), varies: samples.len() > JITTER_SAMPLES / 4 }
    }

    /// The crate's test varies the work, so a timer that only counts cycles would pass it.
    pub fn is_healthy(&self) -> bool {
        self.varies && JitterRng::new_with_timer(timer()).test_timer().is_ok()
    }
}

/// Nanoseconds, and never 0, which the crate takes for no timer.
fn timer() -> impl Fn() -> u64 + Send + Sync {
    let start = Instant::now();
    move || start.elapsed().as_nanos() as u64 + 1
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering;

    use portable_atomic::AtomicU64;

    use super::*;

    #[test]
    fn a_stuck_cpu_generator_is_noticed() {
        let is_stuck = |words: [u64; 4]| {
            is_stuck(words.map(u64::to_le_bytes).as_flattened().try_into().unwrap())
        };
        assert!(!is_stuck([5, 77, 1 << 40, 9]));
        for words in [[u64::MAX; 4], [7; 4], [5, 77, 0, 9], [5, 77, 9, u64::MAX], [5, 77, 9, 5]] {
            assert!(is_stuck(words), "{words:?}");
        }
    }

    #[test]
    fn a_timer_that_is_stopped_exact_or_coarse_has_no_jitter() {
        let varies = |time: fn(u64) -> u64| {
            let readings = AtomicU64::new(0);
            Jitter::measure_with(|| time(readings.fetch_add(1, Ordering::Relaxed))).varies
        };
        assert!(varies(|reading| 1000 * reading + reading * reading % 97));
        assert!(!varies(|_| 1));
        assert!(!varies(|reading| 937 * reading));
        assert!(!varies(|reading| reading / 101 * 4_000_000));
    }
}
