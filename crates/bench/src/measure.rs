//! Paired measurements. The two sides take turns, so that a noisy spell hits both alike.

use std::time::{Duration, Instant};

/// The result of one comparison.
#[derive(Clone, Copy)]
pub struct Pair {
    pub ours: f64,
    pub peer: f64,
    pub ratio: f64,
    /// Half the gap between the ratios that the earlier and the later rounds give by themselves.
    pub spread: f64,
}

/// For what needs no repeating, such as a size.
pub fn once(ours: f64, peer: f64) -> Pair {
    Pair { ours, peer, ratio: ours / peer, spread: 0.0 }
}

/// Whether `--smoke` asks only to see that everything runs.
pub fn is_smoke_test() -> bool {
    std::env::args().any(|word| word == "--smoke")
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

fn take_turns(
    rounds: usize,
    mut ours: impl FnMut() -> f64,
    mut peer: impl FnMut() -> f64,
) -> Vec<(f64, f64)> {
    let round = |round| {
        if round % 2 == 0 {
            (ours(), peer())
        } else {
            let peer = peer();
            (ours(), peer)
        }
    };
    (0..if is_smoke_test() { 2 } else { rounds }).map(round).collect()
}

/// `figures` gives ours, the peer's and the ratio for some rounds.
fn summarize(samples: &[(f64, f64)], figures: fn(&[(f64, f64)]) -> [f64; 3]) -> Pair {
    let [ours, peer, ratio] = figures(samples);
    let half = samples.len().div_ceil(2);
    let gap = figures(&samples[..half])[2] - figures(&samples[samples.len() - half..])[2];
    Pair { ours, peer, ratio, spread: gap.abs() / 2.0 }
}

/// Medians, after one round to warm up. The ratio is the median of the rounds' ratios.
pub fn paired(rounds: usize, ours: impl FnMut() -> f64, peer: impl FnMut() -> f64) -> Pair {
    summarize(&take_turns(rounds + 1, ours, peer)[1..], |samples| {
        let column = |pick: fn(&(f64, f64)) -> f64| median(samples.iter().map(pick).collect());
        [column(|s| s.0), column(|s| s.1), column(|s| s.0 / s.1)]
    })
}

/// Each side's highest rate. This is for work that fills fresh memory: a virtual machine hands idle
/// memory back to its host, and a run that gets such pages takes up to three times as long.
pub fn fastest(rounds: usize, ours: impl FnMut() -> f64, peer: impl FnMut() -> f64) -> Pair {
    summarize(&take_turns(rounds, ours, peer), |samples| {
        let best = |pick: fn(&(f64, f64)) -> f64| samples.iter().map(pick).fold(0.0, f64::max);
        let (ours, peer) = (best(|s| s.0), best(|s| s.1));
        [ours, peer, ours / peer]
    })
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
