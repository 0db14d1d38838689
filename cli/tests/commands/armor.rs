//! Armor, as it is written and as it comes back from mail, YAML and Windows.

use crate::harness::*;

const BEGIN: &str = "-----BEGIN SIVCRYPT FILE-----";
const END: &str = "-----END SIVCRYPT FILE-----";
const LEN: usize = SEGMENT + 1000;

fn armored(home: &Home) -> String {
    home.run("encrypt -k key --armor").piping(pattern(LEN)).succeeds().text()
}

#[test]
fn lines_have_64_characters() {
    let text = armored(&Home::new());
    let lines: Vec<_> = text.split('\n').collect();
    let [BEGIN, full @ .., last, END, ""] = &lines[..] else { panic!("{text}") };
    assert!(full.iter().all(|line| line.len() == 64) && (1..=64).contains(&last.len()));
}

#[test]
fn every_length_up_to_200_round_trips() {
    let home = Home::new();
    (0..=200).for_each(|len| home.write(format!("in/{len}"), pattern(len)));
    home.run("encrypt -k key -a --no-sync --recursive in").succeeds();
    home.run("decrypt -k key --no-sync --recursive in/. --output-dir out").succeeds();
    for len in 0..=200 {
        assert!(home.text(&format!("in/{len}.siv")).starts_with(BEGIN));
        home.assert_holds(format!("out/{len}"), pattern(len));
    }
}

#[test]
fn it_survives_the_ways_that_text_travels() {
    let home = Home::new();
    let text = armored(&home);
    let prefixed =
        |prefix| text.lines().map(|line| format!("{prefix}{line}\n")).collect::<String>();
    let body = text.replace(BEGIN, "").replace(END, "").replace('\n', "");
    let wide: Vec<_> =
        body.as_bytes().chunks(75).map(|line| str::from_utf8(line).unwrap()).collect();
    for (name, file) in [
        ("crlf", text.replace('\n', "\r\n").into_bytes()),
        ("bom", format!("\u{feff}{text}").into()),
        ("powershell", utf16le(&text.replace('\n', "\r\n"))),
        ("big-endian", utf16be(&text)),
        ("yaml", format!("secret: |\n{}next: 1\n", prefixed("    ")).into()),
        ("mail", format!("Zoë wrote:\n{}\nThanks!\n", prefixed("> > ")).into()),
        ("rewrapped", format!("{BEGIN}\n{}\n{END}\n", wide.join("\n")).into()),
        ("one-line", text.replace('\n', "").into()),
        ("echoed", text.replace('\n', " ").into()),
    ] {
        home.write(name, &file);
        home.run("decrypt -k key -c").arg(name).prints(pattern(LEN));
        home.run("decrypt -k key").piping(file).prints(pattern(LEN));
    }
}

#[test]
fn broken_armor_is_refused_with_its_cause() {
    let home = Home::new();
    let text = armored(&home);
    home.run("keygen -o new").succeeds();
    for (file, cause) in [
        (text.replace(END, ""), "end line is missing"),
        (text[..500].into(), "end line is missing"),
        (format!("{}*{}", &text[..500], &text[501..]), "bad base64"),
        (text.repeat(2), "second armored block"),
        ("text\n".repeat(300_000) + &text, "1 MiB"),
    ] {
        home.write("bad.siv", file);
        home.run("decrypt -k key bad.siv").refuses(4, cause);
        home.run("verify -k key bad.siv").refuses(4, cause);
        home.run("rekey -k key --new-key-file new bad.siv").refuses(4, cause);
    }
}
