//! What Windows does its own way: paths, devices, and files that are open.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::process::{Child, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use crate::harness::*;

fn start(home: &Home, line: &str) -> Child {
    let mut command = home.detached(home.binary());
    command.args(line.split(' ')).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
}

#[test]
fn paths_past_260_characters_work() {
    let (home, deep) = (Home::new(), vec!["n".repeat(100); 3].join("\\"));
    let run = |line: &str| home.run(&line.replace('@', &deep)).succeeds();
    home.write(format!(r"{deep}\data"), pattern(9));
    run(r"keygen -o @\new");
    run(r"keygen --seed -o @\seed");
    run(r"encrypt -k key @\data");
    run(r"encrypt -k key --seed-file @\seed --force @\data");
    run(r"rekey -k key --new-key-file @\new @\data.siv");
    run(r"repair --parity @\data.siv");
    run(r"decrypt -k @\new --recursive @ --output-dir out\@");
    home.assert_holds(format!(r"out\{deep}\{}\data", &deep[..100]), pattern(9));
    run(r"encrypt -k key --log -o @\log @\data");
    run(r"decrypt -k key -c @\log").printed(pattern(9));
    run(r"pack -k key key --snapshot @\state -o @\0.siv");
    run(r"pack -k key key --snapshot @\state -o @\1.siv");
    run(r"unpack -k key @\0.siv @\1.siv -C out");
    home.assert_holds(r"out\key", home.read("key"));
}

#[ignore = "Wine 8 cannot tell the path of an open folder past 260 characters"]
#[test]
fn an_archive_takes_folders_past_260_characters() {
    let (home, deep) = (Home::new(), vec!["n".repeat(100); 3].join("\\"));
    home.write(format!(r"t\{deep}\data"), pattern(9));
    home.run("pack -k key t -o t.siv").succeeds();
    home.run("unpack -k key t.siv -C out").succeeds();
    home.assert_holds(format!(r"out\t\{deep}\data"), pattern(9));
}

#[test]
fn a_final_dot_means_what_a_folder_holds() {
    let home = Home::new();
    home.write("photos/d/a", "a");
    for (path, out) in
        [(r"photos\.", "1"), ("photos/.", "2"), (r"photos\", "3"), (r".\photos", "4")]
    {
        home.run("encrypt -k key --recursive --output-dir").arg(out).arg(path).succeeds();
    }
    let outputs = ["1/d/a.siv", "2/d/a.siv", "3/photos/d/a.siv", "4/photos/d/a.siv"];
    home.assert_files(&[&outputs[..], &["key", "photos/d/a"]].concat());
    for output in [r"photos\.", r"new\.", r"new\"] {
        home.run("encrypt -k key -f -o").arg(output).piping("x").refuses(1, "folder");
    }
}

#[test]
fn no_spelling_of_a_file_gets_past_its_protection() {
    let home = Home::with_data(9);
    let prefixed = |prefix, name| format!("{prefix}{}", home.path(name).display());
    for key in ["KEY", "key.", "key ", &prefixed(r"\\?\", "key"), &prefixed(r"\\.\", "key")] {
        home.run("encrypt -k key data -f -o").arg(key).refuses(1, "same file");
    }
    home.write("mine", pattern(1000));
    for prefix in [r"\\?\", r"\\.\"] {
        home.run("encrypt -k key data -o").arg(prefixed(prefix, "mine")).refuses(1, "exists");
        home.run("encrypt -k key data -fo").arg(prefixed(prefix, "mine")).succeeds();
        home.run("decrypt -k key -c mine").prints(pattern(9));
    }
}

#[test]
fn nul_is_a_device_and_a_stream_is_no_output() {
    let home = Home::with_container(9);
    home.run("decrypt -k key data.siv -o NUL").prints("");
    let empty = home.run("encrypt -k key -c NUL").succeeds().stdout;
    home.run("decrypt -k key").piping(empty).prints("");
    home.run("decrypt -k NUL data.siv").piping(home.read("key")).refuses(1, "empty");
    for stream in ["new:stream", "key:stream", "key::$DATA"] {
        home.run("decrypt -k key data.siv -fo").arg(stream).refuses(1, "names a stream");
    }
    home.assert_files(&["data.siv", "key"]);
}

#[test]
fn a_file_that_a_run_holds_open_is_replaced() {
    let home = Home::with_container(9);
    home.run("keygen -o new").succeeds();
    home.run("keygen --seed -o seed").succeeds();
    for (line, name) in [
        ("rekey -k key --new-key-file new data.siv", "data.siv"),
        ("repair --parity data.siv", "data.siv"),
        ("pack -k key new --seed-file seed --snapshot state -o 0.siv", "seed"),
        ("pack -k key new --seed-file seed --snapshot state -o 1.siv", "state"),
    ] {
        let before = home.read(name);
        home.run(line).succeeds();
        assert!(home.read(name) != before, "{line}");
    }
    home.run("decrypt -k new -c data.siv").prints(pattern(9));
    home.assert_files(&["0.siv", "1.siv", "data.siv", "key", "new", "seed", "state"]);
}

#[test]
fn runs_that_share_a_seed_take_turns() {
    let home = Home::with_data(9);
    home.run("keygen --seed -o seed").succeeds();
    let taken = Mutex::new(BTreeSet::new());
    let take = || {
        let (seed, _) = sivcrypt_fs::take_seed(&home.path("seed")).unwrap();
        taken.lock().unwrap().insert(seed.expose_text().to_string());
    };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..10).for_each(|_| take()));
            scope.spawn(|| home.run("encrypt -k key --seed-file SEED -c data").succeeds());
        }
    });
    assert_eq!(taken.into_inner().unwrap().len(), 40, "a seed was taken twice");
    home.assert_files(&["data", "key", "seed"]);
}

#[test]
fn a_file_that_another_program_holds_is_waited_for_and_never_lost() {
    let home = Home::with_container(9);
    home.write("out", "old");
    // As most programs open files: others may read, and not remove.
    let held = File::options().read(true).share_mode(1).open(home.path("out")).unwrap();
    home.run("decrypt -k key data.siv -fo out").refuses(1, "cannot replace");
    let mut run = start(&home, "decrypt -k key data.siv -fo out");
    while home.files().len() == 3 && run.try_wait().unwrap().is_none() {}
    std::thread::sleep(Duration::from_millis(200));
    drop(held);
    assert!(run.wait().unwrap().success());
    home.assert_holds("out", pattern(9));
}

#[test]
fn a_log_has_one_writer_and_can_be_read_meanwhile() {
    const APPEND: &str = "encrypt --log -k key -o app.siv";
    let home = Home::new();
    home.run(APPEND).piping("one\n").succeeds();
    let mut writer = start(&home, APPEND);
    writer.stdin.as_mut().unwrap().write_all(b"two\n").unwrap();
    let (mut follower, mut seen) = (start(&home, "decrypt -k key --follow app.siv"), [0; 8]);
    let followed = follower.stdout.take().unwrap().read_exact(&mut seen);
    follower.kill().and_then(|()| follower.wait()).and(followed).unwrap();
    assert_eq!(&seen, b"one\ntwo\n");
    home.run(APPEND).piping("x").refuses(1, "another program is writing");
    writer.kill().and_then(|()| writer.wait()).unwrap();
    home.run(APPEND).piping("three\n").succeeds();
    home.run("decrypt -k key -c app.siv").fails(6, "incomplete").printed("one\ntwo\nthree\n");
}

#[test]
fn a_log_goes_through_a_pipe_and_not_through_a_redirection() {
    let home = Home::new();
    let log = home.run("encrypt --log -k key").piping("one\n").succeeds().stdout;
    home.run("decrypt -k key --follow").piping(&log).prints("one\n");
    home.write("app.siv", &log);
    let mut command = home.detached(home.binary());
    command.stdout(File::options().append(true).open(home.path("app.siv")).unwrap());
    let run = command.args(["encrypt", "--log", "-k", "key"]).output().unwrap();
    assert!(String::from_utf8(run.stderr).unwrap().contains("-o FILE"));
    assert_eq!((run.status.code(), home.read("app.siv")), (Some(2), log));
}
