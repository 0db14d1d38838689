//! Series of archives: `pack --snapshot`, `history`, `--at` and `prune`.

#[cfg(unix)]
mod history;
#[cfg(unix)]
mod hostile;
#[cfg(unix)]
mod marks;
#[cfg(unix)]
mod merging;
#[cfg(unix)]
mod model;
#[cfg(unix)]
mod patches;
#[cfg(unix)]
mod pruning;
#[cfg(unix)]
mod reading;
mod stored;
#[cfg(unix)]
mod writing;

use sivcrypt_tests::{Rng, random_bytes};

use crate::harness::*;

const NIGHT: &str = "pack -k key t --snapshot state --output-dir b --no-sync";

/// Has a large `t/file` shrink while it is read.
#[cfg(unix)]
const SHRINKING: &str = "--to-command -- sh -c '(head -c 1; truncate -s 9 t/file; cat) >b/{}'";

fn noise(seed: u64, len: usize) -> Vec<u8> {
    random_bytes(&mut Rng::with_seed(seed), len)
}

/// The files in `b`, oldest first.
fn archives(home: &Home) -> Vec<String> {
    let mut names = super::tree::files_in(home, "b");
    names.sort();
    names.into_iter().map(|name| format!("b/{name}")).collect()
}

/// Packs a night, and gives its size.
fn night(home: &Home) -> usize {
    home.run(NIGHT).succeeds();
    home.read(archives(home).last().unwrap()).len()
}

/// What `t/log` holds on a night of [`with_nights`].
#[cfg(unix)]
fn log_of(night: usize) -> Vec<u8> {
    noise(1, 20_000 * night)
}

/// A log that grows, beside a file for each night.
#[cfg(unix)]
fn with_nights(count: usize) -> Home {
    let home = Home::new();
    for number in 1..=count {
        home.write("t/log", log_of(number));
        home.write(format!("t/{number}"), number.to_string());
        night(&home);
    }
    home
}

/// Restores `b` into a new `out`, in silence.
#[track_caller]
fn restore(home: &Home, options: &str) {
    let _ = std::fs::remove_dir_all(home.path("out"));
    home.run("unpack -k key b -C out -q --no-sync").args(options).succeeds();
}

/// Each night's number, and that of its parent.
#[cfg(unix)]
fn parents(home: &Home) -> Vec<(u64, Option<u64>)> {
    let series = home.run("history b --json").finish().json().remove(0);
    let nights = series["nights"].as_array().unwrap().iter();
    nights.map(|it| (it["number"].as_u64().unwrap(), it["parent"].as_u64())).collect()
}
