//! The right results for inputs on which a fuzz target once failed.

use std::io::Read;

use sivcrypt_format::{ArmorFault, Decryptor, Encryptor, Error, Input, Key};

#[test]
fn the_limit_on_blanks_inside_armor_does_not_depend_on_how_reads_are_cut() {
    const LIMIT: usize = 1 << 20;
    let (key, mut armor) = (Key::generate().unwrap(), Vec::new());
    let encryptor = Encryptor::builder().key(key.clone()).armor(true).build().unwrap();
    encryptor.encrypt(Input::stream(&b"hello"[..]), &mut armor).unwrap();
    let decryptor = Decryptor::new().key(key);

    let (front, back) = armor.split_at(70);
    for blanks in [LIMIT, LIMIT + 1] {
        let text = [front, &vec![b' '; blanks], back].concat();
        for cut in [0, front.len() + blanks] {
            let input = Input::stream(text[..cut].chain(&text[cut..]));
            match (blanks > LIMIT, decryptor.decrypt(input, Vec::new())) {
                (false, Ok(5)) | (true, Err(Error::Armor(ArmorFault::TooMuchText))) => {}
                (_, result) => panic!("{blanks} blanks, cut at {cut}: {result:?}"),
            }
        }
    }
}
