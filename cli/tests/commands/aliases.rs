//! No output may be an input, a credential or the seed, under any name.

use crate::harness::*;

const SAME: &str = "the same file as";

fn furnished() -> Home {
    let home = Home::with_data(100);
    home.identity("id", "");
    home.write("pass", "correct horse");
    home.run("keygen --seed -o seed").succeeds();
    home.run("encrypt -k key -R id.pub data").succeeds();
    home
}

#[test]
fn by_name_link_or_redirection() {
    let home = furnished();
    let encrypt = "encrypt -k key --passphrase-file pass -R id.pub --seed-file seed data";
    let decrypt = "decrypt -k key -i id --passphrase-file pass data.siv";
    for (line, victims) in [
        (encrypt, &["data", "key", "pass", "id.pub", "seed"][..]),
        (decrypt, &["data.siv", "key", "id", "pass"]),
    ] {
        for victim in victims {
            home.shell(&format!("ln -sf {victim} soft && ln -f {victim} hard")).succeeds();
            for name in [victim, "soft", "hard"] {
                home.run(&format!("{line} --force -o ./{name}")).refuses(1, SAME);
            }
            home.run(&format!("{line} -o {victim}")).refuses(1, SAME).never_says("--force");
            home.shell(&format!("sivcrypt {line} -c >>{victim}")).refuses(1, SAME);
        }
    }
}

#[test]
fn through_stdin() {
    let home = furnished();
    for script in [
        "sivcrypt encrypt -k key -f -o data <data",
        "sivcrypt encrypt -k key <data >>data",
        "sivcrypt encrypt -k key -o /dev/stdout data 1<>data",
        "sivcrypt encrypt -k - -f -o key data <key",
        "sivcrypt decrypt -k key -f -o data.siv <data.siv",
    ] {
        home.shell(script).refuses(1, SAME);
    }
}

#[test]
fn an_input_that_the_shell_emptied_is_no_success() {
    furnished().shell("sivcrypt encrypt -k key <data >data").fails(1, SAME);
}

#[test]
fn through_a_derived_name() {
    let home = furnished();
    home.write("key.siv", home.read("data.siv"));
    home.run("decrypt -k key -f key.siv").refuses(1, SAME);
    home.run("decrypt -k key -f key.siv --output-dir .").refuses(1, SAME);
}

#[test]
fn skipping_does_not_pass_an_input_off_as_its_output() {
    let home = furnished();
    home.run("encrypt -k key --skip-existing data -o data").refuses(1, SAME);
    home.run("encrypt -k key --skip-existing data -o key").refuses(1, SAME);
}

#[test]
fn reports_are_outputs_too() {
    let home = furnished();
    for script in [
        "sivcrypt inspect data.siv >>data.siv",
        "sivcrypt verify -k key --json data.siv >>data.siv",
        "sivcrypt verify -k key --json data.siv >>key",
        "sivcrypt pubkey id >>id",
    ] {
        home.shell(script).refuses(1, SAME);
    }
}

#[test]
fn files_named_in_the_environment_are_safe_even_when_unused() {
    let home = furnished();
    home.run("decrypt -i id data.siv -f -o key").env("SIVCRYPT_KEY_FILE", "key").refuses(1, SAME);
    for line in ["decrypt -k key data.siv", "encrypt -k key --deterministic data"] {
        home.run(&format!("{line} -f -o seed")).env("SIVCRYPT_SEED_FILE", "seed").refuses(1, SAME);
    }
}

#[test]
fn a_lost_default_key_can_be_restored() {
    let home = furnished();
    home.run("encrypt --trust-rng -R id.pub key").succeeds();
    home.shell("sivcrypt decrypt -i id -c key.siv >lost")
        .env("SIVCRYPT_KEY_FILE", "lost")
        .succeeds();
    home.assert_holds("lost", home.read("key"));
}

#[test]
fn a_fifo_cannot_feed_itself() {
    let home = Home::new();
    home.shell("mkfifo fifo").succeeds();
    home.run("encrypt -k key fifo -o fifo").refuses(1, SAME);
}
