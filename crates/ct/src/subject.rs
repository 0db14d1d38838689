//! Everything that is checked, behind one interface.

use sivcrypt_core::aead::consts::{U12, U16, U32};
use sivcrypt_core::chain::{ChainCipher, Segment};
use sivcrypt_core::*;
#[cfg(feature = "research")]
use sivcrypt_research as research;

/// Room for the longest key. A subject takes the start.
pub type KeyBytes = [u8; 56];
/// Room for the longest tag. The rest is zeros.
pub type TagBytes = [u8; 32];

const NONCE: [u8; 16] = *b"a public nonce..";

pub trait Cipher {
    fn seal(&self, associated: &[u8], data: &mut [u8]) -> TagBytes;
    fn open(&self, associated: &[u8], data: &mut [u8], tag: &TagBytes) -> bool;
}

/// Expands a key, and lends the cipher out. Nothing is allocated, since that would blur timings.
pub type WithCipher = fn(&KeyBytes, Backend, &mut dyn FnMut(&dyn Cipher));

pub struct Subject {
    pub name: &'static str,
    /// Whether the expected tag is independent of the given one. In an SIV mode it is not, so
    /// nobody can choose where the two first differ.
    pub has_fixed_tag: bool,
    pub with_cipher: WithCipher,
}

fn padded(tag: &[u8]) -> TagBytes {
    let mut bytes = TagBytes::default();
    bytes[..tag.len()].copy_from_slice(tag);
    bytes
}

pub fn leading<N: aead::array::ArraySize>(bytes: &[u8]) -> &aead::array::Array<u8, N> {
    bytes[..N::USIZE].try_into().expect("the length was just cut to fit")
}

pub struct Aead<C>(pub C);

impl<C: AeadInOut> Cipher for Aead<C> {
    fn seal(&self, associated: &[u8], data: &mut [u8]) -> TagBytes {
        let tag = self.0.encrypt_inout_detached(leading(&NONCE), associated, data.into());
        padded(&tag.expect("the lengths are within every limit"))
    }

    fn open(&self, associated: &[u8], data: &mut [u8], tag: &TagBytes) -> bool {
        self.0
            .decrypt_inout_detached(leading(&NONCE), associated, data.into(), leading(tag))
            .is_ok()
    }
}

/// The two halves of the data as linked segments.
struct Chain<C>(C);

impl<C: ChainCipher> Cipher for Chain<C> {
    fn seal(&self, _: &[u8], data: &mut [u8]) -> TagBytes {
        let (front, back) = data.split_at_mut(data.len() / 2);
        let (mut first, mut second) = (Segment::default(), Segment::default());
        self.0.hash(&mut first, &[0; 12], front);
        let first_tag = self.0.link(&mut first, &[0; 16]);
        self.0.finish_and_hash(&mut first, front, &mut second, &[1; 12], back);
        let second_tag = self.0.link(&mut second, &first_tag);
        self.0.finish(&mut second, back);
        padded([first_tag, second_tag].as_flattened())
    }

    fn open(&self, _: &[u8], data: &mut [u8], tag: &TagBytes) -> bool {
        let (front, back) = data.split_at_mut(data.len() / 2);
        let tags = tag.as_chunks().0;
        self.0.open(&[0; 12], &[0; 16], front, &tags[0]).is_ok()
            & self.0.open(&[1; 12], &tags[0], back, &tags[1]).is_ok()
    }
}

/// A tag, then an update that moves it to a second IV.
struct Mac(Gmac<U32>);

impl Cipher for Mac {
    fn seal(&self, _: &[u8], data: &mut [u8]) -> TagBytes {
        let block = &data[..data.len().min(16)];
        let tag = match BlockChange::new(data.len(), 0, block, block) {
            Ok(change) => (self.0.tag(&NONCE, data))
                .and_then(|tag| self.0.update(&NONCE, &tag, &NONCE[..12], &change)),
            Err(_) => self.0.tag(&NONCE[..12], data),
        };
        padded(&tag.expect("the IVs are valid"))
    }

    fn open(&self, _: &[u8], data: &mut [u8], tag: &TagBytes) -> bool {
        self.0.verify(&NONCE[..12], data, leading(tag)).is_ok()
    }
}

macro_rules! subject {
    ($name:literal, $wrapper:ident($cipher:ty), fixed_tag: $has_fixed_tag:literal) => {
        Subject {
            name: $name,
            has_fixed_tag: $has_fixed_tag,
            with_cipher: |key, backend, work| {
                work(&$wrapper(<$cipher>::with_backend(leading(key), backend)))
            },
        }
    };
}

pub fn subjects() -> impl Iterator<Item = &'static Subject> {
    [
        CHACHA,
        AES,
        #[cfg(feature = "research")]
        RESEARCH,
    ]
    .into_iter()
    .flatten()
}

pub const CHACHA: &[Subject] = &[
    subject!("psiv", Aead(ChaCha20Poly1305Psiv), fixed_tag: false),
    subject!("psiv chain", Chain(ChaCha20Poly1305Psiv), fixed_tag: false),
    Subject {
        name: "psiv with a prefix",
        has_fixed_tag: false,
        with_cipher: |key, backend, work| {
            let cipher = ChaCha20Poly1305Psiv::with_backend(leading(key), backend);
            work(&Aead(PsivWithPrefix::new(&cipher, &[3; 37]).expect("the prefix is short")))
        },
    },
    subject!("chacha20-poly1305", Aead(ChaCha20Poly1305), fixed_tag: true),
];

const AES: &[Subject] = &[
    subject!("aes-128-gcm-siv", Aead(Aes128GcmSiv), fixed_tag: false),
    subject!("aes-256-gcm-siv", Aead(Aes256GcmSiv), fixed_tag: false),
    subject!("aes-256-gcm-siv chain", Chain(Aes256GcmSiv), fixed_tag: false),
    subject!("aes-128-gcm", Aead(Aes128Gcm), fixed_tag: true),
    subject!("aes-192-gcm", Aead(Aes192Gcm), fixed_tag: true),
    subject!("aes-256-gcm", Aead(Aes256Gcm), fixed_tag: true),
    subject!("gcm, long IV, short tag", Aead(AesGcm<U16, U16, U12>), fixed_tag: true),
    subject!("gmac", Mac(Gmac<U32>), fixed_tag: true),
];

#[cfg(feature = "research")]
const RESEARCH: &[Subject] = &[
    subject!("gcm-siv-1key", Aead(research::GcmSiv1Key), fixed_tag: false),
    subject!("gcm-siv-2key", Aead(research::GcmSiv2Key), fixed_tag: false),
    subject!("gcm-siv-3key", Aead(research::GcmSiv3Key), fixed_tag: false),
    subject!("llsiv", Aead(research::Llsiv), fixed_tag: false),
    subject!("pllsiv", Aead(research::Pllsiv), fixed_tag: false),
    subject!("llsiv-polyval-ice2", Aead(research::LlsivPolyvalIce2), fixed_tag: false),
    subject!("lldfv", Aead(research::Lldfv), fixed_tag: false),
    subject!("lldfv-direct", Aead(research::LldfvDirect), fixed_tag: false),
    subject!("dfv3", Aead(research::Dfv3), fixed_tag: false),
    subject!("sct-2k", Aead(research::Sct2k), fixed_tag: false),
];
