//! `--recursive` and `--output-dir`.

use crate::harness::*;

fn with_tree() -> Home {
    let home = Home::new();
    home.write("tree/.hidden", "one");
    home.write("tree/sub/file", "two");
    home
}

#[track_caller]
fn assert_containers(home: &Home, expected: &[&str]) {
    let files = home.files().into_iter().map(|name| name.replace('\\', "/"));
    assert_eq!(files.filter(|name| name.ends_with(".siv")).collect::<Vec<_>>(), expected);
}

#[test]
fn a_tree_is_laid_out_as_cp_does() {
    for (root, under) in [("tree", "out/tree"), ("./tree/", "out/tree"), ("tree/.", "out")] {
        let home = with_tree();
        home.run(&format!("encrypt -k key --recursive {root} --output-dir out")).prints("");
        assert_containers(
            &home,
            &[&format!("{under}/.hidden.siv"), &format!("{under}/sub/file.siv")],
        );
        home.run(&format!("decrypt -k key --recursive {under}/. --output-dir back/up")).prints("");
        home.assert_holds("back/up/.hidden", "one");
        home.assert_holds("back/up/sub/file", "two");
    }
}

#[test]
fn a_root_above_does_not_lead_out_of_the_output_folder() {
    let home = with_tree();
    home.run("encrypt -k key --recursive tree/sub/.. --output-dir out").succeeds();
    assert_containers(&home, &["out/.hidden.siv", "out/sub/file.siv"]);
}

#[test]
fn a_second_run_in_place_does_not_encrypt_the_outputs() {
    let home = with_tree();
    home.run("encrypt -k key --recursive tree").succeeds();
    home.run("encrypt -k key --recursive tree").refuses(1, "already exists");
    home.run("encrypt -k key --recursive tree --force").succeeds();
    home.write("tree/late", "three");
    home.run("encrypt -k key --recursive tree --skip-existing").succeeds();
    assert_containers(&home, &["tree/.hidden.siv", "tree/late.siv", "tree/sub/file.siv"]);
    assert_eq!(home.run("verify -k key --recursive tree --json").succeeds().json().len(), 3);
}

#[test]
fn an_output_folder_inside_the_tree_is_not_taken_up() {
    let home = with_tree();
    for _ in 0..2 {
        home.run("encrypt -k key -f --recursive tree --output-dir tree/out").succeeds();
        assert_containers(&home, &["tree/out/tree/.hidden.siv", "tree/out/tree/sub/file.siv"]);
    }
}

#[test]
fn a_backup_elsewhere_takes_containers_like_any_file() {
    let home = Home::new();
    home.write("tree/old.siv", "kept");
    home.run("encrypt -k key --recursive tree --output-dir out").succeeds();
    home.run("decrypt -k key -c out/tree/old.siv.siv").prints("kept");
}

#[test]
fn an_empty_folder_does_not_pass_for_a_backup() {
    let home = Home::new();
    std::fs::create_dir(home.path("empty")).unwrap();
    home.run("verify -k key --recursive empty").refuses(1, "no .siv files");
    home.run("decrypt -k key --recursive empty").refuses(1, "no .siv files");
    home.run("encrypt -k key --recursive empty").warns("no files");
}

#[test]
fn a_tree_cannot_go_to_one_output() {
    with_tree().run("encrypt -k key --recursive tree/sub -o out").refuses(2, "one output");
}

#[cfg(unix)]
#[test]
fn links_and_special_files_are_skipped_with_a_warning() {
    let home = with_tree();
    home.shell("cd tree && ln -s ../key link && ln -s . loop && mkfifo fifo").succeeds();
    home.run("encrypt -k key --recursive tree")
        .warns("tree/link: skipped")
        .says("tree/loop: skipped")
        .says("tree/fifo: skipped");
    assert_containers(&home, &["tree/.hidden.siv", "tree/sub/file.siv"]);
}

#[cfg(unix)]
#[test]
fn hard_links_each_get_an_output() {
    let home = with_tree();
    home.shell("ln tree/sub/file tree/twin").succeeds();
    home.run("encrypt -k key --recursive tree").succeeds();
    assert_containers(&home, &["tree/.hidden.siv", "tree/sub/file.siv", "tree/twin.siv"]);
}

#[cfg(unix)]
#[test]
fn what_cannot_be_read_fails_the_run_but_not_the_rest() {
    let home = with_tree();
    home.write("tree/secret", "x");
    let script = "chmod 0 tree/sub tree/secret; sivcrypt encrypt -k key --recursive tree
        status=$?; chmod 700 tree/sub; exit $status";
    home.shell(script).fails(1, "tree/sub: cannot list").says("tree/secret: cannot open");
    assert_containers(&home, &["tree/.hidden.siv"]);
}
