//! Many small files: their shared syncs, and their descriptors.

use std::process::Command;

use libc::EIO;
use sivcrypt_tests::needs_ptrace;

use crate::fixture::Fixture;
use crate::sys;
use crate::tracer::{Action, Call, Kind, Run, STAGED, trace};

const FILES: usize = 40;

fn with_tree(files: usize) -> Fixture {
    let fixture = Fixture::new(100);
    (0..files)
        .for_each(|index| fixture.write(format!("tree/{}/{index}", index % 2), &fixture.plain));
    fixture
}

/// Has any file system pass for ext4. Nothing here cuts the power, so no sync is real.
fn on_ext4(command: Command, mut fault: impl FnMut(&Call) -> Option<Action>) -> Run {
    trace(command, |call| {
        fault(call).unwrap_or(match call.kind {
            Kind::Sync | Kind::SyncFileSystem => Action::Pretend,
            Kind::Stat if call.number == libc::SYS_fstatfs => Action::FileSystemType(0xef53),
            _ => Action::Allow,
        })
    })
}

fn whole_outputs(fixture: &Fixture) -> usize {
    let outputs: Vec<_> =
        fixture.files().into_iter().filter(|name| name.starts_with("out/")).collect();
    assert!(
        outputs
            .iter()
            .all(|name| name.ends_with(".siv") && fixture.holds_plain(&fixture.read(name), "key"))
    );
    outputs.len()
}

const ENCRYPT: &str = "encrypt -k key --recursive tree --output-dir out --force";

#[needs_ptrace]
#[test]
fn all_data_is_synced_before_any_name_and_all_names_after() {
    let fixture = with_tree(FILES);
    // The second run replaces the files of the first.
    for expected in ["write sync name sync", "write sync temporary sync name sync"] {
        let run = on_ext4(fixture.sivcrypt(ENCRYPT), |_| None);
        run.assert_success();
        let step = |call: &Call| match call.kind {
            Kind::Write => Some("write"),
            Kind::SyncFileSystem => Some("sync"),
            Kind::Link if call.file.ends_with(STAGED) => Some("temporary"),
            _ => call.gives_a_name().then_some("name"),
        };
        let mut steps: Vec<_> =
            run.calls.iter().filter(|call| call.succeeded()).filter_map(step).collect();
        steps.dedup();
        assert_eq!(steps.join(" "), expected);
        assert!(run.calls.iter().filter(|call| call.kind == Kind::Sync).count() <= 3);
        assert_eq!(whole_outputs(&fixture), FILES);
    }
}

#[needs_ptrace]
#[test]
fn after_a_failed_shared_sync_each_file_answers_for_itself() {
    let fixture = with_tree(FILES);
    let run = on_ext4(fixture.sivcrypt(ENCRYPT), |call| {
        let is_bad = call.is(Kind::Sync, &format!("out/tree/1/{STAGED}"));
        (call.kind == Kind::SyncFileSystem || is_bad).then_some(Action::Fail(EIO))
    });
    run.assert_failure(1, "cannot sync");
    assert_eq!(whole_outputs(&fixture), FILES / 2);
}

/// Before Linux 5.8, syncing a file system reports no errors.
#[needs_ptrace]
#[test]
fn a_write_error_that_the_shared_sync_hides_is_found() {
    let (fixture, mut seen) = (with_tree(FILES), 0);
    let run = on_ext4(fixture.sivcrypt(ENCRYPT), |call| {
        seen += usize::from(call.kind == Kind::WriteBack);
        (call.kind == Kind::WriteBack && seen == 7).then_some(Action::Fail(EIO))
    });
    run.assert_failure(1, "cannot sync");
    assert_eq!(whole_outputs(&fixture), FILES - 1);
}

#[test]
fn few_descriptors_mean_fewer_threads_and_no_failures() {
    let fixture = with_tree(300);
    for descriptors in [256, 40] {
        let mut command = fixture.sivcrypt(&format!("{ENCRYPT} -T 256"));
        sys::limit_for_good(&mut command, rustix::process::Resource::Nofile, descriptors);
        let output = command.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        assert_eq!(whole_outputs(&fixture), 300);
    }
}
