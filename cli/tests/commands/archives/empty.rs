//! No empty backup passes for a good one.

use std::os::unix::fs::symlink;

use super::tree::*;

#[test]
fn a_path_that_gives_nothing_is_named_and_alone_makes_no_archive() {
    let home =
        home_with(&["good/file", "shut/file", "blind/file", "junk/a.tmp", "srv/tmp/site/index"]);
    symlink("good", home.path("link")).unwrap();
    home.shell("chmod 0 shut && chmod 444 blind").succeeds();
    home.run("pack -k key good -o old.siv").succeeds();
    let old = home.read("old.siv");
    for (path, cause) in [
        ("shut", "cannot read"),
        ("shut/file", "cannot read"),
        ("blind", "cannot read"),
        ("link", "link/"),
        ("junk --exclude *.tmp", "excluded"),
        ("srv/tmp/site --exclude tmp/*", "excluded"),
    ] {
        home.run("pack -k key -fo old.siv").args(path).fails(1, "nothing to pack").says(cause);
        home.assert_holds("old.siv", &old);
        home.run("pack -k key").args(path).fails(1, "nothing to pack").printed("");
        home.run("pack -k key good -fo some.siv").args(path).fails(6, cause);
        assert!(listed(&home, "some.siv").contains(&"good/file".into()));
    }
    home.shell("chmod 755 shut blind && mkdir void && sivcrypt pack -k key void link/ -o both.siv")
        .succeeds();
    assert_eq!(listed(&home, "both.siv"), ["link/", "link/file", "void/"]);
}

#[test]
fn a_folder_that_has_become_a_link_keeps_its_past() {
    let home = home_with(&["etc/file", "photos/old"]);
    let pack = |name| home.run("pack -k key etc photos --snapshot state -o").arg(name);
    pack("0.siv").succeeds();
    home.shell("mv photos disk && ln -s disk photos").succeeds();
    pack("1.siv").fails(6, "photos: only a link");
    assert!(home.run("list -k key 0.siv 1.siv").fails(6, "photos").text().contains("photos/old"));
}
