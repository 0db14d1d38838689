//! The cycles that `docs/papers.md` states, with `a` blocks of associated data and `m` of message.

use sivcrypt_core::{Aes128Gcm, Aes128GcmSiv};
use sivcrypt_research::{Llsiv, LlsivPolyvalIce2, Pllsiv, Sct2k};
use sivcrypt_tests::Rng;

use super::cores::Core;
use super::request::Request;
use super::simulator::Simulator;

fn seals_in<C: Core>(formula: impl Fn(usize, usize) -> usize) {
    let rng = &mut Rng::with_seed(10);
    let lens = [(0, 0), (0, 1), (16, 16), (33, 0), (16, 48), (16, 64), (70, 100), (32, 1024)];
    let requests = lens.map(|(aad_len, len)| Request::random::<C>(rng, aad_len, len));
    let spans = Simulator::<C>::new().check(&requests, 0).unwrap();
    let mut counts = Vec::new();
    for ((aad_len, len), span) in lens.into_iter().zip(spans) {
        let (a, m, cycles) = (aad_len.div_ceil(16), len.div_ceil(16), span.end - span.start);
        assert_eq!(cycles, formula(a, m), "a = {a}, m = {m}");
        counts.push(format!("({a}, {m}) {cycles}"));
    }
    println!("{}, cycles to seal (a, m): {}", C::MODULE, counts.join(", "));
}

/// The calls of XOR-Hash.
fn h(a: usize, m: usize) -> usize {
    a.div_ceil(2).max(1) + m.div_ceil(2).max(1)
}

#[test]
#[ignore = "run by `make hardware`"]
fn llsiv() {
    seals_in::<Llsiv>(|a, m| h(a, m) + m + 79);
}

#[test]
#[ignore = "run by `make hardware`"]
fn pllsiv() {
    seals_in::<Pllsiv>(|a, m| h(a, m) + m + 49);
}

#[test]
#[ignore = "run by `make hardware`"]
fn sct_2k() {
    seals_in::<Sct2k>(|a, m| h(a, m) + if m == 0 { 79 } else { m + 118 });
}

#[test]
#[ignore = "run by `make hardware`"]
fn llsiv_polyval_ice2() {
    seals_in::<LlsivPolyvalIce2>(|a, m| (4 * (a + m + 1)).max(20) + m + 10);
}

#[test]
#[ignore = "run by `make hardware`"]
fn aes_gcm_siv() {
    seals_in::<Aes128GcmSiv>(|a, m| 4 * (a + m) + if m == 0 { 26 } else { m + 35 });
}

/// Back to back under one key, from one packet's tag to the next one's.
#[test]
#[ignore = "run by `make hardware`"]
fn aes_gcm() {
    // The GCM paper's share of the Internet's bytes for each size of packet.
    const INTERNET: [(usize, f64); 4] = [(1500, 0.6), (576, 0.2), (552, 0.15), (44, 0.05)];

    let rng = &mut Rng::with_seed(11);
    let first = Request::random::<Aes128Gcm>(rng, 0, 0);
    let lens =
        INTERNET.map(|(len, _)| (0, len)).into_iter().chain([(0, 0), (0, 1), (0, 16), (20, 33)]);
    let mut requests = vec![first.clone()];
    requests.extend(lens.map(|(aad_len, len)| Request {
        key: first.key.clone(),
        ..Request::random::<Aes128Gcm>(rng, aad_len, len)
    }));
    let spans = Simulator::<Aes128Gcm>::new().check(&requests, 0).unwrap();
    let cycles: Vec<usize> = spans.windows(2).map(|pair| pair[1].end - pair[0].end).collect();
    for (request, &cycles) in requests[1..].iter().zip(&cycles) {
        assert_eq!(cycles, request.aad.len().div_ceil(16) + request.text.len().div_ceil(16) + 1);
    }
    let cycles_per_byte: f64 =
        INTERNET.iter().zip(&cycles).map(|((len, share), n)| share * *n as f64 / *len as f64).sum();
    println!(
        "aes_gcm, cycles for 1500, 576, 552 and 44 bytes: {:?}, an Internet Performance Index of {:.1}",
        &cycles[..4],
        8.0 / cycles_per_byte
    );
}
