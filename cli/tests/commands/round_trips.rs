//! What goes in comes out, under every cipher, credential and thread count.

use crate::harness::*;

#[test]
fn both_ciphers_at_segment_edges() {
    let home = Home::new();
    for cipher in CIPHERS {
        for len in [0, 1, SEGMENT - 1, SEGMENT, SEGMENT + 1, 3 * SEGMENT] {
            let encrypt = format!("encrypt -k key --cipher {cipher}");
            home.write("data", pattern(len));
            home.run(&format!("{encrypt} -f data")).prints("");
            let piped = home.run(&encrypt).piping(pattern(len)).succeeds().stdout;
            assert_eq!(piped.len(), HEADER + len + 16 * (len / SEGMENT + 1));
            assert_ne!(piped, home.read("data.siv"));
            home.run("decrypt -k key").piping(home.read("data.siv")).prints(pattern(len));
            home.write("data.siv", piped);
            home.run("decrypt -k key -c data.siv").prints(pattern(len));
        }
        assert_eq!(home.run("inspect --json data.siv").succeeds().json()[0]["cipher"], cipher);
    }
}

#[test]
fn names_gain_and_lose_the_extension_and_inputs_stay() {
    let home = Home::new();
    home.write("notes.txt", "hello");
    home.run("encrypt -k key notes.txt").prints("");
    home.assert_holds("notes.txt", "hello");
    std::fs::remove_file(home.path("notes.txt")).unwrap();
    home.run("decrypt -k key notes.txt.siv").prints("");
    home.assert_holds("notes.txt", "hello");
    home.assert_files(&["key", "notes.txt", "notes.txt.siv"]);
}

#[test]
fn a_dash_is_stdin_or_stdout() {
    let home = Home::with_container(100);
    home.run("decrypt -k key data.siv -o -").prints(pattern(100));
    home.run("decrypt -k key -").piping(home.read("data.siv")).prints(pattern(100));
    home.run("decrypt -k - -c data.siv").piping(home.read("key")).prints(pattern(100));
    home.assert_files(&["data.siv", "key"]);
}

#[test]
fn any_one_lock_of_a_mix_opens_the_file() {
    let home = Home::with_data(1000);
    let recipient = home.identity("id", "");
    home.run("keygen -o second").succeeds();
    home.run("keygen -o third").succeeds();
    home.run("keygen -o stranger").succeeds();
    home.write("pass", "correct horse\n");
    let run =
        |line: &str| home.run(line).env("THIRD", home.secret("third")).env("PASS", "correct horse");
    let locks = format!("-k key -k second --key-env THIRD --passphrase-env PASS -r {recipient}");
    run(&format!("encrypt data {locks} {FAST}")).succeeds();
    for keys in [
        "-k key",
        "--key-file second",
        "-k third",
        "--key-env THIRD",
        "--passphrase-file pass",
        "--passphrase-env PASS",
        "-i id",
        "-k stranger -k second",
        "-k stranger --passphrase-file pass",
    ] {
        run(&format!("decrypt -c data.siv {keys}")).prints(pattern(1000));
    }
    run("decrypt -k stranger data.siv -o out").refuses(3, "data.siv: wrong key").hints("inspect");
}

#[test]
fn the_default_key_serves_only_when_no_credential_is_given() {
    let home = Home::with_data(10);
    home.run("keygen -o other").succeeds();
    let run = |line| home.run(line).env("SIVCRYPT_KEY_FILE", "key");
    run("encrypt data").succeeds();
    run("decrypt -c data.siv").prints(pattern(10));
    run("verify data.siv").prints("");
    run("verify -k other data.siv").refuses(3, "wrong key");
    run("encrypt -k other data -o other.siv").succeeds();
    run("verify other.siv").refuses(3, "wrong key");
    run("rekey data.siv --new-key-file other").succeeds();
    home.run("decrypt -k other -c data.siv").prints(pattern(10));
    home.run("encrypt -c data").env("SIVCRYPT_KEY_FILE", "").refuses(2, "no key");
}

#[test]
fn the_context_must_match_and_is_not_stored() {
    let home = Home::with_container(10);
    home.run("encrypt -k key --context host7/etc -o bound.siv").piping("x").succeeds();
    assert!(!home.read("bound.siv").windows(9).any(|bytes| bytes == b"host7/etc"));
    home.run("decrypt -k key --context host7/etc -c bound.siv").prints("x");
    home.run("decrypt -k key --context host8/etc bound.siv").refuses(3, "context");
    home.run("decrypt -k key bound.siv").refuses(3, "with a context").hints("--context");
    home.run("verify -k key --context x data.siv").refuses(3, "without a context");
    home.run("verify -k key data.siv --context").arg("").succeeds();
}

#[test]
fn a_context_has_at_most_512_bytes() {
    let (home, longest) = (Home::with_data(10), "c".repeat(512));
    home.run(&format!("encrypt -k key data --context {longest}c")).refuses(2, "512");
    home.run(&format!("encrypt -k key data --context {longest}")).succeeds();
    home.run(&format!("decrypt -k key -c data.siv --context {longest}")).prints(pattern(10));
    home.run(&format!("verify -k key data.siv --context {longest}c")).refuses(2, "512");
}

#[test]
fn thread_counts_are_interchangeable() {
    let data = pattern(70 * SEGMENT + 9);
    let home = Home::with_data(data.len());
    for (writers, readers) in [(0, 1), (1, 7), (3, 2), (100_000, 0)] {
        let file = home.run(&format!("encrypt -k key -c data -T {writers}")).succeeds().stdout;
        home.run(&format!("--threads {readers} decrypt -k key")).piping(file).prints(&data);
    }
}

#[test]
fn the_portable_backend_opens_everything_and_prefers_chacha() {
    let home = Home::with_data(SEGMENT + 1);
    let portable = |line| home.run(line).env("SIVCRYPT_BACKEND", "portable");
    for cipher in CIPHERS {
        home.run(&format!("encrypt -k key -f data --cipher {cipher}")).succeeds();
        portable("decrypt -k key -c data.siv").prints(pattern(SEGMENT + 1));
    }
    portable("encrypt -k key -f data --cipher auto").succeeds();
    assert_eq!(home.run("inspect --json data.siv").succeeds().json()[0]["cipher"], CIPHERS[1]);
    home.run("verify -k key data.siv").env("SIVCRYPT_BACKEND", "x").refuses(2, "no kernel");
}
