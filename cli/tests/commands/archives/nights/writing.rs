//! When the state takes a new base, and when an archive is a full one.

use std::fs;

use sivcrypt_tests::needs_programs;

use super::super::tree::*;
use super::*;

const PACK: &str = "sivcrypt pack -k key t --snapshot state --no-sync";

#[test]
fn a_folder_that_lacks_the_chain_gets_a_full_archive_and_an_outbox_does_not() {
    for damage in ["rm b/*-00000002-*", "truncate -s -4096 b/*-full.siv", "rm -r b"] {
        let home = with_nights(3);
        home.shell(damage).succeeds();
        home.shell(&format!("{PACK} --outbox outbox && ! ls outbox | grep full")).succeeds();
        home.run(NIGHT).warns("so this archive is a full one");
        assert_eq!(parents(&home).last(), Some(&(5, None)));
        restore(&home, "");
        assert_same(&home, "t", "out/t");
    }
}

#[test]
fn an_old_state_numbers_past_the_folder() {
    let home = with_nights(1);
    let state = home.read("state");
    night(&home);
    home.write("state", state);
    night(&home);
    assert_eq!(parents(&home), [(1, None), (2, Some(1)), (3, Some(1))]);
    home.run("history b").succeeds();
}

#[test]
fn a_program_counts_only_if_it_reads_all_and_succeeds() {
    let home = with_nights(1);
    let send = |program: &str| home.shell(&format!("{PACK} --to-command -- {program}"));
    for len in [10, 3_000_000] {
        home.write("t/new", noise(len as u64, len));
        send("true").fails(1, "before it had read all");
        send("sh -c 'cat >/dev/null; exit 3'").fails(1, "does not count as stored");
    }
    send("no-such-program").fails(1, "cannot run");
    send("sh -c 'cat >b/$0' {}").succeeds();
    assert_eq!(parents(&home), [(1, None), (7, Some(1))]);
    restore(&home, "");
    assert_same(&home, "t", "out/t");
}

#[test]
fn a_failed_run_never_lets_its_program_see_the_end() {
    let home = with_nights(1);
    let program = "--to-command -- sh -c '(cat >/dev/null; touch saw-the-end); true'";
    home.shell(&format!("{PACK} --exclude t {program}")).fails(1, "nothing to pack");
    home.write("t/new", noise(2, 9_000_000));
    let signal = "--to-command -- sh -c 'head -c 1 >/dev/null; kill $PPID; (cat >/dev/null; touch saw-the-end); true'";
    home.shell(&format!("{PACK} {signal} 2>/dev/null; echo $?; sleep 0.3"))
        .finish()
        .printed("143\n");
    assert!(!home.path("saw-the-end").exists());
}

#[test]
fn a_program_gets_no_secret() {
    let home = home_with(&["t/file"]);
    let line = "sivcrypt pack --key-env KEY t --snapshot state --to-command -- sh -c 'cat >/dev/null; echo \"[$KEY]\"'";
    home.shell(line).env("KEY", home.secret("key")).prints("[]\n");
}

#[test]
fn a_chain_needs_one_credential_that_opens_all_of_it() {
    let home = with_nights(1);
    home.run("keygen -o other").succeeds();
    let pack = |locks| home.run("pack t --snapshot state --output-dir b").args(locks);
    pack("-k key -k other").succeeds();
    pack("-k other").warns("no one credential");
    pack("-k other --context new").warns("no one credential");
    pack("-k key --same-chain").succeeds();
    pack("-k key --full").succeeds();
    assert_eq!(
        parents(&home),
        [(1, None), (2, Some(1)), (3, None), (4, None), (5, Some(4)), (6, None)]
    );
}

#[test]
fn a_chain_under_a_passphrase_keeps_its_salt() {
    let home = home_with(&["t/file", "words", "others"]);
    let pack = |words| {
        home.run("pack t --snapshot state --output-dir b --passphrase-file").arg(words).args(FAST)
    };
    (0..3).for_each(|_| drop(pack("words").succeeds()));
    home.run("prune -q b --keep-last 1 --passphrase-file words").succeeds();
    pack("others").warns("no one credential");
    let salts = Vec::from_iter(archives(&home).iter().map(|it| home.read(it)[24..40].to_vec()));
    assert!(salts[0] == salts[1] && salts[1] != salts[2]);
}

#[test]
fn its_own_archives_are_left_out_and_their_neighbours_are_not() {
    let home = home_with(&["t/backups/notes"]);
    for _ in 0..2 {
        home.run("pack -k key t --snapshot state --output-dir t/backups").succeeds();
    }
    assert_eq!(listed(&home, "t/backups"), ["t/", "t/backups/", "t/backups/notes"]);
}

#[test]
fn replacing_an_archive_of_an_earlier_chain_costs_nothing() {
    let home = home_with(&["t/file"]);
    let pack = |name| home.run("pack -k key t --snapshot state -fo").arg(name);
    ["monday.siv", "tuesday.siv"].into_iter().for_each(|name| drop(pack(name).succeeds()));
    pack("monday.siv").warns("a full one takes its place");
    pack("tuesday.siv").succeeds();
    home.run("list -k key monday.siv tuesday.siv").succeeds();
}

#[test]
fn runs_side_by_side_make_one_chain() {
    let home = with_nights(1);
    home.shell(&format!("for run in 1 2 3 4; do {PACK} --output-dir b & done; wait")).succeeds();
    let nights = parents(&home);
    assert!(
        nights.len() == 5 && nights.windows(2).all(|pair| pair[1].1 == Some(pair[0].0)),
        "{nights:?}"
    );
}

#[test]
fn rekey_and_repair_keep_the_place() {
    let home = with_nights(2);
    let before = Vec::from_iter(
        archives(&home)
            .iter()
            .map(|it| home.run("inspect --json").arg(it).succeeds().json()[0]["place"].clone()),
    );
    home.shell("mv key old && sivcrypt keygen -o key && sivcrypt rekey -k old --new-key-file key b/* && sivcrypt repair --parity b/*").succeeds();
    let after = home.shell("sivcrypt inspect --json b/*").succeeds().json();
    assert!(before[1]["number"] == 2 && after.iter().map(|it| &it["place"]).eq(&before));
    home.write("t/log", log_of(3));
    home.run(NIGHT).arg("--same-chain").succeeds();
    restore(&home, "");
    assert_same(&home, "t", "out/t");
}

#[needs_programs("rclone", "sqlite3")]
#[test]
fn a_database_goes_through_rclone_as_its_changed_pages() {
    let home = Home::new();
    fs::create_dir(home.path("t")).unwrap();
    let rows = |count| {
        format!(
            "with recursive n(i) as (select 1 union all select i + 1 from n limit {count}) insert into r(v) select hex(randomblob(40)) from n;"
        )
    };
    let send = |sql: String| {
        let upload = "--to-command -- rclone --config /dev/null rcat b/{}";
        home.shell(&format!("sqlite3 t/db '{sql}' && {PACK} {upload}")).succeeds();
        home.read(archives(&home).last().unwrap()).len()
    };
    let full = send(format!(
        "create table r(id integer primary key, v); create index by_v on r(v); {}",
        rows(20_000)
    ));
    for _ in 0..3 {
        assert!(send(rows(5) + "update r set v = lower(v) where id % 5000 = 1;") < full / 20);
    }
    restore(&home, "");
    assert_same(&home, "t", "out/t");
    home.shell("sqlite3 out/t/db 'pragma integrity_check; select count(*) from r'")
        .prints("ok\n20015\n");
}
