//! Never more access than the archive gives.

use std::os::unix::fs::{MetadataExt, chown};

use sivcrypt_tests::{needs_programs, needs_root};

use super::tree::*;
use crate::harness::*;

fn acl_of(home: &Home, name: &str) -> String {
    home.shell(&format!("getfacl -cn {name} | xargs")).succeeds().text().trim().into()
}

#[test]
fn folders_above_a_path_come_back_as_they_were_but_change_none_that_exists() {
    let home = home_with(&["home/u/vault/db", "out/home/other"]);
    home.shell("chmod 700 home/u && chmod 711 home && chmod 1777 out/home").succeeds();
    home.run("pack -k key home/u/vault -o a.siv").succeeds();
    home.run("unpack -k key a.siv -fC out").succeeds();
    home.run("unpack -k key -C piped").piping(home.read("a.siv")).succeeds();
    let modes = ["out/home", "out/home/u", "piped/home", "piped/home/u"]
        .map(|name| home.path(name).metadata().unwrap().mode() & 0o7777);
    assert_eq!(modes, [0o1777, 0o700, 0o711, 0o700]);
}

#[test]
fn the_top_folder_gives_its_mode_only_to_a_new_destination() {
    let home = home_with(&["src/f"]);
    home.shell("chmod 700 src && mkdir -m 755 shared && sivcrypt pack -k key -C src . -o a.siv")
        .succeeds();
    for (folder, mode) in [("shared", 0o755), ("new", 0o700)] {
        home.run("unpack -k key a.siv -fC").arg(folder).succeeds();
        assert_eq!(home.mode(folder), mode);
    }
}

#[needs_programs("setfacl")]
#[test]
fn no_acl_is_inherited_kept_or_lost() {
    let home = home_with(&["t/d/f", "t/plain"]);
    let script = "chmod 750 t && chmod 640 t/plain && setfacl --set u::rwx,u:4321:rwx,g::-,o::- t/d &&
        sivcrypt pack -k key t -o a.siv && mkdir -p new old/t && setfacl -m u:5432:rwx,d:u:5432:rwx new old/t";
    home.shell(script).succeeds();
    for folder in ["new", "old"] {
        home.run("unpack -k key a.siv -fC").arg(folder).succeeds();
        assert_same(&home, "t", &format!("{folder}/t"));
    }
    home.run("unpack -k key a.siv -C one --only t/d/f").succeeds();
    home.run("unpack -k key -C two --only t/d/f").piping(home.read("a.siv")).succeeds();
    assert_eq!(
        ["one/t/d", "two/t/d"].map(|name| acl_of(&home, name)),
        [acl_of(&home, "t/d"), acl_of(&home, "t/d")]
    );
}

#[needs_root]
#[needs_programs("setfacl", "unshare")]
#[test]
fn acls_go_by_name_as_owners_do() {
    let home = home_with(&["t/f"]);
    home.write("there", "ann:x:4321:1::/:\n");
    home.write("here", "ann:x:5000:1::/:\nbob:x:4321:1::/:\n");
    let under = |accounts: &str, line: &str| {
        home.shell(&format!(
            "unshare -m sh -c 'mount --bind {accounts} /etc/passwd && \"$BINARY\" {line}'"
        ))
        .succeeds();
    };
    home.shell("setfacl -m u:4321:rw t/f").succeeds();
    under("there", "pack -k key t -o a.siv");
    under("here", "unpack -k key a.siv -C named");
    under("here", "unpack -k key a.siv -C numbered --numeric-owner");
    assert!(
        acl_of(&home, "named/t/f").contains("user:5000:rw-")
            && acl_of(&home, "numbered/t/f").contains("user:4321:rw-")
    );
}

#[needs_root]
#[needs_programs("setpriv")]
#[test]
fn a_user_keeps_their_own_groups_and_another_group_gains_nothing() {
    let home = home_with(&["t/team/f", "t/foreign"]);
    chown(home.path("t/foreign"), None, Some(5002)).unwrap();
    let script = "chgrp 5001 t/team && chmod 2770 t/team && chmod 640 t/foreign && sivcrypt pack -k key t -o a.siv &&
        cp \"$BINARY\" binary && chmod 777 . && chmod 644 key &&
        setpriv --reuid=5000 --regid=5000 --groups=5001 sh -c './binary unpack -k key a.siv -C out && stat -c \"%a %g\" out/t/*'";
    home.shell(script).prints("600 5000\n2770 5001\n");
}

#[needs_root]
#[test]
fn root_hands_out_privileges_only_for_a_known_writer() {
    let home = home_with(&["t/labelled", "t/tool"]);
    home.identity("id", "");
    xattr::set(home.path("t/labelled"), "trusted.label", b"x").unwrap();
    let script = "chmod 4755 t/tool && mknod -m 666 t/null c 1 3 && sivcrypt keygen --signing -o sign && sivcrypt pubkey sign >signers";
    home.shell(script).succeeds();
    home.run("pack -k key -R id.pub --sign sign t -o a.siv").succeeds();
    let run = home
        .run("unpack -i id a.siv -C plain")
        .fails(6, "t/tool: its set-id bits")
        .says("t/null: the device");
    run.says("t/labelled: its privileged attributes").hints("--trust-archive");
    assert_eq!(home.path("plain/t/tool").metadata().unwrap().mode() & 0o7777, 0o755);
    assert!(
        !home.path("plain/t/null").exists()
            && xattr::list(home.path("plain/t/labelled")).unwrap().count() == 0
    );
    for (number, options) in
        ["-k key", "-i id --signer signers", "-i id --trust-archive"].into_iter().enumerate()
    {
        home.run(&format!("unpack a.siv -C {number} {options}")).succeeds();
        assert_same(&home, "t", &format!("{number}/t"));
    }
}

#[test]
fn a_users_own_read_only_folder_takes_its_files_back() {
    let home = home_with(&["t/fixed/f"]);
    home.shell(
        "chmod 555 t/fixed && sivcrypt pack -k key t/fixed/f -o a.siv && echo bad >t/fixed/f",
    )
    .succeeds();
    home.run("unpack -k key a.siv -f").succeeds();
    home.assert_holds("t/fixed/f", "t/fixed/f");
    assert_eq!(home.mode("t/fixed"), 0o555);
    home.shell("chmod 755 t/fixed").succeeds();
}

#[needs_root]
#[needs_programs("unshare")]
#[test]
fn a_name_that_is_mounted_or_too_large_costs_only_itself() {
    let home = home_with(&["t/bound", "t/sub/last", "other"]);
    home.write("t/large", pattern(2 << 20));
    home.shell("sivcrypt pack -k key t -o a.siv && echo old >t/sub/last").succeeds();
    let script = "unshare -m sh -c 'mount --bind other t/bound && ulimit -f 1000 && \"$BINARY\" unpack -k key a.siv -f'";
    let before = home.files();
    home.shell(script).fails(6, "t/bound: not restored").says("t/large: not restored");
    home.assert_holds("t/sub/last", "t/sub/last");
    assert_eq!(home.files(), before);
}
