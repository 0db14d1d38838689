use base64::Engine;
use sivcrypt_format::CredentialError::*;
use sivcrypt_format::*;
use sivcrypt_tests::{Rng, random_array};

use crate::{dead, key, key_bytes, model, passphrase};

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn every_form_of_a_key_is_the_same_key() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..200 {
        let bytes: [u8; 32] = random_array(&mut rng);
        let text = model::bech32("SIVCRYPT-KEY-", &bytes);
        let forms = [
            text.to_lowercase().into_bytes(),
            utf16(&format!("\u{feff}{text}\r\n")),
            format!("\u{feff}# comment\r\n\r\n  \"{text}\" \r\n").into_bytes(),
            hex::encode(bytes).into_bytes(),
            format!("{}\n", hex::encode_upper(bytes)).into_bytes(),
            base64::prelude::BASE64_STANDARD.encode(bytes).into_bytes(),
            base64::prelude::BASE64_URL_SAFE_NO_PAD.encode(bytes).into_bytes(),
            bytes.to_vec(),
        ];
        for form in forms {
            assert_eq!(*Key::parse(&form).unwrap().expose_text(), text);
        }
    }
}

#[test]
fn every_mistyped_character_is_caught() {
    let text = key(1).expose_text().to_string();
    for position in "SIVCRYPT-KEY-1".len()..text.len() {
        for wrong in ["Q", "P", "7", "B", "1", "é"]
            .into_iter()
            .filter(|wrong| !text[position..].starts_with(wrong))
        {
            let mut typed = text.clone();
            typed.replace_range(position..=position, wrong);
            assert_eq!(Key::parse(typed.as_bytes()).unwrap_err(), Mistyped);
        }
    }
}

#[test]
fn what_is_no_key_is_refused_with_its_cause() {
    let (text, identity) = (key(1).expose_text().to_string(), Identity::generate().unwrap());
    let cases: [(Vec<u8>, _); 12] = [
        (b"# nothing\n\n".into(), Empty),
        (text[..text.len() - 1].into(), WrongLength),
        (hex::encode(&key_bytes(1)[1..]).into(), WrongLength),
        (key_bytes(200)[1..].into(), WrongLength),
        (b"a passphrase of thirty-two bytes".into(), Unrecognized(CredentialKind::Key)),
        (utf16("\u{feff}fifteen letters"), Unrecognized(CredentialKind::Key)),
        (vec![0; 32], AllBytesEqual),
        (model::bech32("SIVCRYPT-KEY-", &[0xff; 32]).into(), AllBytesEqual),
        (format!("{text}\n{text}").into(), Several),
        (identity.expose_text().as_bytes().into(), OtherKind(CredentialKind::Identity)),
        (identity.recipient().to_string().into(), OtherKind(CredentialKind::Recipient)),
        ((text + &"\n".repeat(1 << 20)).into(), FileTooLarge),
    ];
    for (file, expected) in cases {
        assert_eq!(Key::parse(&file).unwrap_err(), expected);
    }
}

#[test]
fn an_x25519_identity_has_the_public_key_of_rfc_7748() {
    let private =
        hex::decode("77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a").unwrap();
    let public =
        hex::decode("8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a").unwrap();
    let identities =
        Identity::parse_all(model::bech32("AGE-SECRET-KEY-", &private).as_bytes()).unwrap();
    assert_eq!(identities[0].recipient().to_string(), model::bech32("age", &public).to_lowercase());
}

#[test]
fn a_recipient_of_low_order_gets_no_file_key() {
    let point_one = std::array::from_fn::<u8, 32, _>(|index| u8::from(index == 0));
    let encryptor = dead()
        .key(key(1))
        .recipient(model::bech32("age", &point_one).parse().unwrap())
        .build()
        .unwrap();
    let mut file = Vec::new();
    assert!(matches!(
        encryptor.encrypt(Input::stream(&b""[..]), &mut file),
        Err(Error::Credential(InvalidPublicKey))
    ));
    assert!(file.is_empty());
}

#[test]
fn a_passphrase_is_its_whole_first_line() {
    let forms = [
        "caf\u{e9} x ".into(),
        "\u{feff}cafe\u{301} x \r\n\r\n".into(),
        utf16("\u{feff}café x \r\n"),
    ];
    for form in forms {
        assert!(Passphrase::parse(&form).unwrap() == passphrase("café x "));
    }
    assert!(Passphrase::parse(&utf16("cafe x \n")).unwrap_err().to_string().contains("UTF-16"));
    assert!(passphrase("café x ") != passphrase("café x"));
    assert!(Passphrase::parse(&[b'x'; 4096]).is_ok());
    let cases: [(&[u8], _); 6] = [
        (b"\n", Empty),
        (b"pass\0word", NulByte),
        (b"caf\xe9", NotText),
        (b"\xff\xfe\x00\xd8", NotText),
        (b"one\ntwo", FurtherLines),
        (&[b'x'; 4097], PassphraseTooLong),
    ];
    for (file, expected) in cases {
        assert_eq!(Passphrase::parse(file).unwrap_err(), expected);
    }
}

#[test]
fn a_post_quantum_recipient_that_is_no_key_is_refused() {
    let mut text = String::new();
    let (prefix, bytes) =
        (bech32::Hrp::parse("age1pq").unwrap(), [&[0xff; 1215][..], &[9]].concat());
    let digits = bech32::ByteIterExt::bytes_to_fes(bytes.into_iter());
    text.extend(bech32::Fe32IterExt::with_checksum::<bech32::Bech32>(digits, &prefix).chars());
    let refusal = Recipient::parse_all(text.as_bytes()).unwrap_err().to_string();
    assert!(refusal.contains(&CredentialError::InvalidPublicKey.to_string()), "{refusal}");
}
