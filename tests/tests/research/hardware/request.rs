//! What a core is asked, and what it must answer.

use sivcrypt_tests::{Rng, random_bytes};

use super::cores::Core;

#[derive(Clone, Debug)]
pub struct Request {
    pub key: Vec<u8>,
    pub nonce: Vec<u8>,
    pub aad: Vec<u8>,
    /// Plaintext to seal, or ciphertext to open.
    pub text: Vec<u8>,
    /// Only a request to open has one.
    pub tag: Option<Vec<u8>>,
}

#[derive(Debug, PartialEq)]
pub struct Answer {
    /// Whole beats, with zeros past the message's end.
    pub text: Vec<u8>,
    pub tag: Vec<u8>,
    pub authentic: bool,
}

impl Request {
    pub fn random<C: Core>(rng: &mut Rng, aad_len: usize, len: usize) -> Self {
        let [key, nonce, aad, text] =
            [C::key_size(), C::nonce_len(), aad_len, len].map(|len| random_bytes(rng, len));
        Self { key, nonce, aad, text, tag: None }
    }

    /// The request that opens what this one seals.
    pub fn opening<C: Core>(&self) -> Self {
        let mut text = C::seal(&self.key, &self.nonce, &self.aad, &self.text);
        let tag = Some(text.split_off(self.text.len()));
        Self { text, tag, ..self.clone() }
    }

    /// What the Rust scheme answers.
    pub fn answer<C: Core>(&self) -> Answer {
        let (mut text, tag, authentic) = match &self.tag {
            None => {
                let sealed = self.opening::<C>();
                (sealed.text, sealed.tag.unwrap(), false)
            }
            Some(tag) => {
                let sealed = [&self.text[..], tag].concat();
                let plaintext = C::open(&self.key, &self.nonce, &self.aad, &sealed);
                (plaintext.clone().unwrap_or_default(), vec![0; 16], plaintext.is_some())
            }
        };
        text.resize(self.text.len().next_multiple_of(16), 0);
        Answer { text, tag, authentic }
    }
}
