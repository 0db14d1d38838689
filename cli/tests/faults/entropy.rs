//! A random generator that is not ready, broken or stuck.

use libc::{EAGAIN, EINVAL, ENOSYS, EPERM, GRND_INSECURE, GRND_NONBLOCK};
use sivcrypt_tests::needs_ptrace;

use crate::fixture::{Fixture, SMALL};
use crate::job::{FileSystem, Job};
use crate::tracer::{Action, Call, Kind, trace, trace_failing};

const KEYGENS: [&str; 4] = [
    "keygen -o out",
    "keygen --seed -o out",
    "keygen --identity -o out",
    "keygen --identity --pq -o out",
];

fn may_block(call: &Call) -> bool {
    call.kind == Kind::Random && call.arguments[2] as u32 & (GRND_NONBLOCK | GRND_INSECURE) == 0
        || call.is(Kind::Open, "/dev/random")
}

fn is_insecure(call: &Call) -> bool {
    call.arguments[2] as u32 & GRND_INSECURE != 0
}

#[needs_ptrace]
#[test]
fn no_job_waits_for_the_generator_or_needs_it() {
    let fixture = Fixture::new(SMALL);
    let failures = [EAGAIN, ENOSYS, EPERM].map(Action::Fail);
    for generator in [Action::Allow, Action::Fill(0)].into_iter().chain(failures) {
        for job in Job::ALL {
            for system in [FileSystem::Native, FileSystem::NoUnnamedFiles] {
                let run = trace(job.prepare(&fixture), |call| match call.kind {
                    Kind::Random => generator,
                    _ => system.refusal(call).unwrap_or(Action::Allow),
                });
                run.assert_success();
                job.check(&fixture, &run, &format!("{generator:?}"));
                assert!(run.calls.iter().any(|call| call.kind == Kind::Random));
                assert!(!run.calls.iter().any(may_block), "{job:?}, {generator:?}");
            }
        }
    }
}

#[needs_ptrace]
#[test]
fn passphrases_and_recipients_do_not_wait_on_an_old_kernel_early_in_boot() {
    let fixture = Fixture::new(SMALL);
    fixture.write("words", "correct horse");
    fixture.write("identity", fixture.run("keygen --identity --pq"));
    fixture.write("public", fixture.run("pubkey identity"));
    for (lock, key) in [
        ("--passphrase-file words --kdf-memory 64K", "--passphrase-file words"),
        ("-R public --seed-file device/seed", "-i identity"),
    ] {
        for arguments in
            [format!("encrypt {lock} plain -fo out"), format!("decrypt {key} out -fo back")]
        {
            let run = trace(fixture.sivcrypt(&arguments), |call| match call.kind {
                Kind::Random if is_insecure(call) => Action::Fail(EINVAL),
                Kind::Random => Action::Fail(EAGAIN),
                _ => Action::Allow,
            });
            run.assert_success();
            assert!(run.count_failures(Kind::Random, EAGAIN) > 0);
            assert!(!run.calls.iter().any(may_block), "{arguments}");
        }
        assert!(fixture.read("back") == fixture.plain);
    }
}

#[needs_ptrace]
#[test]
fn keygen_says_that_it_waits_before_it_does() {
    let fixture = Fixture::new(0);
    for arguments in KEYGENS {
        let run = trace_failing(fixture.sivcrypt(arguments), EAGAIN, |call| {
            call.kind == Kind::Random && call.arguments[2] as u32 == GRND_NONBLOCK
        });
        run.assert_success();
        assert!(run.stderr.contains("waiting for entropy"), "{}", run.stderr);
        let wait = run.calls.iter().position(may_block).unwrap();
        assert!(run.did_in_order(&[(Kind::Write, "<stderr>")], wait));
        fixture.remove_new_files();
    }
}

#[needs_ptrace]
#[test]
fn keygen_refuses_a_generator_that_is_stuck_or_fails() {
    let fixture = Fixture::new(0);
    for arguments in KEYGENS {
        for (generator, message) in [
            (Action::Fill(0), "make keys on another machine"),
            (Action::Fill(0xa7), "make keys on another machine"),
            (Action::Fail(libc::EIO), "generator"),
        ] {
            let decide = |call: &Call| if may_block(call) { generator } else { Action::Allow };
            trace(fixture.sivcrypt(arguments), decide).assert_failure(1, message);
            assert_eq!(fixture.new_files(), [""; 0]);
        }
    }
}
