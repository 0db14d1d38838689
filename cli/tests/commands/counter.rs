//! The counter of a machine whose CPU has no generator.

use sivcrypt_tests::needs_programs;

use crate::harness::*;

#[needs_programs("qemu-x86_64")]
#[test]
fn only_a_cpu_without_a_generator_keeps_a_counter() {
    // `$TMPDIR` may be in memory.
    let state = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (home, counter) = (Home::with_data(10), state.path().join("sivcrypt.counter"));
    let encrypt = |cpu, options| {
        let script = format!("qemu-x86_64 -cpu {cpu} \"$BINARY\" encrypt -k key {options}");
        let file = home
            .shell(&script)
            .env("STATE_DIRECTORY", state.path())
            .piping("text")
            .succeeds()
            .stdout;
        home.run("decrypt -k key").piping(file).prints("text");
        std::fs::read(&counter).ok()
    };
    assert_eq!(encrypt("Westmere,+rdrand", ""), None);
    assert_eq!(encrypt("Westmere", "--trust-rng"), None);
    assert!(encrypt("Westmere", "").is_some());
}
