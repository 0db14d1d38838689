//! One core, with the data in cache.

use std::process::Command;
use std::time::Duration;

use aws_lc_rs::aead::{AES_256_GCM, AES_256_GCM_SIV, CHACHA20_POLY1305};
use sivcrypt_core::{
    Aes256Gcm, Aes256GcmSiv, Backend, ChaCha20Poly1305, ChaCha20Poly1305Psiv, KeyInit,
};

use crate::measure::{Work, paired, race, rate};
use crate::report::Report;
use crate::report::Target::{self, AtLeast};
use crate::workloads::Direction::{self, Open, Seal};
use crate::workloads::{KEY, SEGMENT, aead, aws_lc, chacha20, chain, counter_mode};

fn gcm_siv(backend: Backend) -> Aes256GcmSiv {
    Aes256GcmSiv::with_backend(&KEY.into(), backend)
}

fn psiv(backend: Backend, direction: Direction) -> Work {
    aead(ChaCha20Poly1305Psiv::with_backend(&KEY.into(), backend), SEGMENT, direction)
}

/// Opening a chain needs nothing special: the tag before is already in the file.
fn segments(backend: Backend, direction: Direction) -> Work {
    match direction {
        Seal => chain(gcm_siv(backend)),
        Open => aead(gcm_siv(backend), SEGMENT, Open),
    }
}

pub fn aes(report: &mut Report) {
    let best = Backend::detect();
    report.table("AES-256 on one core, 64 KiB messages", "GB/s");
    for direction in Direction::BOTH {
        let pair = race(segments(best, direction), aws_lc(&AES_256_GCM, SEGMENT, direction));
        report.headline(
            &format!("GCM-SIV chain, {}", direction.name()),
            "aws-lc-rs GCM",
            pair,
            AtLeast(1.0),
        );
    }
    let peer = || aws_lc(&AES_256_GCM_SIV, SEGMENT, Seal);
    report.headline(
        "GCM-SIV chain, sealing",
        "aws-lc-rs GCM-SIV",
        race(segments(best, Seal), peer()),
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

pub fn chacha(report: &mut Report) {
    let best = Backend::detect();
    report.table("PSIV on one core, 64 KiB messages, against ChaCha20-Poly1305", "GB/s");
    for direction in Direction::BOTH {
        let work = format!("PSIV, {}", direction.name());
        let mut ours = psiv(best, direction);
        let openssl = || openssl_speed(direction).expect("`openssl speed` gives a figure");
        report.row(
            &work,
            "`openssl speed`",
            paired(5, || rate(&mut ours, Duration::from_millis(500)), openssl),
            AtLeast(1.0),
        );
        let pair = race(psiv(best, direction), aws_lc(&CHACHA20_POLY1305, SEGMENT, direction));
        let record = if direction == Seal { Report::headline } else { Report::row };
        record(report, &work, "aws-lc-rs", pair, AtLeast(2.0));
        let own = aead(ChaCha20Poly1305::new(&KEY.into()), SEGMENT, direction);
        report.row(&work, "our own kernels", race(psiv(best, direction), own), AtLeast(0.97));
        if let Some(capped) = Backend::capped("avx2") {
            let peer =
                aead(chacha20poly1305::ChaCha20Poly1305::new(&KEY.into()), SEGMENT, direction);
            report.row(
                &format!("{work}, capped at AVX2"),
                "`chacha20poly1305`",
                race(psiv(capped, direction), peer),
                AtLeast(1.2),
            );
        }
    }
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
                race(segments(backend, direction), counter_mode(backend)),
                Target::None,
            );
        }
    }
    for backend in Backend::available().filter(|backend| backend.name() == backend.chacha_kernel())
    {
        report.row(
            &format!("`{}`, PSIV, sealing", backend.name()),
            "ChaCha20",
            race(psiv(backend, Seal), chacha20(backend)),
            Target::None,
        );
    }
}
