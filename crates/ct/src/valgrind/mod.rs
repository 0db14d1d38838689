//! Marks secrets as undefined, so that Memcheck reports each branch and address that uses one.

#[cfg(feature = "container")]
mod container;
#[allow(unsafe_code)]
mod request;

use request::{errors_in, is_secret, make_public, make_secret};
use sivcrypt_core::Backend;

use crate::planted::{EARLY_EXIT, KEY_BRANCH, PLAINTEXT_BRANCH, PLAINTEXT_INDEX};
use crate::subject::{KeyBytes, Subject};

/// On x86-64, some kernels start only at 8 KiB, and a chain takes this in two halves.
const LONGEST: usize = if cfg!(target_arch = "x86_64") { 16384 + 1025 } else { 4096 + 1025 };

/// Both sides of every loop stride, and lengths that run the widest loops more than once.
fn lengths() -> impl Iterator<Item = usize> + Clone {
    let strides = [1, 16, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 2048];
    strides.into_iter().flat_map(|stride| stride - 1..=stride + 1).chain([
        3071,
        4096 + 513,
        LONGEST,
    ])
}

/// It allocates nothing, since Memcheck reports false errors in a statically linked `malloc`.
fn exercise(subject: &Subject, backend: Backend, lengths: impl Iterator<Item = usize> + Clone) {
    let mut key: KeyBytes = std::array::from_fn(|index| index as u8);
    make_secret(&mut key);
    let plaintext: [u8; LONGEST] = std::array::from_fn(|index| (index % 251) as u8);
    let (mut sealed, mut opened) = ([0; LONGEST], [0; LONGEST]);
    (subject.with_cipher)(&key, backend, &mut |cipher| {
        for len in lengths.clone() {
            let (associated, data) = (&plaintext[..len % 600 / 2], &mut sealed[..len]);
            data.copy_from_slice(&plaintext[..len]);
            make_secret(data);
            let mut tag = cipher.seal(associated, data);
            assert!(is_secret(&tag), "{}: Memcheck lost track of the secrets", subject.name);
            make_public(&mut tag);
            make_public(data);

            for forged in [false, true] {
                tag[0] ^= u8::from(forged);
                opened[..len].copy_from_slice(data);
                let mut authentic = cipher.open(associated, &mut opened[..len], &tag);
                make_public(&mut authentic);
                assert_eq!(authentic, !forged, "{} at {len} bytes", subject.name);
            }
        }
    });
}

fn is_clean(name: &str, work: impl FnOnce()) -> bool {
    let errors = errors_in(work);
    if errors > 0 {
        println!("LEAK     {name}: {errors} uses of a secret");
    }
    errors == 0
}

pub fn run(backends: impl Iterator<Item = Backend>, subjects: &[&Subject]) -> bool {
    if !request::is_running() {
        eprintln!("error: this check runs under Valgrind, on x86-64 or Arm");
        return false;
    }
    let mut passed = true;
    for backend in backends {
        let clean = subjects.iter().filter(|subject| {
            let name = format!("{} on {}", subject.name, backend.name());
            is_clean(&name, || exercise(subject, backend, lengths()))
        });
        let clean = clean.count();
        println!(
            "{:8} {clean} of {} ciphers clean at {} lengths (AES: {}, ChaCha: {})",
            backend.name(),
            subjects.len(),
            lengths().count(),
            backend.aes_kernel(),
            backend.chacha_kernel(),
        );
        passed &= clean == subjects.len();
    }
    #[cfg(feature = "container")]
    for (name, work) in [
        ("Bech32 encoding of a key", container::encode_key as fn()),
        ("encrypting a file", container::encrypt_files),
    ] {
        if is_clean(name, work) {
            println!("clean    {name}");
        } else {
            passed = false;
        }
    }

    // Last, which also shows that Memcheck was still reporting at the end.
    for leak in [KEY_BRANCH, PLAINTEXT_BRANCH, PLAINTEXT_INDEX, EARLY_EXIT] {
        let errors = errors_in(|| exercise(&leak, Backend::detect(), lengths().take(6)));
        let verdict = if errors > 0 { "caught" } else { "MISSED" };
        println!("{verdict:8} planted {}: {errors} reports", leak.name);
        passed &= errors > 0;
    }
    passed
}
