//! No edit of a signed file passes, and any text is safe to read as signers or as a signing key.
#![no_main]

use arbitrary::Arbitrary;
use sivcrypt_format::*;
use sivcrypt_fuzz::cuts::Cuts;
use sivcrypt_fuzz::edit::{self, Edit};
use sivcrypt_fuzz::outcome::Outcome;
use sivcrypt_fuzz::sample;

#[derive(Arbitrary, Debug)]
enum Case<'a> {
    File { len: u8, has_full_segment: bool, cuts: Cuts, edits: Vec<Edit<'a>> },
    Signers { before: &'a str, edits: Vec<Edit<'a>> },
    PrivateKey(Vec<Edit<'a>>),
}

libfuzzer_sys::fuzz_target!(|case: Case| {
    let key = sample::signing_key();
    let signer = key.signer();
    match case {
        Case::File { len, has_full_segment, cuts, edits } => {
            let plaintext = sample::plaintext(
                usize::from(len) + if has_full_segment { SEGMENT_SIZE - 128 } else { 0 },
            );
            let original = sample::encrypt(sample::builder().sign(key), plaintext);
            let mut file = original.clone();
            edit::apply(&edits, &mut file, 64);
            let decryptor = sample::decryptor().signer(signer);
            let outcome =
                Outcome::of(|output| decryptor.decrypt(Input::positioned(&file[..]), output));
            outcome.assert_faithful_to(plaintext);
            outcome.assert_same_as(&Outcome::of_reader(&decryptor, cuts.of(&file)));
            assert_eq!(outcome.error.is_none(), file == original);
            let without_key = Container::open(Input::stream(cuts.of(&file)))
                .and_then(|file| decryptor.verify_signature(file));
            assert_eq!(without_key.is_ok(), file == original);
        }
        Case::Signers { before, edits } => {
            let mut text = format!("{before} {signer} comment").into_bytes();
            edit::apply(&edits, &mut text, 16);
            for found in Signer::parse_all(&text).unwrap_or_default() {
                assert!(
                    Signer::parse_all(found.to_string().as_bytes()).unwrap()[0].has_key_of(&found)
                );
            }
        }
        Case::PrivateKey(edits) => {
            let mut text = key.expose_text().as_bytes().to_vec();
            edit::apply(&edits, &mut text, 71);
            if let Ok(parsed) = SigningKey::parse(&text, None) {
                assert!(parsed.signer().has_key_of(&signer), "a mistyped key passed for another");
            }
        }
    }
});
