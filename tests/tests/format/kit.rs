//! The conformance kit's vectors for writers, which need fixed noise.

use sivcrypt_format::*;
use sivcrypt_tests::vectors::Vector;
use sivcrypt_tests::{kit, pattern};

use crate::{SUITES, seal};

fn builder_for(case: &Vector) -> EncryptorBuilder {
    let mut builder = Encryptor::builder()
        .suite(SUITES[case.number("suite") as usize - 1])
        .context(case.0["context"].as_str().unwrap_or_default())
        .kdf_cost(KdfCost::new(32, 1, 1).unwrap())
        .armor(case.0["armor"] == true)
        .parity(case.0["parity"].as_u64().unwrap_or(0) as u8);
    for field in ["key_file", "identity", "passphrase_file", "seed_file", "sign"] {
        let Some(file) = case.0[field].as_str().map(kit::read) else { continue };
        builder = match field {
            "key_file" => builder.key(Key::parse(&file).unwrap()),
            "identity" => builder.recipient(Identity::parse_all(&file).unwrap()[0].recipient()),
            "passphrase_file" => builder.passphrase(Passphrase::parse(&file).unwrap()),
            "seed_file" => builder.seed(&Seed::parse(&file).unwrap()),
            _ => builder.sign(SigningKey::parse(&file, None).unwrap()),
        };
    }
    match case.0["noise"].as_str() {
        Some(noise) => builder.fixed_noise(noise),
        None => builder.deterministic(true),
    }
}

#[test]
fn a_writer_with_dead_noise_gives_each_vector() {
    let cases = kit::cases("writers");
    assert!(!cases.is_empty());
    for case in cases {
        let (builder, plaintext) = (builder_for(&case), pattern(case.number("bytes") as usize));
        let file = if case.0["log"] == true {
            let end = LogEnd::of(&[][..]).unwrap();
            let mut log = builder.build().unwrap().log_writer(end, Vec::new()).unwrap();
            std::io::Write::write_all(&mut log, &plaintext).unwrap();
            log.finish().unwrap()
        } else {
            seal(builder, &plaintext)
        };
        assert!(file == kit::read(case.text("file")), "{}", case.text("name"));
    }
}
