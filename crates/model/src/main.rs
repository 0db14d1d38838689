//! Seals and opens one segment of a chain, with marks between the steps for a tracer.

use std::hint::black_box;
use std::process::ExitCode;

use sivcrypt_core::chain::{ChainCipher, Segment};
use sivcrypt_core::{Aes256GcmSiv, ChaCha20Poly1305Psiv, KeyInit};

/// A `getpid` call, which shows in QEMU's log.
fn mark() {
    black_box(std::process::id());
}

fn run(cipher: &dyn ChainCipher, len: usize) {
    let (mut first, mut second) = (vec![1; len], vec![2; len]);
    let (mut segment, mut next) = (Segment::default(), Segment::default());
    cipher.hash(&mut segment, &[0; 12], &first);

    // Sealing while the next segment is at hand.
    mark();
    let tag = cipher.link(&mut segment, &[0; 16]);
    cipher.finish_and_hash(&mut segment, &mut first, &mut next, &[1; 12], &second);

    mark();
    cipher.open(&[0; 12], &[0; 16], &mut first, &tag).expect("the segment was just sealed");

    // Sealing a segment alone, in two passes.
    mark();
    cipher.hash(&mut next, &[1; 12], &second);
    cipher.link(&mut next, &tag);
    cipher.finish(&mut next, &mut second);
    mark();
}

fn main() -> ExitCode {
    let mut args = std::env::args().skip(1);
    let (name, len) = (args.next(), args.next().and_then(|len| len.parse().ok()));
    let key = [7; 32].into();
    match (name.as_deref(), len) {
        (Some("aes"), Some(len)) => run(&Aes256GcmSiv::new(&key), len),
        (Some("chacha"), Some(len)) => run(&ChaCha20Poly1305Psiv::new(&key), len),
        _ => {
            eprintln!("usage: sivcrypt-model aes|chacha BYTES");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}
