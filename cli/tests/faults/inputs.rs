//! Inputs that change or cannot be read, and how much of them is read.

use std::fs::File;
use std::time::SystemTime;

use libc::{EBADMSG, EILSEQ, EIO, ENODATA};
use sivcrypt_tests::needs_ptrace;

use crate::fixture::{Fixture, SEGMENT, SMALL, THREADED};
use crate::job::{Job, OUT};
use crate::tracer::{Action, Call, Kind, Run, STAGED, trace, trace_changing};

const SEALED_SEGMENT: usize = SEGMENT + 16;

type Change = fn(&File);

fn resize(file: &File, by: i64) {
    file.set_len(file.metadata().unwrap().len().saturating_add_signed(by)).unwrap();
}

const RESIZES: [Change; 4] = [
    |file| resize(file, 1),
    |file| resize(file, SEGMENT as i64),
    |file| resize(file, -1),
    |file| resize(file, -2 * SEGMENT as i64),
];

/// Changes `input` just before each of its reads in turn.
fn change_at_each_read(
    fixture: &Fixture,
    arguments: &str,
    input: &str,
    change: Change,
    judge: impl Fn(Run),
) {
    let original = fixture.read(input);
    let is_read = |call: &Call| call.is(Kind::Read, input);
    let run = |wanted: usize| {
        fixture.remove_new_files();
        let mut command = fixture.sivcrypt(arguments);
        command.stdout(File::create(fixture.path("stdout")).unwrap());
        let mut seen = 0;
        let run = trace(command, |call| {
            seen += usize::from(is_read(call));
            if is_read(call) && seen == wanted {
                change(&File::options().write(true).open(fixture.path(input)).unwrap());
            }
            Action::Allow
        });
        fixture.write(input, &original);
        assert!(seen >= wanted.max(2));
        (run, seen)
    };
    let (clean, reads) = run(0);
    clean.assert_success();
    (1..=reads).for_each(|wanted| judge(run(wanted).0));
}

#[needs_ptrace]
#[test]
fn plaintext_that_changes_never_yields_a_container() {
    let fixture = Fixture::new(SMALL);
    let rewrite: Change = |file| {
        std::os::unix::fs::FileExt::write_all_at(file, b"new", 0).unwrap();
        // The clock may not have ticked since the file was made.
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    };
    for change in RESIZES.into_iter().chain([rewrite]) {
        for options in ["-o out", "-c", "--deterministic -c"] {
            change_at_each_read(
                &fixture,
                &format!("encrypt -k key plain {options}"),
                "plain",
                change,
                |run| {
                    run.assert_failure(1, "changed");
                    assert_eq!(fixture.new_files(), ["stdout"]);
                    assert!(fixture.open(&fixture.read("stdout"), "key").is_none());
                },
            );
        }
    }
}

/// Lets `change` happen after the first of the plaintext has been read.
fn encrypt_while(fixture: &Fixture, change: impl FnOnce()) -> Run {
    trace_changing(
        Job::Encrypt.prepare(fixture),
        |call| call.is(Kind::Write, STAGED),
        || {
            // A file's clock may tick only every 10 ms.
            std::thread::sleep(std::time::Duration::from_millis(20));
            change();
        },
    )
}

#[needs_ptrace]
#[test]
fn a_write_shows_even_if_the_time_is_put_back() {
    let fixture = Fixture::new(SMALL);
    let run = encrypt_while(&fixture, || {
        let file = File::options().write(true).open(fixture.path("plain")).unwrap();
        let before = file.metadata().unwrap().modified().unwrap();
        std::os::unix::fs::FileExt::write_all_at(&file, b"new", 0).unwrap();
        file.set_modified(before).unwrap();
    });
    run.assert_failure(1, "changed");
    assert_eq!(fixture.new_files(), [""; 0]);
}

#[needs_ptrace]
#[test]
fn a_new_mode_link_or_name_is_no_change() {
    for script in ["chmod 400 plain", "ln plain twin", "mv plain rotated; : >plain", "rm plain"] {
        let fixture = Fixture::new(SMALL);
        let change =
            || assert!(fixture.command("sh").args(["-c", script]).status().unwrap().success());
        encrypt_while(&fixture, change).assert_success();
        assert!(fixture.holds_plain(&fixture.read(OUT), "key"));
    }
}

#[needs_ptrace]
#[test]
fn a_container_that_changes_size_is_reported() {
    let fixture = Fixture::new(SMALL);
    for change in RESIZES {
        change_at_each_read(&fixture, "decrypt -k key sealed -o out", "sealed", change, |run| {
            run.assert_failure(1, "changed");
            assert_eq!(fixture.new_files(), ["stdout"]);
        });
    }
}

#[needs_ptrace]
#[test]
fn rekey_leaves_a_file_that_changes_meanwhile() {
    let fixture = Fixture::new(SMALL);
    for change in RESIZES {
        for moment in [Kind::Write, Kind::Copy, Kind::Sync] {
            let (mut changed, mut rekey) = (None, Job::Rekey.prepare(&fixture));
            rekey.args((moment == Kind::Copy).then_some("--keep-payload"));
            let run = trace(rekey, |call| {
                if call.is(moment, STAGED) && changed.is_none() {
                    change(&File::options().write(true).open(fixture.path(OUT)).unwrap());
                    changed = Some(fixture.read(OUT));
                }
                Action::Allow
            });
            run.assert_failure(1, "changed");
            assert!(changed == Some(fixture.read(OUT)));
            assert_eq!(fixture.new_files(), [OUT]);
        }
    }
}

#[needs_ptrace]
#[test]
fn salvage_loses_only_the_segments_on_bad_sectors() {
    let fixture = Fixture::new(THREADED);
    let lost = [2, 9, 10];
    let sectors = lost.map(|index| ((index * SEALED_SEGMENT + SEGMENT / 2) & !4095) as u64);
    let mut expected = fixture.plain.clone();
    lost.iter().for_each(|index| expected[index * SEGMENT..][..SEGMENT].fill(0));

    // Like the kernel: what comes before a bad sector is read, and only then comes the error.
    let run = |arguments, error| {
        trace(fixture.sivcrypt(arguments), |call| {
            let offset = call.offset().filter(|_| call.file == "sealed");
            let ahead = offset.and_then(|offset| {
                sectors
                    .iter()
                    .find(|&sector| offset < sector + 4096)
                    .map(|sector| sector.saturating_sub(offset))
            });
            match ahead {
                None => Action::Allow,
                Some(0) => Action::Fail(error),
                Some(ahead) => Action::Shorten(ahead),
            }
        })
    };
    for error in [EIO, ENODATA, EILSEQ, EBADMSG] {
        run("decrypt -T3 -k key sealed -o out", error)
            .assert_failure(1, &format!("os error {error}"));
        assert_eq!(fixture.new_files(), [""; 0]);

        let salvage = run("decrypt -T3 -k key --salvage sealed -o out", error);
        salvage.assert_failure(4, "bytes 131072-196607");
        salvage.assert_failure(4, "bytes 589824-720895");
        assert!(fixture.read(OUT) == expected);
        fixture.remove_new_files();
    }
}

/// All but the start of the container is a hole, which would fail to verify if it were read.
#[needs_ptrace]
#[test]
fn a_mebibyte_from_a_huge_container_reads_under_two() {
    let fixture = Fixture::new(5 << 20);
    File::options().write(true).open(fixture.path("sealed")).unwrap().set_len(10 << 30).unwrap();
    let command = fixture.sivcrypt("decrypt -k key --offset 3000000 --length 1M sealed -o out");
    let run = trace(command, |_| Action::Allow);
    run.assert_success();
    assert!(fixture.read(OUT) == fixture.plain[3_000_000..][..1 << 20]);
    let read = run.bytes_moved(Kind::Read, "sealed");
    assert!((1 << 20..2 << 20).contains(&read), "{read}");
}
