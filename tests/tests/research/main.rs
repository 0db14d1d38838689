//! `sivcrypt-research` on every kernel that this CPU can run.

mod agreement;
mod frozen;
mod hardware;
mod misuse;
mod psiv_prefix;
mod scheme;
mod skinny;
#[allow(unsafe_code)]
mod wiping;
