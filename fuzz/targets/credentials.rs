//! Credentials parse in every form that people save, and what is accepted survives re-encoding.
#![no_main]

use arbitrary::Arbitrary;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use bech32::{Bech32, ByteIterExt, Fe32IterExt, Hrp};
use sivcrypt_format::{CredentialLine, Identity, Key, Passphrase, Recipient, Seed};
use sivcrypt_fuzz::edit::{self, Edit};
use sivcrypt_fuzz::encoding::Encoding;

#[derive(Arbitrary, Debug)]
enum Case<'a> {
    Raw(&'a [u8]),
    Text(Encoding, &'a str),
    Ssh { is_private: bool, edits: Vec<Edit<'a>> },
    Saved { form: Form, style: u8, encoding: Encoding, secret: [u8; 32], edits: Vec<Edit<'a>> },
}

#[derive(Arbitrary, Clone, Copy, Debug)]
enum Form {
    Key,
    Hex,
    Base64,
    Base64Url,
    Seed,
    Identity,
    PostQuantumIdentity,
    Recipient,
    PostQuantumRecipient,
}

fn bech32(prefix: &str, bytes: &[u8]) -> String {
    let hrp = Hrp::parse(prefix).unwrap();
    let digits = bytes.iter().copied().bytes_to_fes();
    let text: String = digits.with_checksum::<Bech32>(&hrp).chars().collect();
    if prefix.starts_with("age") { text } else { text.to_ascii_uppercase() }
}

impl Form {
    /// The text as it is saved, and as sivcrypt writes it.
    fn texts(self, secret: &[u8; 32]) -> (String, String) {
        let canonical = match self {
            Self::Key | Self::Hex | Self::Base64 | Self::Base64Url => {
                bech32("SIVCRYPT-KEY-", secret)
            }
            Self::Seed => bech32("SIVCRYPT-SEED-", secret),
            Self::Identity => bech32("AGE-SECRET-KEY-", secret),
            Self::PostQuantumIdentity => bech32("AGE-SECRET-KEY-PQ-", secret),
            Self::Recipient => bech32("age", secret),
            // Zeros are valid ML-KEM coefficients, and the last 64 bytes are free.
            Self::PostQuantumRecipient => {
                bech32("age1pq", &[&[0; 1152][..], secret, secret].concat())
            }
        };
        let saved = match self {
            Self::Hex => secret.map(|byte| format!("{byte:02x}")).concat(),
            Self::Base64 => STANDARD.encode(secret),
            Self::Base64Url => URL_SAFE_NO_PAD.encode(secret),
            _ => canonical.clone(),
        };
        (saved, canonical)
    }
}

/// The canonical text of all that any parser accepts.
fn accepted(file: &[u8]) -> Vec<String> {
    let key = Key::parse(file).map(|key| key.expose_text());
    let seed = Seed::parse(file).map(|seed| seed.expose_text());
    let identities = Identity::parse_all(file).unwrap_or_default();
    let recipients = Recipient::parse_all(file).unwrap_or_default();
    let kinds = [key.is_ok(), seed.is_ok(), !identities.is_empty(), !recipients.is_empty()];
    assert!(kinds.iter().filter(|&&kind| kind).count() <= 1, "one file, two kinds");
    let secrets = key.into_iter().chain(seed).chain(identities.iter().map(Identity::expose_text));
    secrets
        .map(|text| text.to_string())
        .chain(recipients.iter().map(Recipient::to_string))
        .collect()
}

/// A file gives what its lines give, in their order.
fn check_lines(file: &[u8]) {
    let Ok(lines) = CredentialLine::split(file) else { return };
    assert!(lines.is_sorted_by(|a, b| a.number() < b.number()));
    if let Ok(whole) = Recipient::parse_all(file) {
        let parts = lines.iter().flat_map(|line| Recipient::parse_all(line.expose()).unwrap());
        assert_eq!(parts.collect::<Vec<_>>(), whole);
    }
    if let Ok(identity) = Identity::parse_openssh(file, None) {
        assert_eq!(accepted(identity.expose_text().as_bytes()), [identity.expose_text().as_str()]);
    }
}

fn check_any(file: &[u8]) {
    check_lines(file);
    for text in accepted(file) {
        assert_eq!(accepted(text.as_bytes()), [text.as_str()]);
    }
    let passphrase = Passphrase::parse(file);
    if let Ok(text) = str::from_utf8(file)
        && !text.contains(['\0', '\u{feff}'])
        && passphrase.is_ok()
    {
        assert_eq!(passphrase, Passphrase::new(text.split(['\r', '\n']).next().unwrap()));
    }
}

/// A line means the same whether it is typed or saved.
fn check_passphrase(encoding: Encoding, line: &str) {
    let ambiguous = line.starts_with('\u{feff}') || !encoding.is_readable();
    if ambiguous || line.contains(['\r', '\n', '\0']) {
        return;
    }
    let file = encoding.encode(&format!("{line}\r\n"));
    assert_eq!(Passphrase::parse(&file), Passphrase::new(line));
    if let Ok(longer) = Passphrase::new(&format!("{line}x")) {
        assert_ne!(Passphrase::parse(&file), Ok(longer));
    }
}

libfuzzer_sys::fuzz_target!(|case: Case| {
    match case {
        Case::Raw(file) => check_any(file),
        Case::Text(encoding, text) => {
            check_any(&encoding.encode(text));
            check_passphrase(encoding, text);
        }
        Case::Ssh { is_private, edits } => {
            let mut file = match is_private {
                true => include_bytes!("../../fixtures/keys/ssh").to_vec(),
                false => include_bytes!("../../fixtures/keys/ssh.pub").to_vec(),
            };
            edit::apply(&edits, &mut file, 32);
            check_any(&file);
        }
        Case::Saved { form, style, encoding, secret, edits } => {
            let (saved, canonical) = form.texts(&secret);
            let style = usize::from(style);
            let quote = ["", "\"", "'", " "][style % 4];
            let line_end = ["", "\n", "\r\n", "\n\n# end\n", " # a, b"][style / 4 % 5];
            let comment = ["", "# made today\r\n"][style / 20 % 2];
            let mut file = encoding.encode(&[comment, quote, &saved, quote, line_end].concat());
            if secret != [secret[0]; 32] && encoding.is_readable() {
                assert_eq!(accepted(&file), [canonical]);
            }
            edit::apply(&edits, &mut file, 32);
            check_any(&file);
        }
    }
});
