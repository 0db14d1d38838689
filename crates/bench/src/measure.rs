//! Paired measurements. The two sides take turns, so that a noisy spell hits both alike.

use std::time::{Duration, Instant};

/// The medians of one comparison.
#[derive(Clone, Copy)]
pub struct Pair {
    pub ours: f64,
    pub peer: f64,
    /// The median of the rounds' ratios, which need not be the ratio of the medians.
    pub ratio: f64,
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// Takes a figure from each side in every round, after one round to warm up.
pub fn paired(rounds: usize, mut ours: impl FnMut() -> f64, mut peer: impl FnMut() -> f64) -> Pair {
    let samples: Vec<(f64, f64)> = (0..=rounds)
        .map(|round| {
            if round % 2 == 0 {
                (ours(), peer())
            } else {
                let peer = peer();
                (ours(), peer)
            }
        })
        .skip(1)
        .collect();
    let column = |pick: fn(&(f64, f64)) -> f64| median(samples.iter().map(pick).collect());
    Pair { ours: column(|s| s.0), peer: column(|s| s.1), ratio: column(|s| s.0 / s.1) }
}

/// Something to time in memory. A call handles some bytes, and says how many and how long that took.
pub type Work = Box<dyn FnMut() -> (usize, Duration)>;

pub fn timed(bytes: usize, work: impl FnOnce()) -> (usize, Duration) {
    let start = Instant::now();
    work();
    (bytes, start.elapsed())
}

/// GB/s over at least `span` of work.
pub fn rate(work: &mut Work, span: Duration) -> f64 {
    let (mut bytes, mut spent) = (0, Duration::ZERO);
    while spent < span {
        let (more, took) = work();
        bytes += more as u64;
        spent += took;
    }
    bytes as f64 / spent.as_nanos() as f64
}

pub fn race(mut ours: Work, mut peer: Work) -> Pair {
    let burst = Duration::from_millis(2);
    paired(101, || rate(&mut ours, burst), || rate(&mut peer, burst))
}
