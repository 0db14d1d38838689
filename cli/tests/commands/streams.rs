//! Standard streams that are closed, redirected or abandoned.

use crate::harness::*;

#[test]
fn a_closed_stdin_is_not_an_empty_input() {
    let home = Home::new();
    for command in
        ["encrypt -k key -o out", "encrypt -k key /dev/stdin -o out", "inspect", "pubkey"]
    {
        home.shell(&format!("sivcrypt {command} <&-")).refuses(1, "standard input is closed");
    }
    home.shell("sivcrypt encrypt -k key -o out --from-command -- cat <&-").finish().ended(1);
    assert!(!home.path("out").exists());
}

#[test]
fn a_closed_stdout_is_not_a_success() {
    let home = Home::with_container(10);
    for command in [
        "encrypt -k key -c key",
        "encrypt -k key key -o /dev/stdout",
        "decrypt -k key -c data.siv",
        "verify -k key --json data.siv",
        "inspect data.siv",
        "keygen",
        "completions bash",
        "--help",
    ] {
        home.shell(&format!("sivcrypt {command} >&-")).refuses(1, "standard output is closed");
        #[cfg(target_os = "linux")]
        home.shell(&format!("sivcrypt {command} >/dev/full")).refuses(1, "cannot write");
    }
}

#[test]
fn streams_that_are_not_needed_may_be_closed() {
    let home = Home::with_data(10);
    home.shell("sivcrypt encrypt -k key data <&- >&- 2>&-").succeeds();
    home.shell("sivcrypt verify -k key data.siv <&- >&- 2>&-").succeeds();
    home.run("decrypt -k key -c data.siv").prints(pattern(10));
    home.shell("sivcrypt inspect data 2>&-").finish().ended(4).printed("");
}

#[test]
fn the_real_null_device_works() {
    let home = Home::new();
    home.shell("sivcrypt encrypt -k key </dev/null >/dev/null").succeeds();
    home.shell("sivcrypt encrypt -k key </dev/null | sivcrypt decrypt -k key").prints("");
}

#[test]
fn a_stream_that_is_open_the_wrong_way_is_an_error() {
    let home = Home::with_data(10);
    home.shell("sivcrypt encrypt -k key -c data 1</dev/null").refuses(1, "cannot write");
    home.shell("sivcrypt encrypt -k key -o out 0>>data").refuses(1, "cannot read");
}

#[test]
fn a_reader_that_leaves_ends_the_run_quietly_but_not_with_0() {
    let home = Home::with_container(4 << 20);
    for command in ["decrypt -k key -c data.siv", "encrypt -k key </dev/zero"] {
        home.shell(&format!("{{ sivcrypt {command}; echo $? >status; }} | true")).prints("");
        home.assert_holds("status", "1\n");
    }
}

#[test]
fn a_redirected_stdin_is_read_from_where_it_stands() {
    let home = Home::new();
    home.write("data", "skipped\nkept\n");
    let script = "{ read -r line; sivcrypt encrypt -k key; } <data | sivcrypt decrypt -k key";
    home.shell(script).prints("kept\n");
}

#[test]
fn a_fifo_is_an_input() {
    let home = Home::with_data(100_000);
    home.shell("mkfifo fifo; cat data >fifo & sivcrypt encrypt -k key fifo").succeeds();
    home.run("decrypt -k key -c fifo.siv").prints(pattern(100_000));
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_claims_to_be_empty_is_read_to_its_end() {
    let script = "sivcrypt encrypt -k key -c /proc/version | sivcrypt decrypt -k key";
    Home::new().shell(script).prints(std::fs::read("/proc/version").unwrap());
}

/// They claim a size that they do not have, or fail a read beyond their text.
#[cfg(target_os = "linux")]
#[test]
fn the_kernels_own_files_are_read_as_they_are() {
    let home = Home::new();
    let topology = std::fs::read_dir("/sys/devices/system/cpu/cpu0/topology").into_iter().flatten();
    let others = ["/proc/version", "/proc/cmdline"].map(Into::into);
    for path in topology.map(|entry| entry.unwrap().path()).chain(others) {
        let sealed = home.run("encrypt -k key -c").arg(&path).succeeds().stdout;
        home.run("decrypt -k key").piping(sealed).prints(std::fs::read(path).unwrap());
    }
}
