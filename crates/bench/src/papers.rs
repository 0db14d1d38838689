//! Each paper's claim about speed, beside what one core does with the data in cache.

use std::fmt;
use std::hint::black_box;

use sivcrypt_core::{
    AeadInOut, Aes128Gcm, Aes128GcmSiv, Aes256Gcm, Aes256GcmSiv, Backend, ChaCha20Poly1305,
    ChaCha20Poly1305Psiv, Key, KeyInit,
};
use sivcrypt_research::{GcmSiv2Key, Llsiv, LlsivPolyvalIce2, Pllsiv, Rounds, Sct2k, Skinny};
use sivcrypt_tests::{Rng, random_array, reference};

use crate::measure::{Pair, Work, race, timed};
use crate::report::Report;
use crate::report::Target::{self, AtLeast};
use crate::workloads::Direction::{self, Open, Seal};
use crate::workloads::aead;

/// The longest message that the GCM-SIV papers time.
const LONG: usize = 8192;
/// Short enough that the calls which LLSIV saves could show.
const SHORT: usize = 64;
/// How far a ratio may stray from a claim that still holds.
const TOLERANCE: f64 = 0.05;

/// A paper's figure for a scheme's time over its baseline's.
#[derive(Clone, Copy)]
enum Claim {
    Equal,
    About(f64),
    Between(f64, f64),
    Faster,
}

impl Claim {
    fn verdict(self, time: f64) -> &'static str {
        let (least, most) = match self {
            Self::Faster if time < 1.0 - TOLERANCE => return "yes",
            Self::Faster if time <= 1.0 + TOLERANCE => return "**no**, equal",
            Self::Faster => return "**no**, slower",
            Self::Equal => (1.0, 1.0),
            Self::About(figure) => (figure, figure),
            Self::Between(least, most) => (least, most),
        };
        if time < least * (1.0 - TOLERANCE) {
            "**no**, better than claimed"
        } else if time > most * (1.0 + TOLERANCE) {
            "**no**, worse than claimed"
        } else {
            "yes"
        }
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Equal => write!(f, "equal"),
            Self::About(figure) => write!(f, "about {figure}"),
            Self::Between(least, most) => write!(f, "{least} to {most}"),
            Self::Faster => write!(f, "faster"),
        }
    }
}

fn work<C: AeadInOut + KeyInit + 'static>(len: usize, direction: Direction) -> Work {
    aead(C::new(&Key::<C>::from_fn(|index| index as u8)), len, direction)
}

fn compare<Scheme, Baseline>(
    report: &mut Report,
    [scheme, baseline]: [&str; 2],
    cases: &[(Direction, usize, Claim)],
) where
    Scheme: AeadInOut + KeyInit + 'static,
    Baseline: AeadInOut + KeyInit + 'static,
{
    for &(direction, len, claim) in cases {
        let Pair { ours, peer, ratio } =
            race(work::<Scheme>(len, direction), work::<Baseline>(len, direction));
        let (operation, time) = (direction.name(), 1.0 / ratio);
        report.line(&format!(
            "| {scheme} | {baseline} | {operation} {len} bytes | {ours:.2} / {peer:.2} | {claim} | {time:.2} | {} |",
            claim.verdict(time)
        ));
    }
}

pub fn claims(report: &mut Report) {
    use Claim::*;

    report.line("\n### The papers' claims\n");
    report.line(&format!(
        "Time is the scheme's over its baseline's, on the `{}` backend. A claim holds within {:.0}%.\n",
        Backend::detect().name(),
        100.0 * TOLERANCE
    ));
    report
        .line("| Scheme | Baseline | Work | GB/s of each | Claimed time | Measured time | Holds |");
    report.line("|---|---|---|--:|---|--:|---|");

    compare::<GcmSiv2Key, Aes128Gcm>(
        report,
        ["GCM-SIV of 2015, two keys, AES-128", "AES-128-GCM"],
        &[(Seal, LONG, Between(1.14, 1.19)), (Open, LONG, Equal)],
    );
    let standard = [(Seal, LONG, About(1.5)), (Open, LONG, Equal)];
    compare::<Aes128GcmSiv, Aes128Gcm>(report, ["AES-128-GCM-SIV", "AES-128-GCM"], &standard);
    compare::<Aes256GcmSiv, Aes256Gcm>(report, ["AES-256-GCM-SIV", "AES-256-GCM"], &standard);
    compare::<ChaCha20Poly1305Psiv, ChaCha20Poly1305>(
        report,
        ["PSIV, 256-bit key", "ChaCha20-Poly1305"],
        &[(Seal, LONG, Equal), (Open, LONG, Equal)],
    );
    let sealing = |claim| [(Seal, LONG, claim), (Seal, SHORT, claim)];
    let sct = "SCT-2k, 40 rounds";
    compare::<Llsiv, Sct2k>(report, ["LLSIV, 40 rounds", sct], &sealing(Equal));
    compare::<Pllsiv, Sct2k>(report, ["pLLSIV, 25 rounds", sct], &sealing(Faster));
    compare::<LlsivPolyvalIce2, Aes128GcmSiv>(
        report,
        ["LLSIV-PolyVal-ICE2, AES-128", "AES-128-GCM-SIV"],
        &sealing(Faster),
    );

    skinny(report);
}

/// Encrypts blocks that each have their own tweakey.
fn blocks(encrypt: impl Fn(&[[u8; 48]], &mut [[u8; 16]]) + 'static) -> Work {
    let rng = &mut Rng::with_seed(1);
    let tweakeys: Vec<[u8; 48]> = (0..256).map(|_| random_array(rng)).collect();
    let mut blocks = vec![[0; 16]; tweakeys.len()];
    Box::new(move || timed(16 * blocks.len(), || encrypt(&tweakeys, black_box(&mut blocks))))
}

fn skinny(report: &mut Report) {
    let scalar = || {
        blocks(|tweakeys, blocks| {
            for (tweakey, block) in tweakeys.iter().zip(blocks) {
                *block = reference::skinny::encrypt(40, tweakey, *block);
            }
        })
    };
    // The first backend for each set of vector instructions.
    let mut backends: Vec<_> = Backend::available().filter(|b| b.name() != "scalar32").collect();
    backends.dedup_by_key(|backend| backend.simd());

    report.table("SKINNY-128-384, 40 rounds, a tweakey for each block", "MB/s");
    for backend in backends {
        let cipher = Skinny::with_backend(Rounds::R40, backend);
        let pair = race(blocks(move |keys, blocks| cipher.encrypt_blocks(keys, blocks)), scalar());
        report.row(
            &format!("`{}`, encrypting", backend.name()),
            "scalar reference, S-box in a table",
            Pair { ours: 1000.0 * pair.ours, peer: 1000.0 * pair.peer, ..pair },
            if backend.simd() == Backend::detect().simd() { AtLeast(8.0) } else { Target::None },
        );
    }
}
