use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};

use super::Terminal;
use crate::fixture::Fixture;

pub const WORDS: &str = "correct hörse";
pub const ASK: &str = "Passphrase: ";
pub const ASK_NEW: &str = "New passphrase: ";
pub const ASK_AGAIN: &str = "Confirm passphrase: ";

/// Adds `words`, and `locked.siv` under that passphrase.
pub fn fixture() -> Fixture {
    let fixture = Fixture::new(1000);
    fixture.write("words", WORDS);
    fixture.run("encrypt --passphrase-file words --kdf-memory 64K plain -o locked.siv");
    fixture
}

pub fn start(fixture: &Fixture, arguments: &str) -> (Terminal, Child) {
    let terminal = Terminal::new();
    let child = terminal.start(fixture.sivcrypt(arguments));
    (terminal, child)
}

#[test]
fn a_new_passphrase_is_asked_twice_unseen_while_stdin_carries_data() {
    let (fixture, mut terminal) = (fixture(), Terminal::new());
    let mut command = fixture.sivcrypt("encrypt -p --kdf-memory 64K -o out");
    command.stdin(Stdio::piped());
    let mut child = terminal.start(command);
    child.stdin.take().unwrap().write_all(&fixture.plain).unwrap();
    terminal.answer(ASK_NEW, WORDS);
    terminal.answer(ASK_AGAIN, WORDS);
    let screen = terminal.end_with(child, 0);
    assert!(!screen.contains("correct"), "{screen}");
    assert_eq!(fixture.run("decrypt --passphrase-file words out -c"), fixture.plain);
}

#[test]
fn a_mismatch_writes_nothing_and_spends_no_seed() {
    let fixture = fixture();
    let (mut terminal, child) = start(&fixture, "encrypt -p --seed-file device/seed plain -o out");
    terminal.answer(ASK_NEW, WORDS);
    terminal.answer(ASK_AGAIN, "correct horse");
    assert!(terminal.end_with(child, 1).contains("do not match"));
    assert!(!fixture.path("out").exists());
    assert_eq!(fixture.read("device/seed"), fixture.seed);
}

#[test]
fn an_empty_or_overlong_answer_is_refused() {
    let fixture = fixture();
    for (keys, cause) in
        [("\r".into(), "empty"), ("\x04".into(), "empty"), ("x".repeat(5000) + "\r", "longer")]
    {
        let (mut terminal, child) = start(&fixture, "encrypt -p plain -o out");
        terminal.expect(ASK_NEW);
        terminal.press(&keys);
        let screen = terminal.end_with(child, 1);
        assert!(screen.contains(cause), "{screen}");
    }
}

#[test]
fn decrypt_prompts_by_itself_while_stdin_carries_data() {
    let fixture = fixture();
    for (answer, code) in [("battery staple", 3), (WORDS, 0)] {
        let mut terminal = Terminal::new();
        let mut command = fixture.sivcrypt("decrypt -o out");
        command.stdin(Stdio::piped());
        let mut child = terminal.start(command);
        child.stdin.take().unwrap().write_all(&fixture.read("locked.siv")).unwrap();
        (0..if code == 0 { 1 } else { 3 }).for_each(|_| terminal.answer(ASK, answer));
        assert!(!terminal.end_with(child, code).contains(answer));
        assert_eq!(fixture.path("out").exists(), code == 0);
    }
    assert_eq!(fixture.read("out"), fixture.plain);
}

#[test]
fn one_prompt_serves_a_batch() {
    let fixture = fixture();
    (0..8).for_each(|index| fixture.write(format!("tree/{index}"), [index]));
    let (mut terminal, child) = start(&fixture, "encrypt -T4 -p --kdf-memory 64K --recursive tree");
    terminal.answer(ASK_NEW, WORDS);
    terminal.answer(ASK_AGAIN, WORDS);
    assert_eq!(terminal.end_with(child, 0).matches("assphrase: ").count(), 2);

    let (mut terminal, child) = start(&fixture, "verify -T4 --recursive tree locked.siv");
    terminal.answer(ASK, WORDS);
    let screen = terminal.end_with(child, 0);
    assert_eq!((screen.matches(ASK).count(), screen.matches(": OK").count()), (1, 9), "{screen}");
}

#[test]
fn rekey_asks_for_the_old_passphrase_and_only_then_for_the_new() {
    let fixture = fixture();
    let (arguments, before) =
        ("rekey locked.siv -p --new-passphrase --kdf-memory 64K", fixture.read("locked.siv"));
    let (mut terminal, child) = start(&fixture, arguments);
    (0..3).for_each(|_| terminal.answer(ASK, "wrong"));
    assert!(!terminal.end_with(child, 3).contains(ASK_NEW));
    assert_eq!(fixture.read("locked.siv"), before);

    let (mut terminal, child) = start(&fixture, arguments);
    terminal.answer(ASK, WORDS);
    terminal.answer(ASK_NEW, "battery staple");
    terminal.answer(ASK_AGAIN, "battery staple");
    assert_eq!(terminal.end_with(child, 0).matches("assphrase: ").count(), 3);
    fixture.write("words", "battery staple");
    assert_eq!(fixture.run("decrypt --passphrase-file words locked.siv -c"), fixture.plain);
}

#[test]
fn a_signal_at_a_prompt_restores_echo_and_drops_what_was_typed() {
    let fixture = fixture();
    for (key, signal) in
        [("\x03", Signal::INT), ("\x1c", Signal::QUIT), ("", Signal::TERM), ("", Signal::HUP)]
    {
        let (mut terminal, child) = start(&fixture, "decrypt locked.siv");
        terminal.expect(ASK);
        assert!(!terminal.echoes());
        if key.is_empty() {
            kill_process(Pid::from_child(&child), signal).unwrap();
        } else {
            terminal.press(&format!("secret{key}"));
        }
        assert_eq!(terminal.finish(child).signal(), Some(signal.as_raw()));
        assert!(terminal.echoes());
        assert!(!terminal.screen.contains("secret") && !terminal.screen.contains("error"));

        // The next reader gets only the new line.
        terminal.press("\r");
        let mut line = [0; 16];
        assert_eq!(rustix::io::read(&terminal.program_side, &mut line), Ok(1));
    }
}

#[test]
fn echo_goes_off_again_when_a_stopped_prompt_goes_on() {
    let fixture = fixture();
    let mut terminal = Terminal::new();
    let normal = tcgetattr(&terminal.program_side).unwrap();
    let child = terminal.start(fixture.sivcrypt("decrypt locked.siv"));
    terminal.expect(ASK);
    kill_process(Pid::from_child(&child), Signal::STOP).unwrap();
    // As a shell does.
    tcsetattr(&terminal.program_side, OptionalActions::Now, &normal).unwrap();
    kill_process(Pid::from_child(&child), Signal::CONT).unwrap();
    while terminal.echoes() {
        terminal.watch();
    }
    terminal.press(&format!("{WORDS}\r"));
    assert!(!terminal.end_with(child, 0).contains("correct"));
}

/// A job outside the foreground is stopped whenever it touches the terminal.
#[test]
fn a_prompt_that_is_not_in_the_foreground_can_be_terminated() {
    let fixture = fixture();
    for (launch, is_prompting) in [("& wait $!", false), ("", true)] {
        let mut terminal = Terminal::new();
        let script = format!(
            "set -m; \"$0\" decrypt locked.siv {launch}
            job=$(jobs -p); kill -TERM $job; kill -CONT $job
            while kill -0 $job; do sleep 0.02; done"
        );
        let mut shell = fixture.command("bash");
        shell.args(["-c", &script]).arg(fixture.binary()).stdin(terminal.stream());
        crate::sys::guard_against_hangs(&mut shell);
        let child = terminal.start(shell);
        if is_prompting {
            terminal.expect(ASK);
            terminal.press("\x1a");
        }
        let screen = terminal.end_with(child, 0);
        assert!(screen.contains("Stopped") && !screen.contains("error"), "{screen}");
    }
}

#[test]
fn a_terminal_left_in_raw_mode_still_takes_a_line() {
    let (fixture, mut terminal) = (fixture(), Terminal::new());
    let mut raw = tcgetattr(&terminal.program_side).unwrap();
    raw.make_raw();
    tcsetattr(&terminal.program_side, OptionalActions::Now, &raw).unwrap();
    let child = terminal.start(fixture.sivcrypt("decrypt locked.siv"));
    terminal.answer(ASK, WORDS);
    assert!(terminal.finish(child).success());
    let after = tcgetattr(&terminal.program_side).unwrap();
    assert_eq!((after.local_modes, after.input_modes), (raw.local_modes, raw.input_modes));
}
