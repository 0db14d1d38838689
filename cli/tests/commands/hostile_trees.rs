//! Trees that hold what a derived name should not be.

use crate::harness::*;

#[test]
fn a_file_that_only_has_a_containers_name_is_kept_and_backed_up() {
    for flag in ["--force", "--update", "--skip-existing", "-q"] {
        for inputs in ["--recursive c", "c/a c/a.siv"] {
            let home = Home::new();
            home.write("c/a", "A");
            home.write("c/a.siv", "MINE");
            home.run(&format!("encrypt -k key {inputs} {flag}")).fails(1, "an input");
            home.assert_holds("c/a.siv", "MINE");
            home.run("decrypt -k key -c c/a.siv.siv").prints("MINE");
        }
    }
}

#[test]
fn an_empty_or_cut_output_is_redone() {
    let home = Home::with_container(10);
    for len in [0, 5, 50, HEADER] {
        home.write("c/a", "A");
        home.write("c/a.siv", &home.read("data.siv")[..len]);
        home.run("encrypt -k key --recursive c --force").succeeds();
        home.assert_files(&["c/a", "c/a.siv", "data.siv", "key"]);
        home.run("decrypt -k key -c c/a.siv").prints("A");
    }
}

#[test]
fn no_link_under_the_output_folder_is_followed() {
    for link in ["out/s/sub", "out/s"] {
        let home = Home::with_container(10);
        home.write("s/sub/file.siv", home.read("data.siv"));
        home.write("elsewhere/file", "kept");
        home.shell(&format!("mkdir -p $(dirname {link}); ln -s $PWD/elsewhere {link}")).succeeds();
        home.run("decrypt -k key --recursive s --output-dir out --force")
            .refuses(1, "symbolic link");
    }
}

#[test]
fn the_folders_that_the_user_names_may_be_links() {
    let home = Home::new();
    home.write("real/sub/file", "x");
    home.shell("mkdir store && ln -s real tree && ln -s store out").succeeds();
    home.run("encrypt -k key --recursive tree --output-dir out").succeeds();
    home.run("decrypt -k key -c store/tree/sub/file.siv").prints("x");
}

#[test]
fn a_derived_name_is_never_a_fifo() {
    let home = Home::new();
    home.write("f/a", "A");
    home.shell("mkfifo f/a.siv").succeeds();
    for inputs in ["--recursive f", "f/a", "f/a --output-dir f"] {
        for flag in ["", "--force", "--skip-existing", "--update"] {
            let line = format!("encrypt -k key {inputs} {flag}");
            home.run(&line).refuses(1, "a.siv: it is not a regular file");
        }
    }
}

#[test]
fn a_leftover_copy_of_a_seed_stays_out_of_a_backup() {
    let home = Home::new();
    home.write("tree/.sivcrypt-a1B2c3D4e5", home.run("keygen --seed").succeeds().stdout);
    home.write("tree/.sivcrypt-notes", "mine");
    home.run("encrypt -k key --recursive tree/. --output-dir out").warns("a1B2c3D4e5: skipped");
    assert_eq!(home.files()[1..3], ["out/.sivcrypt-notes.siv", "tree/.sivcrypt-a1B2c3D4e5"]);
}

#[test]
fn a_folder_that_cannot_be_listed_has_a_line_of_json() {
    let home = Home::with_container(10);
    for name in ["tree/a/x.siv", "tree/b/x.siv", "tree/c/x.siv"] {
        home.write(name, home.read("data.siv"));
    }
    for command in ["verify -k key", "inspect"] {
        let script = format!(
            "chmod 0 tree/b; sivcrypt {command} --json --recursive tree
            status=$?; chmod 700 tree/b; exit $status"
        );
        let lines = home.shell(&script).fails(1, "tree/b: cannot list").json();
        let seen: Vec<_> =
            lines.iter().map(|line| format!("{} {}", line["file"], line["status"])).collect();
        assert_eq!(seen, [r#""tree/a/x.siv" 0"#, r#""tree/b" 1"#, r#""tree/c/x.siv" 0"#]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_tree_may_be_deeper_than_a_path_can_be() {
    let home = Home::new();
    // Grown from the top, so that no command needs a long path.
    let script = "name=$(printf %0200d 0); mkdir tree; printf deep >tree/file
        for _ in $(seq 25); do mkdir top; mv tree top/$name; mv top tree; done
        sivcrypt encrypt -k key --recursive tree --output-dir out";
    home.shell(script).succeeds();
    let report = home.run("verify -k key --recursive out --json").succeeds().json();
    assert_eq!(report[0]["plaintext_bytes"], 4);
    home.shell("rm -r tree out").succeeds();
}
