//! Each paper's claim about speed, beside what one core does with the data in cache.

use std::fmt;
use std::hint::black_box;
use std::time::Duration;

use sivcrypt_core::aead::consts::U16;
use sivcrypt_core::hazmat::{Aes, Convention};
use sivcrypt_core::{
    AeadInOut, Aes128Gcm, Aes128GcmSiv, Aes256Gcm, Aes256GcmSiv, Backend, ChaCha20Poly1305,
    ChaCha20Poly1305Psiv, Gmac, Key, KeyInit, PsivWithPrefix,
};
use sivcrypt_research::{
    Dfv3, GcmSiv2Key, Lldfv, LldfvDirect, Llsiv, LlsivPolyvalIce2, Pllsiv, Rounds, Sct2k, Skinny,
};
use sivcrypt_tests::{Rng, pattern, random_array, reference};

use crate::measure::{Pair, Work, paired, rate, timed};
use crate::report::Report;
use crate::workloads::Direction::{self, Open, Seal};
use crate::workloads::aead;

/// The longest message that the GCM-SIV papers time.
const LONG: usize = 8192;
/// Short enough that the calls which LLSIV saves could show.
const SHORT: usize = 64;
/// The packet on which the GCM paper times GMAC.
const PACKET: usize = 1500;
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

/// In short bursts, since there are many rows.
fn race(mut ours: Work, mut baseline: Work) -> Pair {
    let burst = Duration::from_millis(1);
    paired(41, || rate(&mut ours, burst), || rate(&mut baseline, burst))
}

fn keyed<C: KeyInit>() -> C {
    C::new(&Key::<C>::from_fn(|index| index as u8))
}

/// Calls `once` on a message of `len` bytes, again and again.
fn repeated(len: usize, once: impl Fn(&mut [u8]) + 'static) -> Work {
    const TIMES: usize = 32;
    let mut message = pattern(len);
    Box::new(move || timed(TIMES * len, || (0..TIMES).for_each(|_| once(black_box(&mut message)))))
}

/// For any associated data, and any length of tag.
fn sealing(cipher: impl AeadInOut + 'static, aad: Vec<u8>, len: usize) -> Work {
    repeated(len, move |data| {
        let nonce = black_box(Default::default());
        black_box(cipher.encrypt_inout_detached(&nonce, black_box(&aad), data.into()).unwrap());
    })
}

fn opening(cipher: impl AeadInOut + 'static, aad: Vec<u8>, len: usize) -> Work {
    let (nonce, mut sealed) = (Default::default(), pattern(len));
    let tag = cipher.encrypt_inout_detached(&nonce, &aad, sealed.as_mut_slice().into()).unwrap();
    repeated(len, move |data| {
        data.copy_from_slice(&sealed);
        cipher.decrypt_inout_detached(&nonce, black_box(&aad), data.into(), &tag).unwrap();
    })
}

fn row(report: &mut Report, names: [&str; 2], work: &str, len: usize, claim: Claim, pair: Pair) {
    let ([scheme, baseline], time) = (names, 1.0 / pair.ratio);
    let [ours, theirs] = [pair.ours, pair.peer].map(|rate| len as f64 / rate);
    report.line(&format!(
        "| {scheme} | {baseline} | {work} {len} | {ours:.0} / {theirs:.0} | {claim} | {time:.2} | {} |",
        claim.verdict(time)
    ));
}

fn compare<Scheme, Baseline>(
    report: &mut Report,
    names: [&str; 2],
    cases: &[(Direction, usize, Claim)],
) where
    Scheme: AeadInOut + KeyInit + 'static,
    Baseline: AeadInOut + KeyInit + 'static,
{
    for &(direction, len, claim) in cases {
        let pair = race(
            aead(keyed::<Scheme>(), len, direction),
            aead(keyed::<Baseline>(), len, direction),
        );
        row(report, names, direction.name(), len, claim, pair);
    }
}

pub fn claims(report: &mut Report) {
    report.line("\n### The papers' claims\n");
    report.line(&format!(
        "Time is the scheme's over its baseline's, on the `{}` backend. A claim holds within {:.0}%.\n",
        Backend::detect().name(),
        100.0 * TOLERANCE
    ));
    report.line(
        "| Scheme | Baseline | Work, bytes | ns of each | Claimed time | Measured time | Holds |",
    );
    report.line("|---|---|---|--:|---|--:|---|");
    gmac(report);
    gcm_siv(report);
    psiv(report);
    low_latency_siv(report);
    decryption_fast_siv(report);
    skinny(report);
}

/// The paper has 10.2 cycles a byte for GMAC, 30.1 for GCM and 27.6 for PMAC. PMAC encrypts every
/// block, so bare counter mode stands in for it, at a cost that no PMAC could beat.
fn gmac(report: &mut Report) {
    let gmac = || {
        let gmac = keyed::<Gmac<U16>>();
        repeated(PACKET, move |message| {
            black_box(gmac.tag(black_box(&[0; 12]), message).unwrap());
        })
    };
    let pair = race(gmac(), aead(keyed::<Aes128Gcm>(), PACKET, Seal));
    row(report, ["GMAC, AES-128", "AES-128-GCM"], "tagging", PACKET, Claim::About(0.34), pair);

    let aes = Aes::new(&[7; 16], Backend::detect()).unwrap();
    let counter_mode =
        repeated(PACKET, move |data| aes.counter_mode(Convention::GcmSiv, [0; 16], data));
    let names = ["GMAC, AES-128", "AES-128 on each block, for PMAC"];
    row(report, names, "tagging", PACKET, Claim::About(0.37), race(gmac(), counter_mode));
}

fn gcm_siv(report: &mut Report) {
    use Claim::*;

    compare::<GcmSiv2Key, Aes128Gcm>(
        report,
        ["GCM-SIV of 2015, two keys", "AES-128-GCM"],
        &[
            (Seal, LONG, Between(1.14, 1.19)),
            (Open, LONG, Equal),
            (Seal, 16, Faster),
            (Seal, 32, Faster),
        ],
    );
    let cases = |short_opening| {
        [
            (Seal, LONG, About(1.5)),
            (Open, LONG, Equal),
            (Seal, 16, About(2.0)),
            (Open, 16, About(short_opening)),
        ]
    };
    compare::<Aes128GcmSiv, Aes128Gcm>(report, ["AES-128-GCM-SIV", "AES-128-GCM"], &cases(2.5));
    compare::<Aes256GcmSiv, Aes256Gcm>(report, ["AES-256-GCM-SIV", "AES-256-GCM"], &cases(2.2));
}

fn psiv(report: &mut Report) {
    use Claim::*;

    let baseline = "ChaCha20-Poly1305";
    compare::<ChaCha20Poly1305Psiv, ChaCha20Poly1305>(
        report,
        ["PSIV", baseline],
        &[
            (Seal, LONG, Equal),
            (Open, LONG, Equal),
            (Seal, 2, About(1.12)),
            (Seal, 32, About(1.04)),
            (Open, 32, Equal),
        ],
    );
    for constant in [64, 1024].map(pattern) {
        let name = format!("PSIV, {} constant bytes of associated data", constant.len());
        let prepared = PsivWithPrefix::new(&keyed(), &constant).unwrap();
        let pair = race(
            sealing(prepared, Vec::new(), SHORT),
            sealing(keyed::<ChaCha20Poly1305>(), constant, SHORT),
        );
        row(report, [&name, baseline], Seal.name(), SHORT, Faster, pair);
    }
}

fn low_latency_siv(report: &mut Report) {
    use Claim::*;

    let sealing = |claim| [(Seal, LONG, claim), (Seal, SHORT, claim)];
    compare::<Llsiv, Sct2k>(report, ["LLSIV", "SCT-2k"], &sealing(Equal));
    compare::<Pllsiv, Sct2k>(report, ["pLLSIV", "SCT-2k"], &sealing(Faster));
    compare::<LlsivPolyvalIce2, Aes128GcmSiv>(
        report,
        ["LLSIV-PolyVal-ICE2", "AES-128-GCM-SIV"],
        &sealing(Faster),
    );
}

fn decryption_fast_siv(report: &mut Report) {
    fn beside_dfv3<C: AeadInOut + KeyInit + 'static>(
        report: &mut Report,
        name: &str,
        direction: Direction,
        len: usize,
    ) {
        let aad = || pattern(16);
        let pair = match direction {
            Seal => race(sealing(keyed::<C>(), aad(), len), sealing(keyed::<Dfv3>(), aad(), len)),
            Open => race(opening(keyed::<C>(), aad(), len), opening(keyed::<Dfv3>(), aad(), len)),
        };
        row(report, [name, "DFV3"], direction.name(), len, Claim::Faster, pair);
    }

    for (direction, len) in [(Seal, LONG), (Seal, SHORT), (Open, SHORT)] {
        beside_dfv3::<LldfvDirect>(report, "LLDFV, m + 2 calls", direction, len);
    }
    beside_dfv3::<Lldfv>(report, "LLDFV, m + 3 calls", Seal, SHORT);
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

    report.line("\n### SKINNY-128-384, 40 rounds, a tweakey for each block\n");
    report
        .line("| Kernel | Encrypting, MB/s | Over a scalar reference with its S-box in a table |");
    report.line("|---|--:|--:|");
    for backend in backends {
        let cipher = Skinny::with_backend(Rounds::R40, backend);
        let pair = race(blocks(move |keys, blocks| cipher.encrypt_blocks(keys, blocks)), scalar());
        report.line(&format!(
            "| `{}` | {:.0} | {:.1} |",
            backend.name(),
            1000.0 * pair.ours,
            pair.ratio
        ));
    }
}
