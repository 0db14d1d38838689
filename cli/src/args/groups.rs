//! Options that several commands share.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use sivcrypt_format::KdfCost;
use sivcrypt_ops::At;

use super::size::{self, Size};

#[derive(Args)]
pub struct InputArgs {
    /// Files to read; none, or -, is standard input
    #[arg(value_name = "INPUT")]
    pub paths: Vec<PathBuf>,

    /// Take the files in folders too
    #[arg(long)]
    pub recursive: bool,
}

#[derive(Args)]
pub struct OutputArgs {
    /// Write to FILE; - is standard output
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["stdout", "output_dir"])]
    pub output: Option<PathBuf>,

    /// Write to standard output
    #[arg(short = 'c', long, conflicts_with = "output_dir")]
    pub stdout: bool,

    /// Write into DIR, keeping the tree of each folder
    #[arg(long, value_name = "DIR")]
    pub output_dir: Option<PathBuf>,

    /// Replace outputs that exist
    #[arg(short, long, conflicts_with = "skip_existing")]
    pub force: bool,

    /// Leave out inputs whose output exists, to resume a run
    #[arg(long, conflicts_with = "update")]
    pub skip_existing: bool,

    /// Replace only outputs that are out of date; a decrypted file with newer edits also takes --force
    #[arg(long)]
    pub update: bool,

    /// Do not wait for stable storage
    #[arg(long)]
    pub no_sync: bool,
}

/// The archives that give one night.
#[derive(Args)]
pub struct NightArgs {
    /// A folder of archives, or a full one and its increments in any order; none, or -, is standard input
    #[arg(value_name = "ARCHIVE")]
    pub archives: Vec<PathBuf>,

    /// Take this night, not the newest: a number, a date in UTC, or what `history` prints
    #[arg(long, value_name = "NIGHT")]
    pub at: Option<At>,
}

#[derive(Args, Default)]
pub struct SecretArgs {
    /// Use the key in FILE (repeatable)
    #[arg(short, long, value_name = "FILE")]
    pub key_file: Vec<PathBuf>,

    /// Use the key in the environment variable NAME (repeatable)
    #[arg(long, value_name = "NAME")]
    pub key_env: Vec<OsString>,

    /// Ask for a passphrase at the terminal
    #[arg(short, long, conflicts_with_all = ["passphrase_file", "passphrase_env"])]
    pub passphrase: bool,

    /// Use the first line of FILE as the passphrase
    #[arg(long, value_name = "FILE", conflicts_with = "passphrase_env")]
    pub passphrase_file: Option<PathBuf>,

    /// Use the passphrase in the environment variable NAME
    #[arg(long, value_name = "NAME")]
    pub passphrase_env: Option<OsString>,
}

#[derive(Args)]
pub struct KeyArgs {
    #[command(flatten)]
    pub secrets: SecretArgs,

    /// Use the identities in FILE: age, ssh-ed25519 or a plugin's (repeatable)
    #[arg(short, long, value_name = "FILE")]
    pub identity: Vec<PathBuf>,

    /// Take only files signed by a key in FILE, with lines as in authorized_keys or allowed_signers (repeatable)
    #[arg(long, value_name = "FILE")]
    pub signer: Vec<PathBuf>,

    /// The most memory that a passphrase slot may ask for; memory x passes may be 8 times it
    #[arg(long, value_name = "SIZE", default_value_t = Size(KdfCost::DEFAULT_MEMORY_LIMIT))]
    pub max_kdf_memory: Size,

    #[command(flatten)]
    pub context: ContextArgs,
}

#[derive(Args)]
pub struct LockArgs {
    #[command(flatten)]
    pub secrets: SecretArgs,

    /// Encrypt to the public key KEY: age, ssh-ed25519 or a plugin's (repeatable)
    #[arg(short, long, value_name = "KEY")]
    pub recipient: Vec<OsString>,

    /// Encrypt to the public keys in FILE (repeatable)
    #[arg(short = 'R', long, value_name = "FILE")]
    pub recipients_file: Vec<PathBuf>,
}

#[derive(Args)]
pub struct NewLockArgs {
    /// Lock with the key in FILE (repeatable)
    #[arg(long, value_name = "FILE")]
    new_key_file: Vec<PathBuf>,

    /// Lock with the key in the environment variable NAME (repeatable)
    #[arg(long, value_name = "NAME")]
    new_key_env: Vec<OsString>,

    /// Ask for the new passphrase at the terminal
    #[arg(long, conflicts_with_all = ["new_passphrase_file", "new_passphrase_env"])]
    new_passphrase: bool,

    /// Lock with the passphrase in FILE
    #[arg(long, value_name = "FILE", conflicts_with = "new_passphrase_env")]
    new_passphrase_file: Option<PathBuf>,

    /// Lock with the passphrase in the environment variable NAME
    #[arg(long, value_name = "NAME")]
    new_passphrase_env: Option<OsString>,

    /// Lock to the public key KEY (repeatable)
    #[arg(long, value_name = "KEY")]
    new_recipient: Vec<OsString>,

    /// Lock to the public keys in FILE (repeatable)
    #[arg(long, value_name = "FILE")]
    new_recipients_file: Vec<PathBuf>,
}

impl From<NewLockArgs> for LockArgs {
    fn from(new: NewLockArgs) -> Self {
        let secrets = SecretArgs {
            key_file: new.new_key_file,
            key_env: new.new_key_env,
            passphrase: new.new_passphrase,
            passphrase_file: new.new_passphrase_file,
            passphrase_env: new.new_passphrase_env,
        };
        Self { secrets, recipient: new.new_recipient, recipients_file: new.new_recipients_file }
    }
}

/// What making a slot takes, beside its credential.
#[derive(Args)]
pub struct WriterArgs {
    /// Use this device's seed, so that public keys are safe with a bad random generator
    #[arg(long, value_name = "FILE")]
    pub seed_file: Option<PathBuf>,

    /// Rely on this machine's random generator; with only public keys, give this or --seed-file
    #[arg(long)]
    pub trust_rng: bool,

    /// Let a classic recipient stand beside a post-quantum one, whose protection is then lost
    #[arg(long)]
    pub allow_mixed_recipients: bool,

    /// Let a passphrase or key that opens a protected key, or the signing key, be a lock too
    #[arg(long)]
    pub both_roles: bool,

    #[command(flatten)]
    pub kdf: KdfArgs,
}

#[derive(Args)]
pub struct KdfArgs {
    /// The memory that Argon2 spends on a new passphrase
    #[arg(long, value_name = "SIZE", default_value_t = Size::of_kib(KdfCost::default().memory_kib()), value_parser = size::parse_argon2_memory)]
    pub kdf_memory: Size,

    /// Argon2's passes over that memory
    #[arg(long, value_name = "N", default_value_t = KdfCost::default().passes(), value_parser = clap::value_parser!(u32).range(1..))]
    pub kdf_passes: u32,
}

#[derive(Args)]
pub struct ContextArgs {
    /// A label that the file is bound to; it is not stored, and opening needs it again
    #[arg(long, value_name = "TEXT")]
    context: Option<OsString>,
}

impl ContextArgs {
    pub fn bytes(&self) -> &[u8] {
        self.context.as_deref().unwrap_or_default().as_encoded_bytes()
    }
}
