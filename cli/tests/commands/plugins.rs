//! age plugins: a mock that misbehaves on request, and age's own.

use crate::harness::*;

const RECIPIENT: &str = "age1mock1wp6kymrfvvqrw5wx";
const OTHER_RECIPIENT: &str = "age1mock1da6xsetjpe3gjm";
const TAGGED: &str = "age1tag1vys8qatzd35kxgrtv4usvldz67";
const IDENTITY: &str = "AGE-PLUGIN-MOCK-1VYS8XETRWFJHGGR0VCS8G6R9YPKK7CMT88UVCE";
const WITH_A_PATH: &str = "age1../mock1wp6kymrfvv8ztzml";
const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/plugins");

fn mock<'a>(home: &'a Home, behaviour: &str, line: &str) -> Call<'a> {
    let path = format!("{FOLDER}:{}", std::env::var("PATH").unwrap());
    home.run(line).env("PATH", path).env("MOCK", behaviour)
}

/// Has `data.siv` for the mock alone, its identity in `id`, and its recipient in `id.pub`.
fn furnished() -> Home {
    let home = Home::with_data(1000);
    home.write("id", format!("#  Serial: 1\n{IDENTITY}\n"));
    home.write("id.pub", format!("{RECIPIENT} # desk\n"));
    mock(&home, "", "encrypt --trust-rng -R id.pub data").succeeds();
    home
}

#[test]
fn a_plugin_locks_and_opens() {
    let home = furnished();
    assert_eq!(home.slots("data.siv"), ["plugin"]);
    for (form, bytes) in as_people_save(IDENTITY) {
        home.write(form, bytes);
        mock(&home, "", "decrypt -c data.siv -i").arg(form).prints(pattern(1000));
    }
    for lock in [&format!("-r {RECIPIENT}"), "-R id"] {
        let file =
            mock(&home, "", &format!("encrypt --trust-rng -c data {lock}")).succeeds().stdout;
        mock(&home, "", "decrypt -i id").piping(file).prints(pattern(1000));
    }
    let run = mock(&home, "talks", "decrypt -c data.siv -i id").finish().ended(0);
    run.says("age-plugin-mock: touch the key").printed(pattern(1000));
    mock(&home, "", "decrypt -c -i id").arg(fixture("keys/mock-1000.siv")).prints(pattern(1000));
}

#[test]
fn a_plugin_always_needs_trust_and_is_never_deterministic() {
    let home = furnished();
    home.run("keygen --seed -o seed").succeeds();
    for line in [
        "encrypt -c data -R id.pub -k key",
        "encrypt -c data -R id.pub --seed-file seed",
        "rekey data.siv -i id --new-recipients-file id.pub",
    ] {
        mock(&home, "", line).refuses(2, "a plugin draws").hints("--trust-rng");
        mock(&home, "", line).arg("--trust-rng").succeeds();
        mock(&home, "", line).env("SIVCRYPT_TRUST_RNG", "1").succeeds();
    }
    mock(&home, "", "encrypt -c data -k key -R id.pub --trust-rng --deterministic")
        .refuses(2, "keys only");
}

#[test]
fn a_plugin_that_misbehaves_is_named_and_leaves_nothing() {
    let home = furnished();
    let (encrypt, decrypt) =
        ("encrypt --trust-rng -R id.pub data -o out", "decrypt -i id data.siv -o out");
    for (behaviour, cause) in [
        ("dies", "it ended without an answer"),
        ("cut", "it ended without an answer"),
        ("nonsense", "a line is no command"),
        ("endless-line", "a line is too long"),
        ("endless-body", "a body is too long"),
        ("endless-talk", "does not stop"),
        ("bad-base64", "not base64"),
        ("other-file", "another file"),
        ("error", "no card"),
        ("asks", "no PIN"),
    ] {
        for line in [encrypt, decrypt] {
            mock(&home, behaviour, line)
                .refuses(1, cause)
                .says("age-plugin-mock: ")
                .never_says("\x1b");
        }
    }
    mock(&home, "nothing", encrypt).refuses(1, "wrapped nothing");
    mock(&home, "too-much", encrypt).refuses(1, "4 KiB");
    mock(&home, "too-much", decrypt).refuses(1, "16 bytes");
    mock(&home, "nothing", decrypt).refuses(3, "wrong key");
    mock(&home, "wrong", decrypt).refuses(3, "wrong key");
}

#[test]
fn a_plugin_that_hangs_is_waited_for_once() {
    let home = furnished();
    home.write("copy.siv", home.read("data.siv"));
    let run =
        mock(&home, "hangs", "verify -i id data.siv copy.siv").env("SIVCRYPT_PLUGIN_TIMEOUT", "1");
    run.refuses(1, "no answer in 1 s").says("is not run again");
}

#[test]
fn other_credentials_come_first_or_stand_in() {
    let home = furnished();
    let run = |behaviour, line: &str| {
        mock(&home, behaviour, line).env("WITHHELD", "words").env("RUNS", "runs")
    };
    let locks = "-k key --passphrase-env WITHHELD -R id.pub --trust-rng";
    run("", &format!("encrypt -f data {locks} {FAST}")).succeeds();
    run("", "verify data.siv -i id -k key").succeeds();
    home.assert_holds("runs", "--age-plugin=recipient-v1 unset\n");
    run("dies", "verify data.siv -i id --passphrase-env WITHHELD").succeeds();
}

#[test]
fn a_plugin_runs_only_from_the_absolute_folders_of_path() {
    let home = furnished();
    std::os::unix::fs::symlink(format!("{FOLDER}/age-plugin-mock"), home.path("age-plugin-mock"))
        .unwrap();
    for path in [".", ":/nowhere", ""] {
        home.run("verify -i id data.siv").env("PATH", path).refuses(1, "in no folder of PATH");
    }
    mock(&home, "", "encrypt --trust-rng -c data -r").arg(WITH_A_PATH).refuses(1, "recipient 1");
}

#[test]
fn a_misplaced_or_mistyped_line_is_refused_and_never_shown() {
    let (home, data) = (furnished(), &IDENTITY[20..40]);
    home.write("typo", format!("\n{}Q{}", &IDENTITY[..45], &IDENTITY[45..]));
    home.run("verify data.siv -i typo").refuses(1, "line 2: it has a mistyped").never_says(data);
    home.run("verify data.siv -i id.pub").refuses(1, "a recipient").hints("only encrypts");
    home.run("verify data.siv -i").arg(IDENTITY).refuses(1, "looks like a secret").never_says(data);
    home.run("encrypt --trust-rng -c data -r")
        .arg(IDENTITY)
        .refuses(1, "identity")
        .never_says(data);
    home.run("pubkey id").refuses(1, "line 2").hints("plugin's own");
}

#[test]
fn a_plugin_is_added_once_and_can_be_removed() {
    let home = furnished();
    home.run("encrypt -f -k key data").succeeds();
    for _ in 0..2 {
        mock(&home, "", "rekey data.siv -k key --add --new-recipients-file id.pub --trust-rng")
            .succeeds();
        assert_eq!(home.slots("data.siv"), ["key", "plugin"]);
    }
    mock(&home, "", "rekey data.siv -i id --remove").succeeds();
    assert_eq!(home.slots("data.siv"), ["key"]);
}

#[test]
fn an_identity_behind_a_plugin_costs_one_run_for_a_batch() {
    let home = furnished();
    home.identity("fleet", "");
    mock(&home, "", "encrypt --trust-rng -R id.pub fleet").succeeds();
    home.run("encrypt --trust-rng -R fleet.pub data key --output-dir in").succeeds();
    mock(&home, "", "verify -i fleet.siv -i id --recursive in").env("RUNS", "runs").succeeds();
    assert_eq!(home.text("runs").lines().count(), 1);
}

#[test]
#[ignore = "needs age-plugin-batchpass in PATH: see scripts/age-tools.sh"]
fn ages_own_batchpass_locks_and_opens() {
    let home = Home::with_data(1000);
    std::fs::copy(fixture("keys/batchpass.txt"), home.path("id")).unwrap();
    let run = |words, line| {
        home.run(line).env("AGE_PASSPHRASE", words).env("AGE_PASSPHRASE_WORK_FACTOR", "4")
    };
    run("", "encrypt --trust-rng -R id data").refuses(1, "AGE_PASSPHRASE_FD must be set");
    run("fixture", "encrypt --trust-rng -R id data").succeeds();
    run("fixture", "decrypt -i id -c data.siv").prints(pattern(1000));
    run("other", "decrypt -i id -c data.siv")
        .refuses(1, "age-plugin-batchpass: incorrect passphrase");
    // It reports the mock's slot, which comes first, as an error.
    run("fixture", "decrypt -i id -c")
        .arg(fixture("keys/batchpass-1000.siv"))
        .prints(pattern(1000));
}

#[test]
fn a_plugin_runs_once_for_a_file_and_never_after_an_error() {
    let home = furnished();
    let lock = format!("encrypt --trust-rng -f data -r {RECIPIENT} -r {OTHER_RECIPIENT}");
    mock(&home, "", &lock).succeeds();
    assert_eq!(home.slots("data.siv"), ["plugin", "plugin"]);
    home.write("ids", format!("{IDENTITY}\n{IDENTITY}\n"));
    home.write("copy.siv", home.read("data.siv"));
    for (behaviour, status, runs) in [("nothing", 3, 2), ("error", 1, 1)] {
        home.write("runs", "");
        mock(&home, behaviour, "verify -i ids data.siv copy.siv")
            .env("RUNS", "runs")
            .finish()
            .ended(status);
        assert_eq!(home.text("runs").lines().count(), runs, "{behaviour}");
    }
}

#[test]
fn a_plugins_label_says_whether_it_is_post_quantum() {
    let home = furnished();
    home.identity("classic", "");
    home.identity("pq", "--pq");
    for (behaviour, same, other) in [("", "classic", "pq"), ("post-quantum", "pq", "classic")] {
        let beside = |name| {
            mock(&home, behaviour, &format!("encrypt --trust-rng -c data -R id.pub -R {name}.pub"))
        };
        beside(same).succeeds();
        beside(other).refuses(2, "post-quantum").hints("--allow-mixed-recipients");
        beside(other).arg("--allow-mixed-recipients").succeeds();
    }
}

#[test]
fn recipients_that_need_another_program_or_none_get_a_hint() {
    let home = furnished();
    home.run("encrypt --trust-rng -c data -r")
        .arg(TAGGED)
        .refuses(1, "age-plugin-tag")
        .hints("age 1.3");
    home.identity("native", "");
    home.run("encrypt --trust-rng -f data -R native.pub").succeeds();
    mock(&home, "", "verify -i id data.siv").refuses(3, "wrong key").hints("only native age slots");
}
