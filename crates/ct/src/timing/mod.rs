//! A statistical check for the kernels that Valgrind cannot run: VAES, AVX-512 and IFMA.

mod experiment;
mod welch;

use experiment::{Experiment, Variable};
use fastrand::Rng;
use sivcrypt_core::Backend;

use crate::planted;
use crate::subject::subjects;

const SAMPLES: usize = 100_000;
const THRESHOLD: f64 = 4.5;

/// A leak shows again in each repeat, which has twice the samples. Noise does not.
const REPEATS: usize = 3;

struct Verdict {
    leaks: bool,
    /// The first statistic, then those of the repeats.
    statistics: Vec<f64>,
}

fn judge(experiment: &Experiment, rng: &mut Rng) -> Verdict {
    let mut statistics = Vec::new();
    let leaks = (0..=REPEATS).all(|round| {
        let count = if round == 0 { SAMPLES } else { 2 * SAMPLES };
        let t = welch::cropped_t(&mut experiment.measure(count, rng));
        statistics.push(t);
        t.abs() > THRESHOLD
    });
    Verdict { leaks, statistics }
}

fn catches_planted_leaks(backend: Backend, rng: &mut Rng) -> bool {
    let mut passed = true;
    for (subject, variable) in [
        (&planted::KEY_BRANCH, Variable::Key),
        (&planted::PLAINTEXT_BRANCH, Variable::Plaintext),
        (&planted::EARLY_EXIT, Variable::TagPosition),
    ] {
        let Verdict { leaks, statistics } = judge(&Experiment { subject, backend, variable }, rng);
        let verdict = if leaks { "caught" } else { "MISSED" };
        println!("  {verdict} planted {}: {statistics:.1?}", subject.name);
        passed &= leaks;
    }
    passed
}

fn finds_no_leak(backend: Backend, rng: &mut Rng) -> bool {
    let mut passed = true;
    for subject in subjects() {
        print!("  {:24}", subject.name);
        let tag_position = subject.has_fixed_tag.then_some(Variable::TagPosition);
        for variable in [Variable::Key, Variable::Plaintext].into_iter().chain(tag_position) {
            let Verdict { leaks, statistics } =
                judge(&Experiment { subject, backend, variable }, rng);
            print!("  {}{variable:?} {statistics:4.1?}", if leaks { "LEAK: " } else { "" });
            passed &= !leaks;
        }
        println!();
    }
    passed
}

pub fn run() -> bool {
    println!(
        "Welch's t over {SAMPLES} samples; past {THRESHOLD}, {REPEATS} repeats must confirm it"
    );
    let (mut rng, mut passed) = (Rng::with_seed(1), true);
    let backends: Vec<_> = Backend::available().collect();
    // The two fastest hold all such kernels.
    for &backend in backends.iter().rev().take(2) {
        let (aes, chacha) = (backend.aes_kernel(), backend.chacha_kernel());
        println!("{} (AES: {aes}, ChaCha: {chacha})", backend.name());
        passed &= finds_no_leak(backend, &mut rng) & catches_planted_leaks(backend, &mut rng);
    }
    passed
}
