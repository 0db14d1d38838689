//! What backups use, beside the plain commands, on data that does not compress.

use std::fs::File;
use std::time::Instant;

use sivcrypt_format::{Encryptor, EncryptorBuilder, Input, Key};

use crate::measure::paired;
use crate::programs::{race, speed, with_a_gibibyte};
use crate::report::Report;
use crate::report::Target::AtLeast;
use crate::shell::Scratch;

const WRITING: (&str, &str) = ("writing", "encrypt -c plain");
const READING: (&str, &str) = ("reading", "decrypt -c plain.siv");

pub fn to_null(report: &mut Report) {
    let scratch = with_a_gibibyte(Scratch::on_tmpfs());
    scratch.shell(
        "sivcrypt encrypt -k key --pad plain -o padded; sivcrypt encrypt -k key --log plain -o log
        sivcrypt pack -k key --no-compress plain -o archive",
    );
    report.table("Options, 1 GiB on tmpfs to /dev/null", "GB/s");
    for (work, (direction, plain), ours, floor) in [
        ("`--pad`", WRITING, "encrypt --pad -c plain", 0.8),
        ("`--pad`", READING, "decrypt -c padded", 0.8),
        ("An archive of one file, `--no-compress`", WRITING, "pack --no-compress plain", 0.8),
        ("An archive of one file, `--no-compress`", READING, "unpack archive --only plain -c", 0.8),
        ("An archive of data that does not compress", WRITING, "pack plain", 0.6),
        ("`--log`, from a file", WRITING, "encrypt --log plain -o /dev/null", 0.7),
        ("`--log`, from a file", READING, "decrypt -c log", 0.7),
        ("`--deterministic`", WRITING, "encrypt --deterministic -c plain", 0.45),
    ] {
        let [ours, plain] = [ours, plain].map(|words| format!("sivcrypt {words} -k key"));
        let pair = race(&scratch, 15, &ours, &plain);
        report.publish(&format!("{work}, {direction}"), "the plain command", pair, AtLeast(floor));
    }

    // Nothing turns the command's noise off, so this times the library.
    let rate = |builder: EncryptorBuilder| {
        let encryptor = builder.key(Key::generate().unwrap()).build().unwrap();
        let (file, start) = (File::open(scratch.path("plain")).unwrap(), Instant::now());
        encryptor
            .encrypt(Input::positioned(file), std::io::sink())
            .expect("a file can be read twice");
        speed(start.elapsed().as_secs_f64())
    };
    let pair =
        paired(15, || rate(Encryptor::builder().without_noise()), || rate(Encryptor::builder()));
    report.publish("Two passes, on a machine with no noise", "one pass", pair, AtLeast(0.6));
}
