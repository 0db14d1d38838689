//! A tree that changes between its listing and the work.

use std::fs;
use std::os::unix::fs::symlink;

use sivcrypt_tests::needs_ptrace;

use crate::fixture::Fixture;
use crate::tracer::{Call, Kind, STAGED, trace_changing};

fn with_trees() -> Fixture {
    let fixture = Fixture::new(100);
    for name in ["tree/sub/file.siv", "elsewhere/file.siv"] {
        fixture.write(name, &fixture.sealed);
    }
    fixture
}

#[needs_ptrace]
#[test]
fn what_takes_a_listed_files_place_is_not_opened() {
    let swaps: [(_, fn(&Fixture), _); 3] = [
        (
            "tree/sub/file.siv",
            |it| symlink(it.path("elsewhere/file.siv"), it.path("tree/sub/file.siv")).unwrap(),
            "not a regular file",
        ),
        (
            "tree/sub",
            |it| symlink(it.path("elsewhere"), it.path("tree/sub")).unwrap(),
            "symbolic link",
        ),
        (
            "tree/sub/file.siv",
            |it| assert!(it.command("mkfifo").arg("tree/sub/file.siv").status().unwrap().success()),
            "not a regular file",
        ),
    ];
    for command in ["encrypt --output-dir out", "decrypt", "verify", "rekey --new-key-file new.key"]
    {
        for (name, plant, cause) in swaps {
            let fixture = with_trees();
            let arguments = format!("{command} -k key --recursive tree");
            // The key is read once the tree has been listed.
            let run = trace_changing(
                fixture.sivcrypt(&arguments),
                |call| call.is(Kind::Open, "key"),
                || {
                    fs::rename(fixture.path(name), fixture.path("moved")).unwrap();
                    plant(&fixture);
                },
            );
            run.assert_failure(1, cause);
            assert_eq!(fixture.read("elsewhere/file.siv"), fixture.sealed);
            assert!(!fixture.path("out").exists() && !fixture.path("elsewhere/file").exists());
        }
    }
}

#[needs_ptrace]
#[test]
fn an_output_stays_in_the_folder_where_it_began() {
    let fixture = with_trees();
    fixture.write("elsewhere/file", "kept");
    let is_output = |call: &Call| call.kind == Kind::Write && call.file.ends_with(STAGED);
    let run = trace_changing(
        fixture.sivcrypt("decrypt -k key --recursive tree --force"),
        is_output,
        || {
            fs::rename(fixture.path("tree/sub"), fixture.path("moved")).unwrap();
            symlink(fixture.path("elsewhere"), fixture.path("tree/sub")).unwrap();
        },
    );
    run.assert_success();
    assert_eq!(fixture.read("elsewhere/file"), b"kept");
    assert_eq!(fixture.read("moved/file"), fixture.plain);
}
