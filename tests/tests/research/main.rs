//! `sivcrypt-research` on every kernel that this CPU can run.

mod agreement;
mod frozen;
mod misuse;
mod scheme;
mod skinny;
#[allow(unsafe_code)]
mod wiping;
