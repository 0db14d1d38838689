//! Prompts that meet a paste, another prompt, an editing key, a slip, a locked key or a plugin.

use super::Terminal;
use super::prompts::{ASK, ASK_AGAIN, ASK_NEW, WORDS, fixture, start};

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn pasted_armor_is_read_to_its_end_before_the_prompt() {
    let fixture = fixture();
    let armor = fixture.run("encrypt --passphrase-file words --kdf-memory 64K -a -c plain");
    let paste = String::from_utf8(armor).unwrap().replace('\n', "\r") + "\rRegards\rAn";
    for arguments in ["decrypt -o out", "verify -p"] {
        let (mut terminal, mut command) = (Terminal::new(), fixture.sivcrypt(arguments));
        command.stdin(terminal.stream());
        let child = terminal.start(command);
        terminal.press(&paste);
        terminal.answer(ASK, WORDS);
        assert!(terminal.finish(child).success(), "{}", terminal.screen);
        assert_eq!(terminal.screen.matches(ASK).count(), 1);

        // The shell gets only what is typed next.
        terminal.press("\r");
        assert_eq!(rustix::io::read(&terminal.program_side, &mut [0; 128]), Ok(1));
    }
    assert_eq!(fixture.read("out"), fixture.plain);
}

#[test]
fn the_prompts_of_two_processes_take_turns() {
    let (fixture, mut terminal) = (fixture(), Terminal::new());
    let mut shell = fixture.command("bash");
    let script = r#"diff <("$0" decrypt -c locked.siv) <("$0" decrypt -c locked.siv | tee out)"#;
    shell.args(["-c", script]).arg(fixture.binary());
    crate::sys::guard_against_hangs(&mut shell);
    let child = terminal.start(shell);
    for turn in 1..=2 {
        terminal.expect(ASK);
        (0..30).for_each(|_| terminal.watch());
        assert_eq!((terminal.screen.matches(ASK).count(), terminal.echoes()), (turn, false));
        terminal.press(&format!("{WORDS}\r"));
    }
    assert!(!terminal.end_with(child, 0).contains("correct"));
    assert_eq!(fixture.read("out"), fixture.plain);
}

#[test]
fn a_prompt_at_another_terminal_holds_nobody_up() {
    let fixture = fixture();
    let mut runs = [(); 2].map(|()| start(&fixture, "verify locked.siv"));
    runs.iter_mut().for_each(|(terminal, _)| terminal.expect(ASK));
    for (mut terminal, child) in runs {
        terminal.press(&format!("{WORDS}\r"));
        terminal.end_with(child, 0);
    }
}

#[test]
fn an_editing_key_is_applied_or_refused_in_a_new_passphrase() {
    let fixture = fixture();
    for keys in ["wordz\x08s", "wods\x1b[D\x1b[Dr", "\x01words", "words\x1b[3~"] {
        let (mut terminal, child) = start(&fixture, "encrypt -p plain -o out");
        terminal.answer(ASK_NEW, keys);
        assert!(terminal.end_with(child, 1).contains("control character"));
    }
    let (mut terminal, child) = start(&fixture, "encrypt -p --kdf-memory 64K plain -o out");
    terminal.answer(ASK_NEW, &format!("oops\x15{WORDS}x\x7f"));
    terminal.answer(ASK_AGAIN, WORDS);
    terminal.end_with(child, 0);
    assert_eq!(fixture.run("decrypt --passphrase-file words out -c"), fixture.plain);

    // A stored file may have such a passphrase.
    fixture.write("words", "wordz\x08s");
    fixture.run("encrypt --passphrase-file words --kdf-memory 64K plain -o old.siv");
    let (mut terminal, child) = start(&fixture, "verify old.siv");
    terminal.answer(ASK, "wordz\x08s");
    terminal.end_with(child, 0);
}

#[test]
fn a_batch_gets_three_tries_and_ends_with_totals() {
    let fixture = fixture();
    fixture.write("copy.siv", fixture.read("locked.siv"));
    fixture.write("words", "other");
    fixture.run("encrypt --passphrase-file words --kdf-memory 64K plain -o other.siv");
    for (last, code, totals) in [
        ("three", 3, "3 files: 0 done, 0 skipped, 3 failed"),
        (WORDS, 3, "3 files: 2 done (1.95 KiB), 0 skipped, 1 failed"),
    ] {
        let (mut terminal, child) = start(&fixture, "decrypt -T3 locked.siv copy.siv other.siv");
        ["one", "two", last].iter().for_each(|answer| terminal.answer(ASK, answer));
        let screen = terminal.end_with(child, code);
        assert_eq!((screen.matches(ASK).count(), screen.matches("try again").count()), (3, 2));
        assert!(screen.trim_end().ends_with(totals), "{screen}");
    }
    // An answer that has been right is not asked for again.
    let (mut terminal, child) = start(&fixture, "verify -T1 locked.siv other.siv");
    terminal.answer(ASK, WORDS);
    assert_eq!(terminal.end_with(child, 3).matches(ASK).count(), 1);
}

#[test]
fn a_locked_key_is_asked_for_by_its_name() {
    let fixture = fixture();
    let (mut terminal, child) = start(&fixture, "keygen --protect --kdf-memory 64K -o guarded");
    terminal.answer(ASK_NEW, WORDS);
    terminal.answer(ASK_AGAIN, WORDS);
    terminal.end_with(child, 0);
    let stored = |name| std::fs::read_to_string(format!("{PACKAGE}/../fixtures/{name}")).unwrap();
    fixture.write("ssh", stored("keys/ssh-passphrase"));

    let (mut terminal, child) = start(&fixture, "encrypt -k guarded --sign ssh plain -o out");
    for (name, words) in [("guarded", WORDS), ("ssh", stored("v1/passphrase.txt").trim_end())] {
        terminal.answer(&format!("Passphrase for {name}: "), "a slip");
        terminal.answer(&format!("Passphrase for {name}: "), words);
    }
    terminal.end_with(child, 0);
    assert_eq!(fixture.run("decrypt -k guarded --passphrase-file words -c out"), fixture.plain);

    let (mut terminal, child) =
        start(&fixture, "rekey out -k guarded --passphrase-file words --new-key-file key");
    terminal.expect("slots: 1 added, 1 dropped");
    terminal.end_with(child, 0);
}

#[test]
fn a_plugins_questions_reach_the_terminal() {
    let fixture = fixture();
    for (choice, code) in [("1", 0), ("2", 3)] {
        let arguments = "verify -i ../fixtures/keys/mock.txt ../fixtures/keys/mock-1000.siv";
        let (mut terminal, mut command) = (Terminal::new(), fixture.sivcrypt(arguments));
        let path = format!("{PACKAGE}/tests/plugins:{}", std::env::var("PATH").unwrap());
        command.current_dir(PACKAGE).env("PATH", path).env("MOCK", "asks");
        let child = terminal.start(command);
        terminal.answer("age-plugin-mock: PIN: ", "123456");
        terminal.answer("Serial: ", "77");
        terminal.answer("Insert it. [1: Go, 2: Skip] ", "what?");
        terminal.answer("Insert it. [1: Go, 2: Skip] ", choice);
        let screen = terminal.end_with(child, code);
        assert!(screen.contains("Serial: 77") && !screen.contains("123456"), "{screen}");
    }
}
