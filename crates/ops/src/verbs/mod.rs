//! A file for each verb.

pub mod decrypt;
mod encrypt;
pub mod history;
pub mod keygen;
pub mod pack;
pub mod prune;
pub mod rekey;
pub mod repair;
mod state;
pub mod unpack;
mod update;
