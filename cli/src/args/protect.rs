use std::ffi::OsString;
use std::path::PathBuf;

use super::groups::{KdfArgs, LockArgs, SecretArgs, WriterArgs};

#[derive(clap::Args)]
pub struct ProtectArgs {
    /// Encrypt what is made under a passphrase
    #[arg(long, conflicts_with = "seed")]
    pub protect: bool,

    /// Ask for it at the terminal, which is the default
    #[arg(short, long, requires = "protect", conflicts_with_all = ["passphrase_file", "passphrase_env", "seed"])]
    passphrase: bool,

    /// Use the first line of FILE as the passphrase
    #[arg(long, value_name = "FILE", requires = "protect", conflicts_with_all = ["passphrase_env", "seed"])]
    passphrase_file: Option<PathBuf>,

    /// Use the passphrase in the environment variable NAME
    #[arg(long, value_name = "NAME", requires = "protect", conflicts_with = "seed")]
    passphrase_env: Option<OsString>,

    #[command(flatten)]
    kdf: KdfArgs,
}

impl ProtectArgs {
    /// The same, as options of `encrypt`.
    pub fn into_locks(self) -> Option<(LockArgs, WriterArgs)> {
        let secrets = SecretArgs {
            key_file: Vec::new(),
            key_env: Vec::new(),
            passphrase: self.passphrase_file.is_none() && self.passphrase_env.is_none(),
            passphrase_file: self.passphrase_file,
            passphrase_env: self.passphrase_env,
        };
        let locks = LockArgs { secrets, recipient: Vec::new(), recipients_file: Vec::new() };
        let (trust_rng, allow_mixed_recipients, both_roles) = Default::default();
        let writer = WriterArgs {
            seed_file: None,
            trust_rng,
            allow_mixed_recipients,
            both_roles,
            kdf: self.kdf,
        };
        self.protect.then_some((locks, writer))
    }
}
