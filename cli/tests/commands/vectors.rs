//! The containers that an independent model of the format wrote.

use sivcrypt_tests::{needs_vectors, vectors};

use crate::harness::*;

#[needs_vectors]
#[test]
fn each_opens_with_each_credential_and_deterministic_ones_are_reproduced() {
    for vector in vectors::list("container/index", "files") {
        let home = Home::with_data(vector.number("length") as usize);
        let file = vectors::path(&format!("container/{}", vector.text("file")));
        let run = |line: &str| home.run(line).arg("--context").arg(vector.text("context"));

        let mut options = Vec::new();
        for (option, secrets) in [
            ("-k", vector.texts("keys")),
            ("-i", vector.texts("identities")),
            ("--passphrase-file", Vec::from_iter(vector.0["passphrase"].as_str())),
        ] {
            for secret in secrets {
                let name = format!("secret-{}", options.len());
                home.write(&name, secret);
                options.push(format!("{option} {name}"));
            }
        }
        assert!(!options.is_empty());
        for option in &options {
            run(&format!("decrypt -c {option}")).arg(&file).prints(home.read("data"));
            run(&format!("verify {option}")).arg(&file).succeeds();
        }

        let cipher = CIPHERS[vector.number("suite") as usize - 1];
        assert_eq!(home.run("inspect --json").arg(&file).succeeds().json()[0]["cipher"], cipher);
        if vector.0["deterministic"] == true {
            let keys = options.join(" ");
            run(&format!("encrypt --deterministic --cipher {cipher} {keys} -c data"))
                .prints(std::fs::read(&file).unwrap());
        }
    }
}
