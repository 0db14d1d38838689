//! Every backend of every cipher gives the bytes of an independent implementation.
#![no_main]

use arbitrary::{Arbitrary, Unstructured};
use sha2::{Digest, Sha512};
use sivcrypt_core::aead::array::Array;
use sivcrypt_core::aead::consts::{U12, U13, U16, U24, U32};
use sivcrypt_core::chain::{ChainCipher, Segment};
use sivcrypt_core::*;
use sivcrypt_research as research;
use sivcrypt_tests::reference::{gcm_siv_2015, ice2, llsiv, psiv};

#[derive(Arbitrary, Debug)]
struct Case<'a> {
    cipher: u8,
    len: u16,
    associated_len: u16,
    misalignment: u8,
    flipped_bit: u32,
    splits: [u16; 3],
    nonce: [u8; 16],
    #[arbitrary(with = uniform_key)]
    key: [u8; 64],
    /// Repeated to any length, so that runs of extreme limbs are one mutation away.
    filling: &'a [u8],
}

/// Some research ciphers take their hash key as it is, and under one of zeros any forgery passes.
fn uniform_key(input: &mut Unstructured) -> arbitrary::Result<[u8; 64]> {
    Ok(Sha512::digest(input.arbitrary::<[u8; 8]>()?).into())
}

/// Ciphertext, then the tag, from a key, a nonce, associated data and a message.
type Reference = fn(&[u8], &[u8], &[u8], &[u8]) -> Vec<u8>;

fn seal_with<C: AeadInOut + KeyInit>(key: &[u8], nonce: &[u8], aad: &[u8], data: &[u8]) -> Vec<u8> {
    let mut data = data.to_vec();
    let tag = C::new_from_slice(key)
        .unwrap()
        .encrypt_inout_detached(nonce.try_into().unwrap(), aad, data.as_mut_slice().into())
        .unwrap();
    [&data[..], &tag].concat()
}

fn seal_psiv(key: &[u8], nonce: &[u8], aad: &[u8], message: &[u8]) -> Vec<u8> {
    psiv::seal(key.try_into().unwrap(), nonce.try_into().unwrap(), aad, message)
}

impl Case<'_> {
    /// Its allocation ends with its last byte, where the sanitizer's red zone starts.
    fn bytes(&self, len: usize) -> Box<[u8]> {
        let filling = if self.filling.is_empty() { &[0xff] } else { self.filling };
        filling.repeat(len / filling.len() + 1)[..len].into()
    }

    fn key<C: KeySizeUser>(&self) -> &Key<C> {
        self.key[..C::key_size()].try_into().unwrap()
    }

    fn aead<C: AeadInOut + KeySizeUser>(
        &self,
        new: fn(&Key<C>, Backend) -> C,
        reference: Reference,
        len_limit: usize,
    ) {
        let message = self.bytes(usize::from(self.len) % len_limit);
        let aad = self.bytes(usize::from(self.associated_len) % (len_limit / 2));
        let nonce: &aead::Nonce<C> = self.nonce[..size_of::<aead::Nonce<C>>()].try_into().unwrap();
        let expected = reference(self.key::<C>(), nonce, &aad, &message);
        let (ciphertext, expected_tag) = expected.split_at(message.len());
        let mut forged = expected.clone();
        forged[self.flipped_bit as usize / 8 % expected.len()] ^= 1 << (self.flipped_bit % 8);
        let (forged, forged_tag) = forged.split_at(message.len());

        for backend in Backend::available() {
            let cipher = new(self.key::<C>(), backend);
            let offset = usize::from(self.misalignment % 64);
            let mut memory = [&vec![0; offset][..], &message].concat();
            let data = &mut memory[offset..];
            let tag = cipher.encrypt_inout_detached(nonce, &aad, data.into()).unwrap();
            assert!(data == ciphertext && tag[..] == *expected_tag, "{backend:?}");
            cipher.decrypt_inout_detached(nonce, &aad, data.into(), &tag).unwrap();
            assert!(*data == *message, "{backend:?}");

            data.copy_from_slice(forged);
            let tag = forged_tag.try_into().unwrap();
            cipher.decrypt_inout_detached(nonce, &aad, data.into(), tag).unwrap_err();
            assert!(*data == *vec![0; data.len()], "{backend:?}");
            assert!(memory[..offset] == *vec![0; offset], "{backend:?}");
        }
    }

    fn chain<C: ChainCipher + KeySizeUser>(
        &self,
        new: fn(&Key<C>, Backend) -> C,
        reference: Reference,
    ) {
        let messages = self.splits.map(|len| self.bytes(usize::from(len) % 18_000));
        let nonces =
            [0, 1, 2].map(|start| <[u8; 12]>::try_from(&self.nonce[start..][..12]).unwrap());
        let (mut tags, mut ciphertexts) = (vec![self.nonce], Vec::new());
        for (index, message) in messages.iter().enumerate() {
            let sealed = reference(self.key::<C>(), &nonces[index], &tags[index], message);
            tags.push(*sealed.last_chunk().unwrap());
            ciphertexts.push(Box::<[u8]>::from(&sealed[..message.len()]));
        }

        for backend in Backend::available() {
            let cipher = new(self.key::<C>(), backend);
            let (mut current, mut next) = (Segment::default(), Segment::default());
            cipher.hash(&mut current, &nonces[0], &messages[0]);
            for (index, message) in messages.iter().enumerate() {
                let (mut data, after) = (message.clone(), (index + 1) % messages.len());
                let (nonce, plaintext) = (&nonces[after], &messages[after]);
                assert_eq!(cipher.link(&mut current, &tags[index]), tags[index + 1], "{backend:?}");
                if self.misalignment >> index & 1 == 0 {
                    cipher.finish_and_hash(&mut current, &mut data, &mut next, nonce, plaintext);
                } else {
                    cipher.hash(&mut next, nonce, plaintext);
                    cipher.finish(&mut current, &mut data);
                }
                std::mem::swap(&mut current, &mut next);
                assert!(data == ciphertexts[index], "{backend:?}");

                let mut wrong = tags[index];
                wrong[self.flipped_bit as usize / 8 % 16] ^= 1 << (self.flipped_bit % 8);
                let tag = &tags[index + 1];
                cipher.open(&nonces[index], &wrong, &mut data.clone(), tag).unwrap_err();
                cipher.open(&nonces[index], &tags[index], &mut data, tag).unwrap();
                assert!(data == *message, "{backend:?}");
            }
        }
    }

    fn gmac(&self) {
        let (key, old_iv, new_iv) = (self.key::<Gmac<U32>>(), &self.nonce[..12], &self.nonce[..13]);
        let old = self.bytes(usize::from(self.len) % 9000 + 1);
        let index = usize::from(self.splits[0]) % old.len().div_ceil(16);
        let block = 16 * index..old.len().min(16 * index + 16);
        let mut new = old.clone();
        new[block.clone()].copy_from_slice(&self.key[48..][..block.len()]);
        let change = BlockChange::new(old.len(), index, &old[block.clone()], &new[block]).unwrap();
        let old_tag = seal_with::<aes_gcm::Aes256Gcm>(key, old_iv, &old, &[]);
        let new_tag =
            seal_with::<aes_gcm::AesGcm<aes_gcm::aes::Aes256, U13>>(key, new_iv, &new, &[]);

        for backend in Backend::available() {
            let gmac = Gmac::<U32>::with_backend(key, backend);
            let tag: Array<u8, U16> = gmac.tag(old_iv, &old).unwrap();
            assert_eq!(tag[..], old_tag, "{backend:?}");
            let updated = gmac.update(old_iv, &tag, new_iv, &change).unwrap();
            assert_eq!(updated[..], new_tag, "{backend:?}");
            gmac.verify(new_iv, &new, &updated).unwrap();
        }
    }
}

libfuzzer_sys::fuzz_target!(|case: Case| {
    use aes_gcm::AesGcm as PeerGcm;
    use aes_gcm::aes::{Aes128, Aes192};

    // The references of the research ciphers are slow, so their messages are shorter.
    let (long, short) = (18_000, 1200);
    match case.cipher % 19 {
        0 => case.aead(Aes128GcmSiv::with_backend, seal_with::<aes_gcm_siv::Aes128GcmSiv>, long),
        1 => case.aead(Aes256GcmSiv::with_backend, seal_with::<aes_gcm_siv::Aes256GcmSiv>, long),
        2 => case.aead(ChaCha20Poly1305Psiv::with_backend, seal_psiv, long),
        3 => {
            let peer = seal_with::<chacha20poly1305::ChaCha20Poly1305>;
            case.aead(ChaCha20Poly1305::with_backend, peer, long);
        }
        4 => case.aead(Aes128Gcm::with_backend, seal_with::<aes_gcm::Aes128Gcm>, long),
        5 => case.aead(AesGcm::<U24>::with_backend, seal_with::<PeerGcm<Aes192, U12>>, long),
        6 => case.aead(Aes256Gcm::with_backend, seal_with::<aes_gcm::Aes256Gcm>, long),
        7 => {
            let peer = seal_with::<PeerGcm<Aes128, U16, U12>>;
            case.aead(AesGcm::<U16, U16, U12>::with_backend, peer, long);
        }
        8 => case.chain(Aes256GcmSiv::with_backend, seal_with::<aes_gcm_siv::Aes256GcmSiv>),
        9 => case.chain(ChaCha20Poly1305Psiv::with_backend, seal_psiv),
        10 => case.gmac(),
        11 => case.aead(research::GcmSiv1Key::with_backend, gcm_siv_2015::seal_one_key, short),
        12 => case.aead(research::GcmSiv2Key::with_backend, gcm_siv_2015::seal_two_keys, short),
        13 => case.aead(research::GcmSiv3Key::with_backend, gcm_siv_2015::seal_three_keys, short),
        14 => case.aead(research::Llsiv::with_backend, llsiv::seal, short),
        15 => case.aead(research::Pllsiv::with_backend, llsiv::seal_pruned, short),
        16 => case.aead(research::LlsivPolyvalIce2::with_backend, ice2::seal, short),
        17 => case.aead(research::Lldfv::with_backend, llsiv::seal_dfv, short),
        _ => case.aead(research::Sct2k::with_backend, llsiv::seal_sct, short),
    }
});
