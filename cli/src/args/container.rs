//! How a new container is made: the options that `encrypt` and `pack` share.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use sivcrypt_format::MAX_LEVEL;

use super::groups::{ContextArgs, LockArgs, WriterArgs};
use super::repair::{DEFAULT_PARITY, percent};

pub const DEFAULT_LEVEL: &str = "3";

#[derive(Clone, Copy, ValueEnum)]
pub enum Cipher {
    Auto,
    #[value(name = "aes-256-gcm-siv")]
    Aes,
    #[value(name = "chacha20-poly1305-psiv")]
    Psiv,
}

#[derive(Args)]
pub struct ContainerArgs {
    /// The cipher; auto takes AES where the CPU has it, and either opens on every CPU
    #[arg(long, value_name = "NAME", default_value = "auto")]
    pub cipher: Cipher,

    /// Compress with Zstandard, at a LEVEL from 1 to 22 (3 if none is given); the size then tells of the content
    #[arg(short = 'z', long, value_name = "LEVEL", num_args = 0..=1, require_equals = true, default_missing_value = DEFAULT_LEVEL, value_parser = clap::value_parser!(u8).range(1..=i64::from(MAX_LEVEL)))]
    pub compress: Option<u8>,

    /// Hide the exact length; this adds up to 1 KiB or 8%
    #[arg(long)]
    pub pad: bool,

    /// Write base64 text instead of binary
    #[arg(short, long)]
    pub armor: bool,

    /// Add repair data, 5% if no number is given, so that damage can be mended
    #[arg(long, value_name = "PERCENT", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = DEFAULT_PARITY, value_parser = percent(), conflicts_with = "armor")]
    pub parity: Option<u8>,

    /// Sign with the OpenSSH Ed25519 private key in FILE
    #[arg(long, value_name = "FILE")]
    pub sign: Option<PathBuf>,

    #[command(flatten)]
    pub locks: LockArgs,

    #[command(flatten)]
    pub writer: WriterArgs,

    #[command(flatten)]
    pub context: ContextArgs,
}
