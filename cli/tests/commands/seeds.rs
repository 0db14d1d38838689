//! Seed files: each run uses a seed once, and leaves the next one.

use std::collections::HashSet;

use crate::harness::*;

const ENCRYPT: &str = "encrypt -R id.pub --seed-file seed";

fn device() -> Home {
    let home = Home::with_data(100);
    home.identity("id", "");
    home.run("keygen --seed -o seed").succeeds();
    home
}

#[test]
fn the_seed_advances_with_every_run() {
    let home = device();
    let mut seen = HashSet::from([home.secret("seed")]);
    for line in [ENCRYPT, "encrypt -R id.pub", "encrypt -k key -R id.pub"] {
        home.run(&format!("{line} -f data")).env("SIVCRYPT_SEED_FILE", "seed").succeeds();
        assert!(seen.insert(home.secret("seed")), "{line}");
        home.run("decrypt -i id -c data.siv").prints(pattern(100));
    }
    home.run("rekey -k key data.siv --new-key-file key")
        .env("SIVCRYPT_SEED_FILE", "seed")
        .succeeds();
    assert!(seen.insert(home.secret("seed")));
    home.assert_files(&["data", "data.siv", "id", "id.pub", "key", "seed"]);
    #[cfg(unix)]
    assert_eq!(home.mode("seed"), 0o600);
}

#[test]
fn concurrent_runs_all_succeed_and_keep_a_usable_seed() {
    let home = &device();
    std::thread::scope(|scope| {
        for run in 0..12 {
            scope.spawn(move || home.run(&format!("{ENCRYPT} data -o {run}.siv")).succeeds());
        }
    });
    home.run(&format!("{ENCRYPT} data")).succeeds();
    assert_eq!(home.run("verify -i id --recursive . --json").succeeds().json().len(), 13);
    assert_eq!(home.files().len(), 13 + 5);
}

#[cfg(unix)]
#[test]
fn a_run_waits_for_the_lock_and_then_reads_the_new_seed() {
    let home = device();
    let held = std::fs::File::open(home.path("seed")).unwrap();
    held.lock().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| home.run(&format!("{ENCRYPT} data")).fails(1, "it is not a seed"));
        // Only so that the run is likely to have reached the lock. It must fail either way.
        std::thread::sleep(std::time::Duration::from_millis(300));
        home.write("next", "spoilt");
        std::fs::rename(home.path("next"), home.path("seed")).unwrap();
        held.unlock().unwrap();
    });
    assert!(!home.path("data.siv").exists());
}

#[test]
fn a_run_that_cannot_start_leaves_the_seed_alone() {
    let home = device();
    home.write("folder/file", "x");
    for (rest, status, cause) in [
        ("missing", 1, "cannot open"),
        ("missing absent", 1, "cannot open"),
        ("folder", 1, "folder"),
        ("data -o id", 1, "exists"),
        ("--output-dir out", 2, "no name"),
    ] {
        home.run(&format!("{ENCRYPT} {rest}")).refuses(status, cause);
    }
}

#[test]
fn a_bad_seed_writes_nothing_even_with_trust() {
    let home = device();
    let encrypt = |seed| home.run("encrypt -R id.pub --trust-rng data --seed-file").arg(seed);
    encrypt("missing").refuses(1, "seed file missing: cannot open");
    encrypt("key").refuses(1, "a key").hints("--key-file");
    home.write("empty", "");
    encrypt("empty").refuses(1, "empty");
}

#[test]
fn a_seed_from_a_pipe_is_used_with_a_warning() {
    let home = device();
    home.run("encrypt -R id.pub --seed-file - data")
        .piping(home.read("seed"))
        .warns("cannot advance");
    home.run("decrypt -i id -c data.siv").prints(pattern(100));
}

#[cfg(unix)]
#[test]
fn no_link_keeps_a_used_seed() {
    let home = device();
    let before = home.secret("seed");
    home.shell("ln -s seed soft && sivcrypt encrypt -R id.pub --seed-file soft data").succeeds();
    assert!(home.path("soft").is_symlink() && home.secret("seed") != before);
    home.shell("ln seed hard").succeeds();
    home.run(&format!("{ENCRYPT} data -o out")).refuses(1, "hard link");
}

#[test]
fn the_seed_stays_out_of_a_backup_of_its_folder() {
    for flag in ["", "--deterministic"] {
        let home = Home::new();
        home.write("tree/file", "x");
        home.run("keygen --seed -o tree/seed").succeeds();
        let encrypt = home.run(&format!("encrypt -k key --recursive tree {flag}"));
        encrypt.env("SIVCRYPT_SEED_FILE", "tree/seed").warns("the seed file");
        home.assert_files(&["key", "tree/file", "tree/file.siv", "tree/seed"]);
    }
}
