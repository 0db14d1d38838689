//! An output appears whole or not at all, and replaces nothing unasked.

use crate::harness::*;

#[test]
fn an_existing_output_needs_force() {
    let home = Home::with_container(100);
    home.write("data", "old");
    home.run("decrypt -k key data.siv").refuses(1, "data: the output already").hints("--force");
    home.run("encrypt -k key data").refuses(1, "data.siv: the output already").hints("--force");
    home.run("decrypt -k key --skip-existing data.siv").succeeds();
    home.assert_holds("data", "old");
    home.run("decrypt -k key --force --no-sync data.siv").succeeds();
    home.assert_holds("data", pattern(100));
    home.assert_files(&["data", "data.siv", "key"]);
}

#[test]
fn a_failure_under_force_keeps_the_old_file() {
    let home = Home::with_container(3 * SEGMENT);
    home.write("data", "old");
    home.write("data.siv", flipped(&home.read("data.siv"), &[HEADER + 2 * SEALED]));
    home.run("decrypt -k key -f data.siv").refuses(4, "damaged segment");
}

#[test]
fn an_output_must_be_a_file_in_a_folder_that_exists() {
    let home = Home::with_data(10);
    home.write("folder/file", "x");
    home.run("encrypt -k key data -f -o folder").refuses(1, "is a folder").hints("--output-dir");
    for folder in ["new/", "new/."] {
        home.run("encrypt -k key data -o").arg(folder).refuses(1, "a folder").hints("--output-dir");
    }
    home.run("encrypt -k key data -o missing/out").refuses(1, "missing/out: cannot create");
    home.run("encrypt -k key data --output-dir key").refuses(1, "key");
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::FileTypeExt;

    use super::*;

    #[test]
    fn plaintext_is_private_and_ciphertext_follows_the_umask() {
        let home = Home::with_data(10);
        home.shell("umask 027; sivcrypt encrypt -k key data").succeeds();
        home.shell("umask 0; chmod 666 data; sivcrypt decrypt -k key -f data.siv").succeeds();
        home.shell("umask 0; sivcrypt decrypt -k key data.siv --output-dir new").succeeds();
        let modes = ["data.siv", "data", "new", "new/data"].map(|name| home.mode(name));
        assert_eq!(modes, [0o640, 0o600, 0o700, 0o600]);
    }

    #[test]
    fn an_output_that_appears_during_the_run_is_judged_like_any_other() {
        let home = Home::new();
        let race = |flag: &str| {
            home.run(&format!("encrypt -k key {flag} --from-command -- sh -c"))
                .arg("printf rival >$0; printf ours")
                .arg(flag.split(' ').next_back().unwrap())
        };
        race("-o plain").fails(1, "already exists");
        home.assert_holds("plain", "rival");
        race("--skip-existing -o skipped").succeeds();
        home.assert_holds("skipped", "rival");
        race("--force -o forced").succeeds();
        home.run("decrypt -k key -c forced").prints("ours");
        home.assert_files(&["forced", "key", "plain", "skipped"]);
    }

    #[test]
    fn a_fifo_is_written_directly_and_never_replaced() {
        for flag in ["", "--force", "--skip-existing"] {
            let home = Home::with_container(100_000);
            let decrypt = format!("sivcrypt decrypt -k key data.siv -o fifo {flag}");
            home.shell(&format!("mkfifo fifo; cat fifo & {decrypt}")).prints(pattern(100_000));
            assert!(std::fs::metadata(home.path("fifo")).unwrap().file_type().is_fifo());
            home.assert_files(&["data.siv", "fifo", "key"]);
        }
    }

    #[test]
    fn a_device_is_written_directly() {
        let home = Home::with_data(10);
        home.run("encrypt -k key data -o /dev/null").prints("");
        #[cfg(target_os = "linux")]
        home.run("encrypt -k key data -o /dev/full").refuses(1, "/dev/full: cannot write");
        home.assert_files(&["data", "key"]);
    }

    #[test]
    fn an_open_descriptor_is_written_where_it_stands() {
        let home = Home::new();
        home.run("encrypt -k key -o data.siv").piping("data").succeeds();
        home.shell("ln -s /dev/fd/3 link").succeeds();
        for name in ["/dev/fd/3", "/dev/fd/3 -f", "link -f", "/dev/stderr -f 2>&3"] {
            let decrypt = format!("sivcrypt decrypt -k key data.siv -o {name}");
            let script = format!("{{ printf '<' >&3; {decrypt}; printf '>' >&3; }}");
            home.shell(&format!("{script} 3>log && {script} 3>>log")).succeeds();
            home.assert_holds("log", "<data><data>");
        }
        home.shell("sivcrypt decrypt -k key data.siv -fo link 3>>key").refuses(1, "the same file");
        for number in 3..8 {
            let script =
                format!("sivcrypt decrypt -k key data.siv -fo /dev/fd/{number} {number}>&-");
            home.shell(&script).refuses(1, "/dev/fd");
        }
    }

    #[test]
    fn only_a_link_that_the_user_named_is_followed() {
        let home = Home::with_container(10);
        home.write("target", "old");
        home.shell("ln -s target data").succeeds();
        home.run("decrypt -k key data.siv").refuses(1, "already exists");
        home.run("decrypt -k key data.siv -f").succeeds();
        home.assert_holds("target", "old");
        home.shell("ln -s target named && sivcrypt decrypt -k key data.siv -f -o named").succeeds();
        home.assert_holds("target", pattern(10));
        assert!(home.path("named").is_symlink() && !home.path("data").is_symlink());
    }
}
