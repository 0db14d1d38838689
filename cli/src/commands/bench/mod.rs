//! `sivcrypt bench`: this machine's speed on one core, with the data in cache.

mod measure;
mod report;

use std::io::{self, Write};
use std::time::Duration;

use sivcrypt_core::{
    Aes128Gcm, Aes128GcmSiv, Aes256Gcm, Aes256GcmSiv, Backend, ChaCha20Poly1305,
    ChaCha20Poly1305Psiv, Key,
};
use sivcrypt_fs::FileWriter;
use sivcrypt_ops::{About, Failure, Session, cannot};
#[cfg(feature = "research")]
use sivcrypt_research::{
    Dfv3, GcmSiv1Key, GcmSiv2Key, GcmSiv3Key, Lldfv, LldfvDirect, Llsiv, LlsivPolyvalIce2, Pllsiv,
    Sct2k,
};

use crate::args::bench::BenchArgs;
use crate::stdio;
use measure::{SEGMENT, Speed};
use report::Report;

const AES_SUITE: &str = "aes-256-gcm-siv";
const CHACHA_SUITE: &str = "chacha20-poly1305-psiv";

const SIZES: [usize; 5] = [16, 64, 1024, 8192, SEGMENT];

/// Measures single messages of a size, for about a span of time.
type Scheme = fn(Backend, usize, Duration) -> io::Result<Speed>;

macro_rules! keyed {
    ($cipher:ty, $backend:expr) => {
        <$cipher>::with_backend(&Key::<$cipher>::from_fn(|index| index as u8), $backend)
    };
}

macro_rules! scheme {
    ($cipher:ty) => {
        |backend, len, span| measure::messages(&keyed!($cipher, backend), len, span)
    };
}

const SCHEMES: &[(&str, Scheme)] = &[
    ("aes-128-gcm-siv", scheme!(Aes128GcmSiv)),
    (AES_SUITE, scheme!(Aes256GcmSiv)),
    (CHACHA_SUITE, scheme!(ChaCha20Poly1305Psiv)),
    ("aes-128-gcm", scheme!(Aes128Gcm)),
    ("aes-256-gcm", scheme!(Aes256Gcm)),
    ("chacha20-poly1305", scheme!(ChaCha20Poly1305)),
    #[cfg(feature = "research")]
    ("gcm-siv-1key", scheme!(GcmSiv1Key)),
    #[cfg(feature = "research")]
    ("gcm-siv-2key", scheme!(GcmSiv2Key)),
    #[cfg(feature = "research")]
    ("gcm-siv-3key", scheme!(GcmSiv3Key)),
    #[cfg(feature = "research")]
    ("llsiv", scheme!(Llsiv)),
    #[cfg(feature = "research")]
    ("pllsiv", scheme!(Pllsiv)),
    #[cfg(feature = "research")]
    ("llsiv-polyval-ice2", scheme!(LlsivPolyvalIce2)),
    #[cfg(feature = "research")]
    ("lldfv", scheme!(Lldfv)),
    #[cfg(feature = "research")]
    ("lldfv-direct", scheme!(LldfvDirect)),
    #[cfg(feature = "research")]
    ("dfv3", scheme!(Dfv3)),
    #[cfg(feature = "research")]
    ("sct-2k", scheme!(Sct2k)),
];

pub fn run(args: &BenchArgs, session: &Session) -> Result<(), Failure> {
    let mut out = FileWriter::new(stdio::stdout()?);
    measure_and_print(args, session.backend, &mut out).map_err(cannot("write")).about(stdio::STDOUT)
}

fn measure_and_print(args: &BenchArgs, backend: Backend, out: &mut dyn Write) -> io::Result<()> {
    let auto = if backend.has_aes_hardware() { AES_SUITE } else { CHACHA_SUITE };
    let mut report = Report::new(backend, auto, if args.json { None } else { Some(&mut *out) });
    if args.all {
        every_scheme(
            &mut report,
            backend,
            Duration::from_millis(if args.quick { 40 } else { 300 }),
        )?;
    } else {
        suites(&mut report, backend, Duration::from_millis(if args.quick { 200 } else { 1000 }))?;
    }
    let summary = report.finish()?;
    if args.json {
        serde_json::to_writer_pretty(&mut *out, &summary)?;
        writeln!(out)?;
    }
    Ok(())
}

fn suites(report: &mut Report<'_>, backend: Backend, span: Duration) -> io::Result<()> {
    report.suites_heading()?;
    let speed = measure::chain(&keyed!(Aes256GcmSiv, backend), span)?;
    report.suite(AES_SUITE, backend.aes_kernel(), speed)?;
    let speed = measure::chain(&keyed!(ChaCha20Poly1305Psiv, backend), span)?;
    report.suite(CHACHA_SUITE, backend.chacha_kernel(), speed)
}

fn every_scheme(report: &mut Report<'_>, backend: Backend, span: Duration) -> io::Result<()> {
    report.schemes_heading(&SIZES)?;
    for (name, scheme) in SCHEMES.iter().copied() {
        let at = |len| scheme(backend, len, span);
        let speeds: io::Result<Vec<_>> = SIZES.iter().map(|&len| Ok((len, at(len)?))).collect();
        report.scheme(name, &speeds?, measure::internet_index(at)?)?;
    }
    Ok(())
}
