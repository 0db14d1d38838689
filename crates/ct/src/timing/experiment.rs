//! Times two classes of input, in random order.

use std::hint::black_box;
use std::time::Instant;

use fastrand::Rng;
use sivcrypt_core::Backend;

use super::welch::Sample;
use crate::subject::{Cipher, KeyBytes, Subject, TagBytes};

/// Two turns of the widest loop, and a tail.
const MESSAGE_LEN: usize = 2048 + 333;
const ASSOCIATED: &[u8] = &[7; 16];

/// Inputs are made a batch ahead, so that making one cannot colour its own measurement.
const BATCH: usize = 64;

/// What tells the two classes apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Variable {
    /// Zeros or random, through expansion, sealing and opening.
    Key,
    /// Zeros or random, through sealing and opening.
    Plaintext,
    /// A tag that is wrong in its first byte, or in its twelfth, the last of the shortest tag.
    TagPosition,
}

#[derive(Clone)]
#[repr(align(64))]
struct Trial {
    data: [u8; MESSAGE_LEN],
    key: KeyBytes,
    tag: TagBytes,
}

impl Trial {
    /// Both classes run the same instructions, and touch the same memory.
    fn prepare(&mut self, base: &Self, variable: Variable, class: bool, rng: &mut Rng) {
        let mask = black_box(0u8.wrapping_sub(class.into()));
        self.clone_from(base);
        let varied = match variable {
            Variable::Key => &mut self.key[..],
            Variable::Plaintext => &mut self.data[..],
            Variable::TagPosition => {
                self.tag[0] ^= !mask;
                self.tag[11] ^= mask;
                return;
            }
        };
        rng.fill(varied);
        varied.iter_mut().for_each(|byte| *byte &= mask);
    }
}

fn round_trip(cipher: &dyn Cipher, data: &mut [u8]) {
    let tag = cipher.seal(ASSOCIATED, data);
    assert!(cipher.open(ASSOCIATED, data, &tag));
}

pub struct Experiment<'a> {
    pub subject: &'a Subject,
    pub backend: Backend,
    pub variable: Variable,
}

impl Experiment<'_> {
    pub fn measure(&self, count: usize, rng: &mut Rng) -> Vec<Sample> {
        let mut base = Trial { data: [0; _], key: [0; _], tag: [0; _] };
        rng.fill(&mut base.key);
        rng.fill(&mut base.data);
        let (key, mut samples) = (base.key, Vec::with_capacity(count + BATCH));
        (self.subject.with_cipher)(&key, self.backend, &mut |cipher| {
            base.tag = cipher.seal(ASSOCIATED, &mut base.data);
            let mut trials = vec![base.clone(); BATCH];
            while samples.len() < count {
                let classes: [bool; BATCH] = std::array::from_fn(|_| rng.bool());
                for (trial, class) in trials.iter_mut().zip(classes) {
                    trial.prepare(&base, self.variable, class, rng);
                }
                let times: [u64; BATCH] =
                    std::array::from_fn(|index| self.time(cipher, &mut trials[index]));
                let batch = classes.into_iter().zip(times);
                samples.extend(batch.map(|(class, nanoseconds)| Sample { class, nanoseconds }));
            }
        });
        samples
    }

    #[inline(never)]
    fn time(&self, cipher: &dyn Cipher, trial: &mut Trial) -> u64 {
        let Trial { data, key, tag } = black_box(trial);
        let start = Instant::now();
        match self.variable {
            Variable::Key => {
                (self.subject.with_cipher)(key, self.backend, &mut |own| round_trip(own, data));
            }
            Variable::Plaintext => round_trip(cipher, data),
            Variable::TagPosition => assert!(!cipher.open(ASSOCIATED, data, tag)),
        }
        start.elapsed().as_nanos() as u64
    }
}
