//! What packing reads, and what its size shows.

use std::fs::{File, FileTimes};
use std::time::{Duration, UNIX_EPOCH};

use sivcrypt_tests::{Rng, needs_programs, random_bytes};

use super::tree::*;
use crate::harness::*;

#[test]
fn the_size_tells_one_files_writer_nothing_of_another() {
    let (home, mut rng) = (Home::new(), Rng::with_seed(2));
    let [secret, wrong] = [(); 2].map(|()| random_bytes(&mut rng, 64));
    home.write("t/secret", &secret);
    let size = |guess: &[u8], options| {
        home.write("t/guess", guess);
        ["t/guess", "t"]
            .into_iter()
            .for_each(|name| drop(home.shell(&format!("touch -d @1 {name}")).succeeds()));
        home.run("pack -k key t").args(options).succeeds().stdout.len()
    };
    assert!(size(&wrong, "").abs_diff(size(&secret, "")) < 8);
    assert!(size(&wrong, "--solid") > size(&secret, "--solid") + 40);

    // The same guess adds the same bytes, whatever lies beside it.
    let gains = [&secret, &wrong].map(|beside| {
        home.write("t/secret", beside);
        home.set_modified("t/secret", UNIX_EPOCH);
        size(&secret, "") as isize - size(&wrong, "") as isize
    });
    assert_eq!(gains[0], gains[1]);
}

#[test]
fn a_file_that_takes_anothers_inode_is_no_hard_link() {
    let home = home_with(&["t/a", "t/next", "t/z/keep"]);
    home.write("t/large", pattern(6 << 20));
    // The run stands in the large file until the pipe is read. Rewriting keeps the numbers, as ext4 does.
    let swap = "mv t/a t/z/new; mv spare t/z/new-too; sleep 0.02; echo other >t/z/new";
    let script = format!(
        "ln t/a spare; sivcrypt pack -T1 --no-compress -k key t | {{ dd bs=1 count=1 status=none; {swap}; cat; }} >t.siv"
    );
    home.shell(&script).succeeds();
    home.run("unpack -k key t.siv -C out").succeeds();
    home.assert_holds("out/t/a", "t/a");
    home.assert_holds("out/t/z/new-too", "other\n");
}

#[test]
fn access_times_stay() {
    let (home, long_ago) = (home_with(&["t/file"]), UNIX_EPOCH + Duration::from_secs(1 << 30));
    for name in ["t", "t/file"] {
        File::open(home.path(name))
            .unwrap()
            .set_times(FileTimes::new().set_accessed(long_ago))
            .unwrap();
    }
    home.run("pack -k key t -o t.siv").succeeds();
    assert_eq!(
        ["t", "t/file"].map(|name| home.path(name).metadata().unwrap().accessed().unwrap()),
        [long_ago; 2]
    );
}

#[test]
fn the_files_of_proc_have_their_content_every_night() {
    let home = Home::new();
    for name in ["0.siv", "1.siv"] {
        home.run("pack -k key /proc/version --snapshot state -o").arg(name).succeeds();
        let script = format!("sivcrypt decrypt -k key -c {name} | tar xOf - proc/version");
        home.shell(&script).prints(std::fs::read("/proc/version").unwrap());
    }
}

#[needs_programs("python3")]
#[test]
fn a_second_write_through_mmap_is_in_the_next_increment() {
    let home = Home::new();
    // `$TMPDIR` may be in memory, where no write through `mmap` moves a time.
    let on_disk = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    std::fs::write(on_disk.path().join("db"), [0; 4096]).unwrap();
    let script = r#"python3 -c '
import mmap, os, subprocess
with open(os.environ["DISK"] + "/db", "r+b") as file:
    pages = mmap.mmap(file.fileno(), 0)
for night in b"01":
    pages[0] = night
    pack = ["pack", "-k", "key", "--snapshot", "state", "-C", os.environ["DISK"], "db", "-o", chr(night) + ".siv"]
    subprocess.run([os.environ["BINARY"], *pack], check=True)'"#;
    home.shell(script).env("DISK", on_disk.path()).succeeds();
    assert_eq!(home.run("unpack -k key 0.siv 1.siv --only db -c").succeeds().stdout[0], b'1');
}

#[needs_programs("busybox")]
#[test]
fn busybox_reads_a_number_that_overflows_its_field() {
    let home = home_with(&["t/z"]);
    home.set_modified("t/z", UNIX_EPOCH + Duration::from_secs(1 << 33));
    let script = "sivcrypt pack -k key t | sivcrypt decrypt -k key | TZ=UTC busybox tar tvf -";
    assert!(home.shell(script).succeeds().text().contains(" 2242-"));
}
