//! `opened_by`, `--header-only`, and `--json` on the commands that write.

use serde_json::json;

use crate::harness::*;

#[test]
fn verify_names_the_credential_that_fitted() {
    let home = Home::with_data(10);
    home.identity("a", "");
    home.identity("b", "");
    home.run("keygen -o other").succeeds();
    home.write("ring", home.text("a") + &home.text("b"));
    let run = |line: &str| home.run(line).env("P", "words").env("K", home.secret("other"));
    for (lock, expected) in [
        ("-R a.pub", json!({"kind": "identity", "file": "ring", "variable": null, "line": 2})),
        ("-R b.pub", json!({"kind": "identity", "file": "ring", "variable": null, "line": 4})),
        ("-k key", json!({"kind": "key", "file": "key", "variable": null, "line": 1})),
        ("-k other", json!({"kind": "key", "file": null, "variable": "K", "line": null})),
        (
            "--passphrase-env P",
            json!({"kind": "passphrase", "file": null, "variable": "P", "line": null}),
        ),
    ] {
        run(&format!("encrypt -f data --trust-rng {FAST} {lock}")).succeeds();
        let verify = "verify --json data.siv -i ring -k key --key-env K --passphrase-env P";
        assert_eq!(run(verify).succeeds().json()[0]["opened_by"], expected);
    }
    assert!(
        home.run("verify --json data.siv -k key").finish().ended(3).json()[0]["opened_by"]
            .is_null()
    );
}

#[test]
fn header_only_needs_no_payload_and_claims_nothing_of_it() {
    let home = Home::with_container(1000);
    home.write("header", &home.read("data.siv")[..HEADER]);
    let report = home.run("verify --json --header-only -k key header").succeeds().json().remove(0);
    assert_eq!(report["opened_by"]["file"], "key");
    assert_eq!([&report["end_verified"], &report["decrypted"]], [&json!(false); 2]);
    assert!(report["plaintext_bytes"].is_null());
    home.run("verify -k key header").refuses(4, "truncated");
    home.write("forged", with_header_bytes(&home.read("header"), HEADER - 20, &[0; 8]));
    home.run("verify --header-only -k key forged").refuses(3, "wrong key");
}

#[test]
fn every_input_of_a_write_gets_a_line() {
    let home = Home::with_data(10);
    let report = |file, status: u8, output: Option<&str>, skipped, bytes: Option<u8>| json!({"file": file, "ok": status == 0, "status": status, "output": output, "skipped": skipped, "plaintext_bytes": bytes});
    let reports = |line, status| {
        let mut reports = home.run(line).finish().ended(status).json();
        for report in &mut reports {
            let error = report.as_object_mut().unwrap().remove("error").unwrap();
            assert_eq!(report["ok"], error.is_null());
        }
        reports
    };
    assert_eq!(
        reports("encrypt --json -k key data missing", 1),
        [
            report("missing", 1, None, false, None),
            report("data", 0, Some("data.siv"), false, Some(10))
        ]
    );
    assert_eq!(reports("encrypt --json -k key data", 1), [report("data", 1, None, false, None)]);
    assert_eq!(
        reports("decrypt --json -k key data.siv --skip-existing", 0),
        [report("data.siv", 0, Some("data"), true, None)]
    );
    assert_eq!(
        reports("decrypt --json -k key data.siv -o copy", 0),
        [report("data.siv", 0, Some("copy"), false, Some(10))]
    );
    for line in ["encrypt data -c", "encrypt", "decrypt data.siv -o -"] {
        home.run(&format!("{line} -k key --json")).refuses(2, "--json and the data");
    }
}
