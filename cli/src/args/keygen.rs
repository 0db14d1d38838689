use std::path::PathBuf;

use super::protect::ProtectArgs;

const EXAMPLES: &str = "\
Examples:
  sivcrypt keygen -o backup.key
  sivcrypt keygen --identity --pq -o operator.id
  sivcrypt keygen --identity --protect -o fleet.id
  sivcrypt keygen --seed -o camera-7.seed
  sivcrypt keygen --signing -o camera-7.sign

Run it on a machine with a working random generator, and keep a copy of keys and identities:
without them, nothing can be recovered. Never copy a seed; make one for each device.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct KeygenArgs {
    /// Write to FILE, which must not exist, instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Make an identity: a private key, whose public key can only encrypt
    #[arg(long, conflicts_with = "seed")]
    pub identity: bool,

    /// Make the identity post-quantum (X-Wing)
    #[arg(long, requires = "identity", conflicts_with = "seed")]
    pub pq: bool,

    /// Make a seed, for a device whose random generator is not trusted
    #[arg(long)]
    pub seed: bool,

    /// Make an OpenSSH Ed25519 key, for `encrypt --sign`
    #[arg(long, conflicts_with_all = ["identity", "seed", "pq"])]
    pub signing: bool,

    /// Rely on the system's random generator, where the CPU has none and the timer has no jitter
    #[arg(long)]
    pub trust_rng: bool,

    #[command(flatten)]
    pub protect: ProtectArgs,
}
