//! The steps that only one thread can do at a time, and the ceiling that each implies.

use std::fs::File;
use std::io::{Read, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use sivcrypt_core::{Aes256GcmSiv, ChaCha20Poly1305Psiv, KeyInit};

use crate::measure::{Work, median, rate, timed};
use crate::report::Report;
use crate::shell::Scratch;
use crate::workloads::{KEY, SEGMENT, links};

const BATCH: usize = 4 * SEGMENT;

/// Two threads take a lock in turn, so that it always comes from the other's cache. The pipeline
/// takes its lock twice for each batch.
fn hand_over() -> Work {
    const TURNS: usize = 20_000;
    Box::new(|| {
        let (turn, state) = (AtomicUsize::new(0), Mutex::new(0));
        let play = |first| {
            for mine in (first..TURNS).step_by(2) {
                for spins in 0.. {
                    if turn.load(Ordering::SeqCst) == mine {
                        break;
                    }
                    // With one core, the other side has to be let in.
                    if spins > 1000 { std::thread::yield_now() } else { std::hint::spin_loop() }
                }
                *state.lock().unwrap() += 1;
                turn.store(mine + 1, Ordering::SeqCst);
            }
        };
        timed(TURNS / 2 * BATCH, || {
            std::thread::scope(|scope| {
                scope.spawn(|| play(1));
                play(0);
            })
        })
    })
}

fn pipe(times_reading: bool) -> Work {
    let (mut reader, mut writer) = std::io::pipe().expect("a pipe");
    rustix::pipe::fcntl_setpipe_size(&writer, 4 * BATCH).expect("a pipe of 1 MiB");
    let mut batch = vec![1; BATCH];
    Box::new(move || {
        let writing = timed(BATCH, || writer.write_all(&batch).unwrap());
        let reading = timed(BATCH, || reader.read_exact(&mut batch).unwrap());
        if times_reading { reading } else { writing }
    })
}

fn tmpfs_write() -> Work {
    let (scratch, batch) = (Scratch::on_tmpfs(), vec![1; BATCH]);
    Box::new(move || {
        let mut file = File::create(scratch.path("out")).unwrap();
        timed(1024 * BATCH, || (0..1024).for_each(|_| file.write_all(&batch).unwrap()))
    })
}

pub fn ceilings(report: &mut Report) {
    report.line("\n### Serial steps, and the ceiling of each (a model)\n");
    report
        .line("| Step | For a batch of 256 KiB, µs | Ceiling, GB/s | Target |\n|---|--:|--:|---|");
    let steps = [
        ("Linking the chain, AES-256-GCM-SIV", links(Aes256GcmSiv::new(&KEY.into())), Some(100.0)),
        ("Linking the chain, PSIV", links(ChaCha20Poly1305Psiv::new(&KEY.into())), Some(100.0)),
        ("Ordering: two locks taken from another core", hand_over(), None),
        ("Reading from a pipe", pipe(true), None),
        ("Writing to a pipe", pipe(false), None),
        ("Writing to a file on tmpfs", tmpfs_write(), None),
    ];
    for (step, mut work, floor) in steps {
        let ceiling =
            median((0..11).map(|_| rate(&mut work, Duration::from_micros(500))).collect());
        let target = floor
            .map(|floor| format!("{floor}{}", if ceiling < floor { ", **missed**" } else { "" }));
        report.line(&format!(
            "| {step} | {:.2} | {ceiling:.1} | {} |",
            BATCH as f64 / ceiling / 1e3,
            target.unwrap_or_default()
        ));
    }
}
