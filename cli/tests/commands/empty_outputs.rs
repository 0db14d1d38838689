//! Runs that would leave nothing where a backup is expected.

use crate::harness::*;

#[test]
fn an_empty_pipe_replaces_no_content() {
    let home = Home::with_container(10);
    for rule in ["--force", "--update"] {
        home.run("encrypt -k key -o data.siv").arg(rule).piping("").refuses(1, "it is empty");
    }
    // Nothing is lost by these.
    for _ in 0..2 {
        home.run("encrypt -k key -fo nothing.siv").piping("").succeeds();
    }
    home.run("encrypt -k key -fo data.siv --from-command -- true").succeeds();
    home.run("decrypt -k key -c data.siv").prints("");
}

#[cfg(target_os = "linux")]
#[test]
fn a_redirection_that_would_get_nothing_is_refused() {
    let home = Home::with_container(10);
    home.write("notes", "mine");
    home.write("out.siv", "");
    for command in [
        "encrypt -k key notes",
        "pack -k key notes -o tree.siv",
        "rekey -k key --new-key-file key data.siv",
        "repair --parity data.siv",
    ] {
        home.shell(&format!("sivcrypt {command} >out.siv")).refuses(2, "would stay empty");
        home.shell(&format!("sivcrypt {command} >messages")).succeeds();
    }
    home.shell("sivcrypt encrypt -k key -f notes >notes.siv").succeeds();
    home.run("decrypt -k key -c notes.siv").prints("mine");
}
