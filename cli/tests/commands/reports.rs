//! What `verify` and `inspect` print. Scripts rely on the JSON fields.

use serde_json::json;

use crate::harness::*;

#[test]
fn verify_is_silent_about_a_whole_file_unless_asked_for_json() {
    let home = Home::with_container(70_000);
    home.run("verify -k key data.siv").prints("");
    let whole = |file| {
        [json!({"file": file, "ok": true, "status": 0, "error": null,
                "plaintext_bytes": 70_000, "end_verified": true, "damaged": [],
                "repairable": false, "decrypted": true, "signer": null, "gaps": [],
 "opened_by": {"kind": "key", "file": "key", "line": 1, "variable": null}})]
    };
    assert_eq!(home.run("verify -k key --json data.siv").succeeds().json(), whole("data.siv"));
    let piped = home.run("verify -k key --json").piping(home.read("data.siv"));
    assert_eq!(piped.succeeds().json(), whole("-"));
    home.assert_files(&["data.siv", "key"]);
}

#[test]
fn verify_lists_every_damaged_range() {
    let home = Home::with_container(6 * SEGMENT + 7);
    let offsets = [0, 3, 4].map(|segment| HEADER + segment * SEALED + 9);
    home.write("bad.siv", flipped(&home.read("data.siv"), &offsets));
    let run = home.run("verify -k key --json bad.siv").fails(4, "bytes 0-65535");
    let report = run.says("bytes 196608-327679").hints("--salvage").json().remove(0);
    let ranges =
        json!([{"offset": 0, "length": SEGMENT}, {"offset": 3 * SEGMENT, "length": 2 * SEGMENT}]);
    assert_eq!(report["damaged"], ranges);
    assert_eq!(report["plaintext_bytes"], 6 * SEGMENT + 7);
    assert_eq!([&report["ok"], &report["end_verified"]], [false, true]);
}

#[test]
fn verify_claims_no_length_for_a_truncated_file() {
    let home = Home::with_container(2 * SEGMENT);
    let cut = home.run("verify -k key --json").piping(&home.read("data.siv")[..HEADER + SEALED]);
    let report = cut.fails(4, "truncated").json().remove(0);
    assert_eq!(report["end_verified"], false);
    assert_eq!(report.get("plaintext_bytes"), Some(&json!(null)));
}

#[test]
fn every_input_gets_a_line_in_order_even_if_it_fails() {
    let home = Home::with_container(10);
    for command in ["verify -k key", "inspect"] {
        let line = format!("{command} --json key missing data.siv");
        let reports = home.run(&line).fails(4, "missing: cannot open").json();
        let summary: Vec<_> = reports
            .iter()
            .map(|line| {
                json!([line["file"], line["status"], line["ok"], line["error"].is_string()])
            })
            .collect();
        let expected = json!([
            ["key", 4, false, true],
            ["missing", 1, false, true],
            ["data.siv", 0, true, false]
        ]);
        assert_eq!(json!(summary), expected);
    }
}

#[test]
fn inspect_shows_the_header_and_says_that_it_is_not_verified() {
    let home = Home::with_data(70_000);
    home.identity("a", "");
    home.identity("b", "--pq");
    let locks =
        format!("-k key --passphrase-env PASS {FAST} -R a.pub -R b.pub --allow-mixed-recipients");
    let line = format!("encrypt -q data -a --context c --cipher {} {locks}", CIPHERS[1]);
    home.run(&line).env("PASS", "secret").succeeds();
    let expected = json!({
        "file": "data.siv", "ok": true, "status": 0, "error": null, "verified": false,
        "version": 1, "cipher": CIPHERS[1], "armored": true, "has_context": true, "frames": false,
        "parity_percent": null, "signer": null, "runs": null, "place": null,
        "header_bytes": HEADER + 88 + 83 + 1171, "plaintext_bytes": 70_000,
        "slots": [
            {"type": "key"},
            {"type": "passphrase", "memory_kib": 64, "passes": 1, "lanes": 4},
            {"type": "x25519"},
            {"type": "x-wing"},
        ],
    });
    assert_eq!(home.run("inspect --json data.siv").succeeds().json(), [expected]);
    let text = home.run("inspect data.siv").succeeds().text();
    for part in ["not verified", CIPHERS[1], "70000 bytes", "Argon2id", "X25519", "X-Wing"] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
}

#[test]
fn inspect_shows_the_header_of_a_truncated_file() {
    let home = Home::with_container(10);
    let cut = home.run("inspect --json").piping(&home.read("data.siv")[..HEADER + 3]);
    assert_eq!(cut.fails(4, "truncated").json()[0]["slots"], json!([{"type": "key"}]));
}
