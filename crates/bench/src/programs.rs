//! What the parts that time whole programs share.

use crate::measure::{Pair, fastest, paired};
use crate::shell::{GIB, Scratch, scaled};

/// Encrypting or decrypting, in a folder from [`with_inputs`].
pub struct Job {
    pub name: &'static str,
    /// Our command, without input or output.
    pub ours: &'static str,
    pub input: &'static str,
    /// The arguments that make age do the same, after [`add_age_input`].
    pub age: &'static str,
}

pub const JOBS: [Job; 2] = [
    Job {
        name: "encrypting",
        ours: "sivcrypt encrypt -k key",
        input: "plain",
        age: "-R age.pub plain",
    },
    Job {
        name: "decrypting",
        ours: "sivcrypt decrypt -k key",
        input: "plain.siv",
        age: "-d -i age.id plain.age",
    },
];

/// Adds `plain`, of `len` bytes, and `plain.siv`.
pub fn with_inputs(scratch: Scratch, len: u64) -> Scratch {
    scratch.create("plain", len);
    scratch
        .shell("sivcrypt encrypt -k key plain; sivcrypt decrypt -k key -c plain.siv | cmp - plain");
    scratch
}

pub fn with_a_gibibyte(scratch: Scratch) -> Scratch {
    with_inputs(scratch, scaled(GIB))
}

pub fn add_age_input(scratch: &Scratch) {
    scratch.shell("age -R age.pub -o plain.age plain");
}

/// GB/s for a run over the inputs of [`with_a_gibibyte`].
pub fn speed(seconds: f64) -> f64 {
    scaled(GIB) as f64 / seconds / 1e9
}

/// Median speeds of two programs that store nothing.
pub fn race(scratch: &Scratch, rounds: usize, ours: &str, peer: &str) -> Pair {
    paired(rounds, || speed(scratch.seconds(ours)), || speed(scratch.seconds(peer)))
}

/// Best speeds of two programs that write to `out`.
pub fn race_to_file(scratch: &Scratch, rounds: usize, ours: &str, peer: &str) -> Pair {
    fastest(rounds, || speed(scratch.seconds(ours)), || speed(scratch.seconds(peer)))
}
