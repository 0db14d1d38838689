//! One core, with the data in cache.

use std::process::{Command, Stdio};
use std::time::Duration;
use std::{array, env};

use aws_lc_rs::aead::{AES_256_GCM, AES_256_GCM_SIV, CHACHA20_POLY1305};
use sivcrypt_core::chain::ChainCipher;
use sivcrypt_core::{
    AeadInOut, Aes256Gcm, Aes256GcmSiv, Backend, ChaCha20Poly1305, ChaCha20Poly1305Psiv, KeyInit,
};

use crate::measure::{Pair, Work, is_smoke_test, paired, race, rate};
use crate::report::Report;
use crate::report::Target::{self, AtLeast};
use crate::workloads::Direction::{self, Open, Seal};
use crate::workloads::{KEY, SEGMENT, aead, aegis_256, aws_lc, chacha20, chain, counter_mode};

fn gcm_siv(backend: Backend) -> Aes256GcmSiv {
    Aes256GcmSiv::with_backend(&KEY.into(), backend)
}

fn psiv(backend: Backend) -> ChaCha20Poly1305Psiv {
    ChaCha20Poly1305Psiv::with_backend(&KEY.into(), backend)
}

/// Opening a chain needs nothing special: the tag before is already in the file.
fn segments(cipher: impl ChainCipher + AeadInOut + 'static, direction: Direction) -> Work {
    match direction {
        Seal => chain(cipher),
        Open => aead(cipher, SEGMENT, Open),
    }
}

pub fn aes(report: &mut Report) {
    let best = Backend::detect();
    report.table("AES-256 on one core, 64 KiB messages", "GB/s");
    for direction in Direction::BOTH {
        let pair =
            race(segments(gcm_siv(best), direction), aws_lc(&AES_256_GCM, SEGMENT, direction));
        report.headline(
            &format!("GCM-SIV chain, {}", direction.name()),
            "aws-lc-rs GCM",
            pair,
            AtLeast(1.05),
        );
        let pair = race(segments(gcm_siv(best), direction), aegis_256(direction));
        let work = format!("GCM-SIV chain, {}", direction.name());
        report.publish(&work, "AEGIS-256, which needs unique nonces", pair, Target::None);
    }
    let peer = || aws_lc(&AES_256_GCM_SIV, SEGMENT, Seal);
    report.headline(
        "GCM-SIV chain, sealing",
        "aws-lc-rs GCM-SIV",
        race(segments(gcm_siv(best), Seal), peer()),
        AtLeast(2.0),
    );
    report.row(
        "One GCM-SIV message, sealing",
        "aws-lc-rs GCM-SIV",
        race(aead(gcm_siv(best), SEGMENT, Seal), peer()),
        AtLeast(1.8),
    );
    for direction in Direction::BOTH {
        let pair = race(
            aead(Aes256Gcm::new(&KEY.into()), SEGMENT, direction),
            aws_lc(&AES_256_GCM, SEGMENT, direction),
        );
        report.row(&format!("GCM, {}", direction.name()), "aws-lc-rs GCM", pair, AtLeast(0.95));
    }
}

pub fn short_messages(report: &mut Report) {
    report.table("Short AES-256-GCM-SIV messages, against the faster of two peers", "GB/s");
    for len in [16, 33, 64, 256, 1024, 8192] {
        for direction in Direction::BOTH {
            let ours = || aead(gcm_siv(Backend::detect()), len, direction);
            let aws = race(ours(), aws_lc(&AES_256_GCM_SIV, len, direction));
            let rust_crypto =
                race(ours(), aead(aes_gcm_siv::Aes256GcmSiv::new(&KEY.into()), len, direction));
            let (peer, pair) = if aws.ratio < rust_crypto.ratio {
                ("aws-lc-rs", aws)
            } else {
                ("`aes-gcm-siv`", rust_crypto)
            };
            report.row(&format!("{len} bytes, {}", direction.name()), peer, pair, AtLeast(1.0));
        }
    }
}

/// GB/s as `openssl speed` reports it, by the wall clock like ours.
fn openssl_speed(direction: Direction) -> Option<f64> {
    let mut command = Command::new("openssl");
    command.args("speed -mr -elapsed -seconds 1 -bytes 65536 -evp chacha20-poly1305".split(' '));
    let output = command.args((direction == Open).then_some("-decrypt")).output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let rate: f64 =
        text.lines().find(|line| line.starts_with("+F:"))?.rsplit(':').next()?.parse().ok()?;
    Some(rate / 1e9)
}

fn against_openssl(backend: Backend, direction: Direction) -> Pair {
    let mut ours = segments(psiv(backend), direction);
    let openssl = || openssl_speed(direction).expect("`openssl speed` gives a figure");
    paired(5, || rate(&mut ours, Duration::from_millis(200)), openssl)
}

fn against_aws_lc(backend: Backend, direction: Direction) -> Pair {
    race(segments(psiv(backend), direction), aws_lc(&CHACHA20_POLY1305, SEGMENT, direction))
}

pub fn chacha(report: &mut Report) {
    let best = Backend::detect();
    report.table("PSIV on one core, 64 KiB messages, against ChaCha20-Poly1305", "GB/s");
    for direction in Direction::BOTH {
        let work = format!("PSIV chain, {}", direction.name());
        report.row(&work, "`openssl speed`", against_openssl(best, direction), AtLeast(1.0));
        report.headline(&work, "aws-lc-rs", against_aws_lc(best, direction), AtLeast(2.0));
        let own = aead(ChaCha20Poly1305::new(&KEY.into()), SEGMENT, direction);
        let pair = race(segments(psiv(best), direction), own);
        report.row(&work, "our own kernels", pair, AtLeast(0.97));
    }
}

/// A backend, its name in prose, and the `OPENSSL_ia32cap` that holds both peers to the same.
const CAPS: [(&str, &str, &str); 2] =
    [("avx2", "AVX2", ":~0xC0230000"), ("ssse3", "SSSE3", "~0x1000000000000000:~0x600C0230020")];

/// aws-lc reads its cap once, at the start. So this part runs again in a child process for each
/// cap, and this variable tells the child its backend.
const CHILD: &str = "SIVCRYPT_BENCH_CAPPED";

pub fn capped(report: &mut Report) {
    if let Ok(name) = env::var(CHILD) {
        let backend = Backend::capped(&name).expect("the parent names a backend");
        for direction in Direction::BOTH {
            for measure in [against_aws_lc, against_openssl] {
                let Pair { ours, peer, ratio, spread } = measure(backend, direction);
                println!("{CHILD} {ours} {peer} {ratio} {spread}");
            }
        }
        return;
    }
    report.table("PSIV against ChaCha20-Poly1305, all held to older instructions", "GB/s");
    for (name, title, mask) in CAPS {
        if Backend::available().all(|backend| backend.name() != name) {
            continue;
        }
        let pairs = measure_in_child(name, mask);
        for (direction, [aws, openssl]) in Direction::BOTH.into_iter().zip(pairs) {
            let work = format!("PSIV chain at {title}, {}", direction.name());
            report.row(&work, "aws-lc-rs", aws, Target::None);
            report.row(&work, "`openssl speed`", openssl, Target::None);
            let closer = if aws.ratio < openssl.ratio { aws } else { openssl };
            report.publish(&work, "the faster of aws-lc-rs and OpenSSL", closer, AtLeast(1.1));
        }
    }
}

/// For each direction, the races with aws-lc-rs and with OpenSSL.
fn measure_in_child(backend: &str, mask: &str) -> [[Pair; 2]; 2] {
    let output = Command::new(env::current_exe().expect("this program has a path"))
        .arg("capped")
        .args(is_smoke_test().then_some("--smoke"))
        .envs([(CHILD, backend), ("OPENSSL_ia32cap", mask)])
        .stderr(Stdio::inherit())
        .output()
        .expect("this program can be run again");
    let text = String::from_utf8_lossy(&output.stdout);
    let lines = text.lines().filter_map(|line| line.strip_prefix(CHILD));
    let mut figures = lines.flat_map(str::split_whitespace).filter_map(|word| word.parse().ok());
    let mut next = || figures.next().expect("the child reports every race");
    let mut pair = |_| Pair { ours: next(), peer: next(), ratio: next(), spread: next() };
    array::from_fn(|_| array::from_fn(&mut pair))
}

pub fn limits(report: &mut Report) {
    report.table("Each kernel against its keystream alone", "GB/s");
    // The portable AES row would show the `aes` crate using this CPU's hardware.
    for backend in Backend::available()
        .filter(|backend| backend.has_aes_hardware() && backend.name() == backend.aes_kernel())
    {
        for direction in Direction::BOTH {
            let work = format!("`{}`, GCM-SIV chain, {}", backend.name(), direction.name());
            report.row(
                &work,
                "counter mode",
                race(segments(gcm_siv(backend), direction), counter_mode(backend)),
                AtLeast(0.85),
            );
        }
    }
    for backend in Backend::available().filter(|backend| backend.name() == backend.chacha_kernel())
    {
        report.row(
            &format!("`{}`, PSIV chain, sealing", backend.name()),
            "ChaCha20",
            race(chain(psiv(backend)), chacha20(backend)),
            Target::None,
        );
    }
}
