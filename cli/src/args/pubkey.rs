use std::path::PathBuf;

use sivcrypt_format::KdfCost;

use super::groups::SecretArgs;
use super::size::Size;

const EXAMPLES: &str = "\
Examples:
  sivcrypt pubkey operator.id >operator.pub
  pass show operator | sivcrypt pubkey

The credentials are for a FILE that is a sivcrypt file itself.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct PubkeyArgs {
    /// The identity file; - is standard input
    #[arg(default_value = "-")]
    pub file: PathBuf,

    #[command(flatten)]
    pub secrets: SecretArgs,

    /// Use the identities in FILE (repeatable)
    #[arg(short, long, value_name = "FILE")]
    pub identity: Vec<PathBuf>,

    /// The most memory that a passphrase slot may ask for
    #[arg(long, value_name = "SIZE", default_value_t = Size(KdfCost::DEFAULT_MEMORY_LIMIT))]
    pub max_kdf_memory: Size,
}
