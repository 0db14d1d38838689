//! The papers' modes, above the kernels.

mod aes_parts;
mod cipher;
pub(crate) mod dfv;
pub(crate) mod gcm_siv;
pub(crate) mod llsiv;
pub(crate) mod llsiv_ice2;
mod output;
pub(crate) mod sct;
mod theta_cb3;
mod verify;
