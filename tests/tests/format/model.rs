//! The specification's formulas on stock crates, sharing nothing with the product.

use aes_gcm_siv::aead::{Aead, Payload};
use aes_gcm_siv::{Aes256GcmSiv, KeyInit};
use hmac::{Hmac, Mac};
use sha2::{Digest, Sha256};

/// Version 1, suite 1, no context.
pub const PARAMS: &[u8] = &[1, 1, 0];

pub fn derive(key: &[u8], label: &str, extra: &[u8]) -> [u8; 32] {
    let (info, mut output) = ([b"sivcrypt/v1 ", label.as_bytes(), &[0], extra].concat(), [0; 32]);
    hkdf::Hkdf::<Sha256>::from_prk(key).unwrap().expand(&info, &mut output).unwrap();
    output
}

pub fn hmac(key: &[u8], message: &[u8]) -> Vec<u8> {
    Hmac::<Sha256>::new_from_slice(key)
        .unwrap()
        .chain_update(message)
        .finalize()
        .into_bytes()
        .to_vec()
}

pub fn fields(fields: &[&[u8]]) -> Vec<u8> {
    fields.iter().flat_map(|field| [&(field.len() as u64).to_le_bytes(), *field].concat()).collect()
}

pub fn encrypt(key: &[u8; 32], nonce: &[u8], aad: &[u8], msg: &[u8]) -> Vec<u8> {
    Aes256GcmSiv::new(key.into())
        .encrypt(nonce[..12].try_into().unwrap(), Payload { msg, aad })
        .unwrap()
}

pub fn decrypt(key: &[u8; 32], nonce: &[u8], aad: &[u8], msg: &[u8]) -> Vec<u8> {
    Aes256GcmSiv::new(key.into()).decrypt(nonce.try_into().unwrap(), Payload { msg, aad }).unwrap()
}

pub fn key_slot(key: &[u8], nonce: &[u8], file_key: &[u8]) -> (u8, Vec<u8>) {
    (1, [&nonce[..12], &encrypt(&derive(key, "key slot", b""), nonce, PARAMS, file_key)].concat())
}

pub fn header(params: &[u8], slots: &[(u8, Vec<u8>)], file_key: &[u8]) -> Vec<u8> {
    let mut header = [b"\x89SIV\r\n\x1a\n", params, &[slots.len() as u8]].concat();
    for (kind, body) in slots {
        header.extend([&[*kind], &(body.len() as u16).to_le_bytes()[..], body].concat());
    }
    header.extend(hmac(&derive(file_key, "header", params), &header));
    header.extend_from_slice(&Sha256::digest(&header)[..4]);
    header
}

pub fn segment(file_key: &[u8], index: u64, previous_tag: &[u8], plaintext: &[u8]) -> Vec<u8> {
    encrypt(
        &derive(file_key, "payload", PARAMS),
        &u128::from(index).to_le_bytes(),
        previous_tag,
        plaintext,
    )
}

pub fn payload(file_key: &[u8], plaintext: &[u8]) -> Vec<u8> {
    let mut stored = vec![0; 16];
    for (index, start) in (0..).zip((0..=plaintext.len()).step_by(65536)) {
        let data = &plaintext[start..plaintext.len().min(start + 65536)];
        stored.extend(segment(file_key, index, &stored[stored.len() - 16..], data));
    }
    stored.split_off(16)
}

/// Like [`PARAMS`], with the flag for frames.
const FRAMED: &[u8] = &[1, 1, 2];

/// A container with one key slot, whose segments hold exactly these bytes in place of frames.
pub fn with_frames(key: &[u8], stored: &[u8]) -> Vec<u8> {
    let (file_key, nonce) = ([9; 32], [0; 12]);
    let wrap = encrypt(&derive(key, "key slot", b""), &nonce, FRAMED, &file_key);
    let mut file = header(FRAMED, &[(1, [&nonce, &wrap[..]].concat())], &file_key);
    let (payload_key, mut tag) = (derive(&file_key, "payload", FRAMED), vec![0; 16]);
    for (index, start) in (0u128..).zip((0..=stored.len()).step_by(65536)) {
        let data = &stored[start..stored.len().min(start + 65536)];
        file.extend(encrypt(&payload_key, &index.to_le_bytes(), &tag, data));
        tag = file[file.len() - 16..].to_vec();
    }
    file
}

/// What the segments of such a container hold.
pub fn frames_in(key: &[u8], file: &[u8]) -> Vec<u8> {
    let decrypt = |key: [u8; 32], nonce: &[u8], aad: &[u8], msg: &[u8]| {
        let cipher = Aes256GcmSiv::new(&key.into());
        cipher.decrypt(nonce[..12].try_into().unwrap(), Payload { msg, aad }).unwrap()
    };
    let file_key = decrypt(derive(key, "key slot", b""), &file[15..], FRAMED, &file[27..75]);
    let (key, mut stored, mut tag) = (derive(&file_key, "payload", FRAMED), vec![], &[0; 16][..]);
    for (index, sealed) in (0u128..).zip(file[111..].chunks(65552)) {
        stored.extend(decrypt(key, &index.to_le_bytes(), tag, sealed));
        tag = &sealed[sealed.len() - 16..];
    }
    stored
}

pub fn repair_checksum(header: &mut [u8]) {
    let (covered, checksum) = header.split_at_mut(header.len() - 4);
    checksum.copy_from_slice(&Sha256::digest(covered)[..4]);
}

/// A credential's text, from the `bech32` crate.
pub fn bech32(prefix: &str, bytes: &[u8]) -> String {
    bech32::encode_upper::<bech32::Bech32>(bech32::Hrp::parse(prefix).unwrap(), bytes).unwrap()
}
