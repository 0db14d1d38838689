//! `encrypt -z` and `--pad`, which every reader undoes.

use crate::harness::*;

const MIB: usize = 1 << 20;

#[test]
fn every_reader_undoes_compression_and_padding() {
    let (len, data) = (2 * MIB + 9, pattern(2 * MIB + 9));
    let home = Home::with_data(len);
    for options in ["-z", "--compress=1 --pad", "--pad", "-za", "-z --parity"] {
        home.run(&format!("encrypt -k key -f {options} data")).succeeds();
        assert_eq!(home.read("data.siv").len() < 20_000, options != "--pad", "{options}");
        home.run("decrypt -k key -c data.siv").prints(&data);
        home.run("decrypt -k key").piping(home.read("data.siv")).prints(&data);
        home.run("decrypt -k key -c data.siv --offset 1048570 --length 9")
            .prints(&data[MIB - 6..MIB + 3]);
        let verified = home.run("verify -k key --json data.siv").succeeds().json();
        assert_eq!(verified[0]["plaintext_bytes"], len);
        let claims = home.run("inspect --json data.siv").succeeds().json();
        assert!(claims[0]["frames"] == true && claims[0]["plaintext_bytes"].is_null());
    }
}

#[test]
fn salvage_finds_the_frames_after_damage_in_a_file_a_pipe_and_armor() {
    let (home, mut data) = (Home::with_data(3 * MIB), pattern(3 * MIB));
    home.run("encrypt -k key --pad data").succeeds();
    home.run("encrypt -k key --pad -a data -o text.siv").succeeds();
    home.write("bad.siv", flipped(&home.read("data.siv"), &[3 * MIB / 2]));
    // A single bad character can be mended by chance.
    let mut text = home.read("text.siv");
    text[2 * MIB..][..4096].fill(0);
    home.write("bad-text.siv", text);
    data[MIB..2 * MIB].fill(0);
    let salvage = || home.run("decrypt -k key --salvage -c");
    for call in [
        salvage().arg("bad.siv"),
        salvage().arg("bad-text.siv"),
        salvage().piping(home.read("bad.siv")),
    ] {
        call.fails(4, "bytes 1048576-2097151").printed(&data);
    }
    home.run("verify -k key bad.siv").fails(4, "bytes 1048576-2097151");
    home.run("decrypt -k key bad.siv").refuses(4, "1048576-2097151").hints("--salvage");
}

#[test]
fn options_that_cannot_work_are_refused() {
    let home = Home::with_data(10);
    for options in ["-z --deterministic", "--pad --deterministic", "--compress=0", "--compress=23"]
    {
        home.run(&format!("encrypt -k key data {options}")).refuses(2, "--");
    }
}
