//! `sivcrypt-format` frees no memory that still holds a secret, and prints none.
//! This says nothing about copies in registers, and little about those on the stack.

#[allow(unsafe_code)]
#[path = "wiping/freed.rs"]
mod freed;

use std::hint::black_box;
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};

use aes_gcm_siv::{AeadInOut, Aes256GcmSiv, KeyInit};
use argon2::{Algorithm, Argon2, Block, Params, Version};
use freed::Inspection;
use hkdf::Hkdf;
use sha2::Sha256;
use sivcrypt_format::*;
use sivcrypt_tests::reference::hash_keys;
use sivcrypt_tests::{Rng, random_array};

const SUITES: [Suite; 2] = [Suite::Aes256GcmSiv, Suite::ChaCha20Poly1305Psiv];
const PASSPHRASE: &str = "a passphrase that nobody else has";
const SENTENCE: &[u8] = b"Any sixteen bytes of this sentence give the plaintext away. ";

/// Where the body of the first slot starts.
const FIRST_SLOT: usize = 15;

fn key_bytes() -> [u8; 32] {
    random_array(&mut Rng::with_seed(1))
}

fn key() -> Key {
    Key::from_bytes(&key_bytes()).unwrap()
}

fn passphrase() -> Passphrase {
    Passphrase::new(PASSPHRASE).unwrap()
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn encrypt(builder: EncryptorBuilder, plaintext: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    builder.build().unwrap().encrypt(Input::positioned(plaintext), &mut file).unwrap();
    file
}

fn decrypt(decryptor: Decryptor, file: &[u8]) {
    decryptor.decrypt(Input::positioned(file), io::sink()).unwrap();
}

fn derive(key: &[u8], label: &str, extra: &[u8]) -> Vec<u8> {
    let (info, mut derived) = ([b"sivcrypt/v1 ", label.as_bytes(), &[0], extra], vec![0; 32]);
    Hkdf::<Sha256>::from_prk(key).unwrap().expand_multi_info(&info, &mut derived).unwrap();
    derived
}

/// The slot's key; the file, header and payload keys; and the hash keys and message keys that
/// either suite derives for the first two segments. Unwrapping proves `kek` right.
fn keys_behind(kek: Vec<u8>, file: &[u8], nonce_at: usize) -> Vec<Vec<u8>> {
    let (params, (nonce, wrap)) = (&file[8..11], file[nonce_at..][..60].split_at(12));
    let (mut file_key, tag) = (wrap[..32].to_vec(), wrap[32..].try_into().unwrap());
    Aes256GcmSiv::new_from_slice(&kek)
        .unwrap()
        .decrypt_inout_detached(nonce.try_into().unwrap(), params, (&mut file_key[..]).into(), tag)
        .unwrap();
    let payload: [u8; 32] = derive(&file_key, "payload", params).try_into().unwrap();
    let segment = |index| hash_keys::gcm_siv(&payload, &[index, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
    let mut keys = [segment(0), segment(1), hash_keys::psiv(&payload)].concat();
    keys.push(hash_keys::psiv_power(&payload, SEGMENT_SIZE as u32 / 16 + 2));
    keys.extend([kek, derive(&file_key, "header", params), payload.to_vec(), file_key]);
    keys
}

/// The secret in a Bech32 text: its bytes, its 5-bit digits, and its characters.
fn forms_of(text: &str) -> Vec<Vec<u8>> {
    let characters = &text.as_bytes()[text.len() - 58..][..52];
    let value = |&character| "QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L".find(char::from(character));
    let digits: Vec<u8> = characters.iter().map(|letter| value(letter).unwrap() as u8).collect();
    let bit = |index: usize| digits[index / 5] >> (4 - index % 5) & 1;
    let byte = |index: usize| (0..8).fold(0, |byte, place| byte << 1 | bit(8 * index + place));
    vec![(0..32).map(byte).collect(), digits.clone(), characters.to_vec()]
}

#[test]
fn the_inspection_finds_what_is_not_wiped() {
    let inspection = Inspection::begin();
    let secret = key_bytes();
    assert_eq!(forms_of(&key().expose_text())[0], secret);
    assert!(inspection.freed_by(|| drop(black_box(secret.to_vec()))).holds(&secret));
    assert!(inspection.freed_by(|| drop(black_box(secret[5..21].to_vec()))).holds(&secret));
    let on_another_thread = || std::thread::spawn(move || drop(black_box(secret.to_vec())));
    assert!(inspection.freed_by(|| on_another_thread().join().unwrap()).holds(&secret));

    let wipe_after_growing_to = |capacity| {
        let mut bytes = black_box(secret.to_vec());
        bytes.reserve(capacity);
        bytes.fill(0);
        drop(black_box(bytes));
    };
    assert!(inspection.freed_by(|| wipe_after_growing_to(1000)).holds(&secret));
    assert!(!inspection.freed_by(|| wipe_after_growing_to(0)).holds(&secret));
}

#[test]
fn credentials_are_wiped_in_every_form() {
    let inspection = Inspection::begin();
    type Parse = fn(&[u8]) -> Option<usize>;
    let as_key: Parse = |file| Some(Key::parse(file).ok()?.clone().expose_text().len());
    let as_seed: Parse = |file| {
        let seed = Seed::parse(file).ok()?;
        Some(seed.expose_text().len() + seed.next().expose_text().len())
    };
    let as_identity: Parse = |file| {
        let identity = Identity::parse_all(file).ok()?[0].clone();
        Some(identity.expose_text().len() + identity.recipient().to_string().len())
    };
    for (text, parse) in [
        (key().expose_text(), as_key),
        (Seed::generate().unwrap().expose_text(), as_seed),
        (Identity::generate().unwrap().expose_text(), as_identity),
        (Identity::generate_post_quantum().unwrap().expose_text(), as_identity),
    ] {
        let good = [text.as_bytes().to_vec(), utf16(&text)];
        let mistyped = format!("{}b", &text[..text.len() - 1]);
        let bad = [mistyped, format!("{0}\n{0}\nmore", *text)];
        let freed = inspection.freed_by(|| {
            assert!(
                good.iter().all(|file| parse(file).is_some() && !is_protected_credential(file))
            );
            assert!(bad.iter().all(|file| parse(file.as_bytes()).is_none()));
        });
        freed.assert_free_of(&forms_of(&text));
    }

    let (raw, hex) = (key_bytes(), hex::encode(key_bytes()));
    inspection.freed_by(|| assert!(!is_protected_credential(&raw))).assert_free_of(&[raw]);
    inspection
        .freed_by(|| assert!(as_key(&raw).and(as_key(hex.as_bytes())).is_some()))
        .assert_free_of(&[&raw[..], hex.as_bytes()]);
}

#[test]
fn new_credentials_are_wiped() {
    let inspection = Inspection::begin();
    let mut texts = Vec::new();
    let freed = inspection.freed_by(|| {
        texts.push(Key::generate().unwrap().expose_text());
        texts.push(Seed::generate().unwrap().next().expose_text());
        texts.push(Identity::generate().unwrap().expose_text());
    });
    texts.iter().for_each(|text| freed.assert_free_of(&forms_of(text)));
}

#[test]
fn passphrases_are_wiped() {
    let inspection = Inspection::begin();
    // The last characters grow threefold in NFC.
    let accented = format!("{PASSPHRASE} cafe\u{301} {}", "\u{1d160}".repeat(50));
    for text in [PASSPHRASE, &accented] {
        let (wide, two_lines) = (utf16(text), format!("{text}\nmore"));
        let freed = inspection.freed_by(|| {
            assert!(Passphrase::new(text).unwrap().clone() == Passphrase::parse(&wide).unwrap());
            Passphrase::parse(two_lines.as_bytes()).unwrap_err();
        });
        freed.assert_free_of(&[PASSPHRASE.as_bytes(), &utf16(PASSPHRASE)]);
    }
}

#[test]
fn derived_keys_are_wiped() {
    let inspection = Inspection::begin();
    let (seed, plaintext) = (Seed::generate().unwrap(), SENTENCE.repeat(2000));
    let identities = [Identity::generate().unwrap(), Identity::generate_post_quantum().unwrap()];
    for (suite, identity) in SUITES.into_iter().zip(identities) {
        for backend in Backend::available() {
            let mut file = Vec::new();
            let freed = inspection.freed_by(|| {
                let builder = || Encryptor::builder().key(key()).backend(backend).seed(&seed);
                file = encrypt(builder().suite(suite).recipient(identity.recipient()), &plaintext);
                decrypt(Decryptor::new().identity(identity.clone()).backend(backend), &file);
                let container = Container::open(Input::stream(&file[..])).unwrap();
                let rekeyer = Rekeyer::new(builder().build().ok(), OldSlots::Replace);
                rekeyer
                    .prepare(&Decryptor::new().key(key()), container)
                    .unwrap()
                    .write(io::sink())
                    .unwrap();
            });
            let kek = derive(&key_bytes(), "key slot", &[]);
            freed.assert_free_of(&keys_behind(kek, &file, FIRST_SLOT));
            freed.assert_free_of(&[
                key_bytes().to_vec(),
                forms_of(&identity.expose_text()).remove(0),
                derive(&forms_of(&seed.expose_text())[0], "seed use", &[]),
            ]);
        }
    }
}

#[test]
fn argon2s_memory_and_result_are_wiped() {
    const BLOCKS: u32 = 48;
    let inspection = Inspection::begin();
    let mut file = Vec::new();
    let freed = inspection.freed_by(|| {
        let cost = KdfCost::new(BLOCKS, 2, 2).unwrap();
        file = encrypt(Encryptor::builder().passphrase(passphrase()).kdf_cost(cost), b"");
        decrypt(Decryptor::new().passphrase(passphrase()), &file);
        decrypt(Decryptor::new().prompt(1, || Ok(passphrase())), &file);
    });

    let (salt_at, params) = (FIRST_SLOT + 9, Params::new(BLOCKS, 2, 2, Some(32)).unwrap());
    let (mut memory, mut stretched) = (vec![Block::new(); BLOCKS as usize], [0; 32]);
    let (password, salt) = (PASSPHRASE.as_bytes(), &file[salt_at..][..16]);
    Argon2::new(Algorithm::Argon2id, Version::V0x13, params)
        .hash_password_into_with_memory(password, salt, &mut stretched, &mut memory)
        .unwrap();
    let bytes = |block: &Block| block.as_ref().iter().flat_map(|word| word.to_ne_bytes()).collect();
    freed.assert_free_of(&memory.iter().map(bytes).collect::<Vec<Vec<u8>>>());
    freed.assert_free_of(&[password, &stretched]);
    let kek = derive(&stretched, "passphrase slot", &[]);
    freed.assert_free_of(&keys_behind(kek, &file, salt_at + 16));
}

#[test]
fn a_passphrase_is_wiped_when_argon2_gets_no_memory() {
    let inspection = Inspection::begin();
    let cost = KdfCost::new((freed::TOO_LARGE >> 10) as u32, 1, 1).unwrap();
    let freed = inspection.freed_by(|| {
        let encryptor = Encryptor::builder().passphrase(passphrase()).kdf_cost(cost).build();
        let result = encryptor.and_then(|it| it.encrypt(Input::positioned(SENTENCE), io::sink()));
        assert_eq!(result.unwrap_err().to_string(), "out of memory: cannot allocate 262144 KiB");
    });
    freed.assert_free_of(&[PASSPHRASE.as_bytes()]);
}

#[test]
fn plaintext_is_wiped_after_success_and_after_failure() {
    let inspection = Inspection::begin();
    // Each kernel spills other bytes to the stack, from where padding takes them to the heap.
    let kernels = Backend::available().flat_map(|backend| SUITES.map(|suite| (backend, suite)));
    let small = kernels.flat_map(|kernel| [(kernel, (2, 1, false)), (kernel, (1200, 1, true))]);
    let cases = small.chain([((Backend::detect(), SUITES[0]), (20_000, 3, false))]);
    for ((backend, suite), (repeats, threads, armor)) in cases {
        let plaintext = SENTENCE.repeat(repeats);
        let builder = || {
            let builder = Encryptor::builder().key(key()).backend(backend).suite(suite);
            builder.threads(threads).armor(armor)
        };
        let file = encrypt(builder(), &plaintext);
        let freed = inspection.freed_by(|| {
            let (encryptor, full) = (builder().build().unwrap(), || Cursor::new([0; 150]));
            encrypt(builder().deterministic(true), &plaintext);
            encryptor.encrypt(Input::stream(&plaintext[..]), io::sink()).unwrap();
            encryptor.encrypt(Input::stream(&plaintext[..]), full()).unwrap_err();
            encryptor.writer(io::sink()).unwrap().write_all(&plaintext).unwrap();

            let decryptor = Decryptor::new().key(key()).backend(backend).threads(threads);
            let cut = &file[..file.len() - 50];
            decryptor.decrypt(Input::positioned(&file[..]), io::sink()).unwrap();
            decryptor.decrypt(Input::stream(&file[..]), &mut [0; 100][..]).unwrap_err();
            decryptor.decrypt(Input::stream(cut), io::sink()).unwrap_err();
            let container = Container::open(Input::positioned(cut).salvage(true)).unwrap();
            decryptor.unlock(container).unwrap().copy_to(io::sink()).unwrap();
            let mut reader = decryptor.reader(Cursor::new(&file)).unwrap();
            reader.read_exact(&mut [0]).unwrap();
            assert_eq!(reader.seek(SeekFrom::End(-1)).is_err(), armor);
        });
        freed.assert_free_of(&[SENTENCE]);
    }
}

/// Zstandard's own memory is not Rust's, and is not seen here.
#[test]
fn plaintext_in_frames_is_wiped() {
    let inspection = Inspection::begin();
    for (repeats, level) in [(2, 1), (40_000, 0), (40_000, 1)] {
        let plaintext = SENTENCE.repeat(repeats);
        let builder = || Encryptor::builder().key(key()).threads(2).compress(level);
        let (file, decryptor) = (encrypt(builder(), &plaintext), Decryptor::new().key(key()));
        let freed = inspection.freed_by(|| {
            encrypt(builder(), &plaintext);
            builder().build().unwrap().writer(io::sink()).unwrap().write_all(&plaintext).unwrap();
            decryptor.decrypt(Input::stream(&file[..]), &mut [0; 100][..]).unwrap_err();
            let container = Container::open(Input::positioned(&file[..]).salvage(true)).unwrap();
            decryptor.unlock(container).unwrap().copy_to(io::sink()).unwrap();
            let mut reader = decryptor.reader(Cursor::new(&file)).unwrap();
            reader.read_exact(&mut [0]).unwrap();
            reader.seek(SeekFrom::End(-1)).and_then(|_| reader.read_exact(&mut [0])).unwrap();
        });
        freed.assert_free_of(&[SENTENCE]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_end_of_a_reader_wipes_the_dead_stack() {
    use std::os::unix::fs::FileExt;

    /// Gives the address of a copy that lies deeper than ordinary calls reach.
    #[inline(never)]
    fn spill() -> u64 {
        let mut frame = [0; 24 << 10];
        frame[..SENTENCE.len()].copy_from_slice(SENTENCE);
        black_box(&frame).as_ptr() as u64
    }

    let _turn = Inspection::begin();
    let file = encrypt(Encryptor::builder().key(key()), b"");
    let reader = Decryptor::new().key(key()).threads(1).reader(&file[..]).unwrap();
    let (memory, address) = (std::fs::File::open("/proc/self/mem").unwrap(), spill());
    let is_there = || {
        let mut bytes = [0; SENTENCE.len()];
        memory.read_exact_at(&mut bytes, address).unwrap();
        bytes == SENTENCE
    };
    assert!(is_there());
    drop(reader);
    assert!(!is_there());
}

/// The same text whatever the secrets leaves no room for any encoding of them.
#[test]
fn debug_output_does_not_depend_on_secrets() {
    let _turn = Inspection::begin();
    let describe = |secret_text: &str| {
        let (key, seed) = (Key::generate().unwrap(), Seed::generate().unwrap());
        let identities = [Identity::generate(), Identity::generate_post_quantum()];
        let (passphrase, plaintext) =
            (Passphrase::new(secret_text).unwrap(), secret_text.as_bytes());
        let builder = || {
            let builder = Encryptor::builder().key(key.clone()).seed(&seed);
            builder.passphrase(passphrase.clone()).kdf_cost(KdfCost::new(8, 1, 1).unwrap())
        };
        let (encryptor, file) = (builder().build().unwrap(), encrypt(builder(), plaintext));
        let decryptor = Decryptor::new().key(key.clone()).passphrase(passphrase.clone());
        let decryptor = decryptor.identity(identities[0].clone().unwrap());
        let container = || Container::open(Input::positioned(&file[..])).unwrap();
        let mut reader = decryptor.reader(&file[..]).unwrap();
        reader.read_exact(&mut [0]).unwrap();
        let mut writer = encryptor.writer(Vec::new()).unwrap();
        writer.write_all(plaintext).unwrap();
        let error = Error::from(Key::parse(plaintext).unwrap_err());
        let unlocked = decryptor.unlock(container()).unwrap();
        format!(
            "{key:?} {seed:?} {identities:?} {passphrase:?} {:?} {encryptor:?} {decryptor:?} \
             {:?} {:?} {unlocked:?} {reader:?} {writer:?} {error:?} {error}",
            builder(),
            Input::positioned(plaintext),
            container(),
        )
    };
    assert_eq!(describe(PASSPHRASE), describe("quite another one"));
}
