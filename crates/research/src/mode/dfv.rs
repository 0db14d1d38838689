//! The modes that open in one pass: LLDFV (algorithm 6 of the LLSIV paper), and its baseline DFV3.
//!
//! Each makes a 32-byte nonce for ΘCB3 from the two hashes. The tag is `T`, from which the
//! receiver gets the nonce's second half, and then ΘCB3's own tag `V`.

use aead::Error;
use sivcrypt_core::Backend;

use super::cipher::cipher;
use super::theta_cb3::ThetaCb3;
use crate::block::{Block, xor};
use crate::kernel::skinny::batch::Batch;
use crate::kernel::skinny::batch::Direction::{Decrypt, Encrypt};
use crate::skinny::{Rounds, Skinny};
use crate::tweakable::{Domain, MAX_LEN, Tweak, TweakableCipher};
use crate::xor_hash::{Part, XorHash};

const fn tweak(domain: Domain) -> Tweak {
    Tweak { domain, counter: 0, wide: [0; 16] }
}

fn key_tweak(associated_hash: Block) -> Tweak {
    Tweak { wide: associated_hash, ..tweak(Domain::OcbKey) }
}

#[derive(Clone, Copy)]
enum Variant {
    /// LLDFV, with a call that derives a key from the nonce.
    DerivedKey,
    /// LLDFV, with the nonce in ΘCB3's tweakey.
    Direct,
    /// Each hash is encrypted before it joins the nonce.
    Dfv3,
}

#[derive(Clone)]
struct Mode {
    variant: Variant,
    pnae_cipher: TweakableCipher,
    tag_cipher: TweakableCipher,
    hash: XorHash,
}

impl Mode {
    fn new(variant: Variant, key: &[u8], backend: Backend) -> Self {
        let skinny = Skinny::with_backend(Rounds::R40, backend);
        Self {
            variant,
            pnae_cipher: TweakableCipher::new(skinny, &key[..16]),
            tag_cipher: TweakableCipher::new(skinny, &key[16..32]),
            hash: XorHash::keyed(skinny, &key[32..]),
        }
    }

    fn with_own_key(&self, key: &Block) -> ThetaCb3 {
        ThetaCb3::with_own_key(TweakableCipher::new(self.pnae_cipher.skinny, key))
    }

    fn seal(&self, _nonce: &[u8; 0], associated: &[u8], data: &mut [u8]) -> [u8; 32] {
        let batch = &mut Batch::default();
        let associated_hash = self.hash.sum(batch, &[(Part::Associated, associated)]);
        let iv = xor(associated_hash, self.hash.sum(batch, &[(Part::Message, data)]));

        // Each call has its own tweakey, so calls under different keys can share a batch.
        let t_call = Some((&self.tag_cipher, tweak(Domain::Output), iv));
        let (v, t) = match self.variant {
            Variant::DerivedKey => {
                let key = self.pnae_cipher.run_one(Encrypt, batch, key_tweak(associated_hash), iv);
                self.with_own_key(&key).seal(batch, data, t_call)
            }
            Variant::Direct => ThetaCb3::with_long_nonce(&self.pnae_cipher, [associated_hash, iv])
                .seal(batch, data, t_call),
            Variant::Dfv3 => {
                self.tag_cipher.place(batch, 0, tweak(Domain::Dfv3Associated), associated_hash);
                self.tag_cipher.place(batch, 1, tweak(Domain::Dfv3Tag), iv);
                let results = self.tag_cipher.run(Encrypt, batch, 2);
                let (u, t) = (results[0], results[1]);
                let pnae = ThetaCb3::with_long_nonce(&self.pnae_cipher, [u, t]);
                (pnae.seal(batch, data, None).0, Some(t))
            }
        };
        let mut tag = [0; 32];
        tag[..16].copy_from_slice(&t.expect("a passenger has a result"));
        tag[16..].copy_from_slice(&v);
        tag
    }

    fn open(
        &self,
        _nonce: &[u8; 0],
        associated: &[u8],
        data: &mut [u8],
        tag: &[u8; 32],
    ) -> Result<(), Error> {
        let batch = &mut Batch::default();
        let (halves, _) = tag.as_chunks();
        let (t, v) = (halves[0], halves[1]);
        let associated_hash = self.hash.sum(batch, &[(Part::Associated, associated)]);
        let mut call = |direction, domain, block| {
            self.tag_cipher.run_one(direction, batch, tweak(domain), block)
        };
        let pnae = match self.variant {
            Variant::DerivedKey => {
                let iv = call(Decrypt, Domain::Output, t);
                let key = self.pnae_cipher.run_one(Encrypt, batch, key_tweak(associated_hash), iv);
                self.with_own_key(&key)
            }
            Variant::Direct => {
                let iv = call(Decrypt, Domain::Output, t);
                ThetaCb3::with_long_nonce(&self.pnae_cipher, [associated_hash, iv])
            }
            Variant::Dfv3 => {
                let u = call(Encrypt, Domain::Dfv3Associated, associated_hash);
                ThetaCb3::with_long_nonce(&self.pnae_cipher, [u, t])
            }
        };
        pnae.open(batch, data, v)
    }
}

cipher! {
    /// LLDFV on 40 rounds of SKINNY: it seals in two passes and opens in one.
    ///
    /// It is deterministic, so its nonce is empty. To hide equal messages, put a nonce in the
    /// associated data.
    Lldfv(Mode),
    key: U56, nonce: U0, tag: U32, max_len: MAX_LEN,
    new: |key, backend| Mode::new(Variant::DerivedKey, key, backend),
}

cipher! {
    /// LLDFV with the paper's m + 2 calls after the hashes, one fewer than [`Lldfv`] makes.
    ///
    /// It derives no key for each message, but adds half of the inner nonce to the key. So it relies
    /// on SKINNY resisting related keys.
    LldfvDirect(Mode),
    key: U56, nonce: U0, tag: U32, max_len: MAX_LEN,
    new: |key, backend| Mode::new(Variant::Direct, key, backend),
}

cipher! {
    /// DFV3 as the LLSIV paper describes it: the baseline for [`LldfvDirect`], on the same parts.
    /// It makes m + 3 calls after the hashes, and its ciphertext has to wait for two of them.
    Dfv3(Mode),
    key: U56, nonce: U0, tag: U32, max_len: MAX_LEN,
    new: |key, backend| Mode::new(Variant::Dfv3, key, backend),
}
