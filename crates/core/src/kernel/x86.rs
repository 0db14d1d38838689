//! The tokens that ChaCha20 and Poly1305 share on x86, so that one loop can run both.

use crate::cpu::{Features, feature};

#[derive(Clone, Copy)]
pub(super) struct Ssse3(());

impl Ssse3 {
    pub fn detect(features: Features) -> Option<&'static Self> {
        features.has(feature::VECTOR_128).then_some(&Self(()))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Avx2(());

impl Avx2 {
    pub fn detect(features: Features) -> Option<&'static Self> {
        features.has(feature::AVX2).then_some(&Self(()))
    }
}
