use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::Terminal;
use crate::fixture::{Fixture, SEGMENT};

const ERASE_LINE: &str = "\x1b[2K";

#[track_caller]
fn screen_after(mut command: Command, code: i32) -> String {
    let terminal = Terminal::new();
    command.stdout(terminal.stream());
    let child = terminal.start(command);
    terminal.end_with(child, code)
}

/// Encrypts a terabyte of holes into a slow reader, until `is_enough` holds for the screen.
fn screen_of_long_work(
    options: &str,
    no_color: bool,
    is_enough: impl Fn(&str, Duration) -> bool,
) -> String {
    let (fixture, mut terminal) = (Fixture::new(0), Terminal::new());
    std::fs::File::create(fixture.path("huge")).unwrap().set_len(1 << 40).unwrap();
    let mut command = fixture.sivcrypt(&format!("encrypt -k key huge {options}"));
    command.stdout(Stdio::piped());
    if no_color {
        command.env("NO_COLOR", "1");
    }
    let mut child = terminal.start(command);
    let mut output = child.stdout.take().unwrap();
    let mut take = || io::copy(&mut (&mut output).take(1 << 18), &mut io::sink()).unwrap();
    take();
    let started = Instant::now();
    while !is_enough(&terminal.screen, started.elapsed()) {
        assert!(take() > 0, "{}", terminal.screen);
        terminal.watch();
    }
    drop(output);
    terminal.end_with(child, 1)
}

#[test]
fn ciphertext_reaches_a_terminal_only_armored() {
    let fixture = Fixture::new(100);
    for output in ["-c", "-o /dev/tty"] {
        let screen = screen_after(fixture.sivcrypt(&format!("encrypt -k key plain {output}")), 2);
        assert!(
            screen.contains("not written to a terminal") && screen.contains("--armor"),
            "{screen}"
        );
        assert_eq!(screen.lines().count(), 2, "{screen}");
    }
    let screen = screen_after(fixture.sivcrypt("encrypt -k key plain -c --armor"), 0);
    assert!(fixture.holds_plain(screen.as_bytes(), "key"), "{screen}");
}

#[test]
fn each_output_gets_a_line_unless_quiet() {
    let fixture = Fixture::new(100);
    fixture.write("other", "more");
    let screen = screen_after(fixture.sivcrypt("encrypt -k key plain other"), 0);
    assert!(screen.contains("plain -> plain.siv (100 B)\r\n"), "{screen}");
    assert!(screen.contains("other -> other.siv (4 B)\r\n"), "{screen}");
    assert_eq!(screen_after(fixture.sivcrypt("encrypt -q -k key plain other --force"), 0), "");
    assert!(
        screen_after(fixture.sivcrypt("encrypt -q -k key plain"), 1).contains("already exists")
    );
}

#[test]
fn errors_have_colour_unless_no_color_is_set() {
    let fixture = Fixture::new(0);
    let mut command = fixture.sivcrypt("decrypt -k key missing.siv");
    assert!(
        screen_after(fixture.sivcrypt("decrypt -k key missing.siv"), 1)
            .starts_with("\x1b[1m\x1b[31merror:")
    );
    command.env("NO_COLOR", "1");
    let screen = screen_after(command, 1);
    assert!(screen.starts_with("error: missing.siv") && !screen.contains('\x1b'), "{screen}");
}

#[test]
fn long_work_shows_a_bar_with_rate_and_time_left_and_clears_it() {
    for no_color in [false, true] {
        let screen = screen_of_long_work("-c", no_color, |screen, _| screen.contains(" left"));
        let first = screen.split(" left").next().unwrap();
        assert!(first.contains("] ") && first.contains(" of 1.00 TiB, "), "{screen:?}");
        // The reader takes at most 256 KiB between looks at the screen, and that sets the rate.
        assert!(
            first.contains("B/s, ") && !first.contains(" 0 B/s") && !first.contains("GiB/s"),
            "{screen:?}"
        );
        assert!(screen.ends_with(ERASE_LINE), "{screen:?}");
    }
}

#[test]
fn quiet_work_shows_no_bar() {
    assert_eq!(screen_of_long_work("-c -q", false, |_, elapsed| elapsed.as_millis() > 1000), "");
}

#[test]
fn a_stream_shows_bytes_and_rate() {
    let (fixture, mut terminal) = (Fixture::new(SEGMENT), Terminal::new());
    let mut command = fixture.sivcrypt("encrypt -k key -o /dev/null");
    command.stdin(Stdio::piped());
    let mut child = terminal.start(command);
    let mut input = child.stdin.take().unwrap();
    while !terminal.screen.contains("B/s") {
        input.write_all(&fixture.plain).unwrap();
        terminal.watch();
    }
    drop(input);
    let screen = terminal.end_with(child, 0);
    let line = format!("{ERASE_LINE}standard input -> /dev/null");
    assert!(
        !screen.contains("left") && screen.contains(&line) && screen.ends_with(ERASE_LINE),
        "{screen:?}"
    );
}
