//! In 32 MiB of address space, work is done or refused in words, and never aborts.

use crate::harness::*;

fn limited<'a>(home: &'a Home, line: &str) -> Call<'a> {
    home.shell(&format!("ulimit -v 32768 && exec \"$BINARY\" {line}")).env("PASS", "secret")
}

#[test]
fn a_key_and_one_thread_handle_a_file_larger_than_the_limit() {
    let data = pattern(40 << 20);
    let home = Home::new();
    limited(&home, "encrypt -k key -T 1 --no-sync -o data.siv").piping(&data).succeeds();
    limited(&home, "decrypt -k key -T 1 -c data.siv").prints(data);
}

#[test]
fn more_threads_or_a_passphrase_work_or_say_why_not() {
    let home = Home::with_data(3 << 20);
    (0..50).for_each(|index| home.write(format!("tree/{index}"), pattern(SEGMENT)));
    let cheap = format!("--passphrase-env PASS {FAST} data");
    for threads in [0, 2, 64] {
        for rest in ["data", "data -a", "data --deterministic", &cheap, "--recursive tree"] {
            let line = format!("encrypt -k key --no-sync --output-dir out -T {threads} {rest}");
            let verify = "verify -k key --recursive out";
            let run = limited(&home, &line).finish();
            if run.status == 0 {
                home.run(verify).succeeds();
                assert_clear(limited(&home, &format!("{verify} -T {threads}")).finish());
            }
            assert_clear(run);
            let _ = std::fs::remove_dir_all(home.path("out"));
        }
    }
}

#[test]
fn the_memory_of_zstd_and_of_parity_counts_in_choosing_threads() {
    let home = Home::with_data(9 << 20);
    for (limit, options) in [(96, "--compress=19"), (32, "--parity")] {
        let line = format!("encrypt -k key -f -T 8 {options} data");
        home.shell(&format!("ulimit -v {} && exec \"$BINARY\" {line}", limit << 10)).succeeds();
        home.run("decrypt -k key -c data.siv").prints(home.read("data"));
    }
}

#[track_caller]
fn assert_clear(run: Finished) {
    if run.status != 0 {
        run.ended(5).says("out of memory");
    }
}

#[test]
fn argon2_memory_that_cannot_be_had_is_status_5() {
    let home = Home::with_data(10);
    limited(&home, "encrypt --passphrase-env PASS data").refuses(5, "out of memory").hints("--kdf");
    limited(&home, &format!("encrypt --passphrase-env PASS {FAST} data")).succeeds();
    let costly = with_header_bytes(&home.read("data.siv"), 15, &65_536u32.to_le_bytes());
    limited(&home, "decrypt --passphrase-env PASS").piping(costly).refuses(5, "out of memory");
}
