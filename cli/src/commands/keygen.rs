use std::io::Write;
use std::path::PathBuf;

use sivcrypt_format::{Identity, Key, Seed};

use crate::failure::{Attempt, Failure};
use crate::output::{Content, Guard, IfExists, Outputs};
use crate::plan::Destination;
use crate::ui;

const EXAMPLES: &str = "\
Examples:
  sivcrypt keygen -o backup.key
  sivcrypt keygen --identity --pq -o operator.id
  sivcrypt keygen --seed -o camera-7.seed

Run it on a machine with a working random generator, and keep a copy of keys and identities:
without them, nothing can be recovered. Never copy a seed; make one for each device.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Write to FILE, which must not exist, instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Make an identity: a private key, whose public key can only encrypt
    #[arg(long, conflicts_with = "seed")]
    identity: bool,

    /// Make the identity post-quantum (X-Wing)
    #[arg(long, requires = "identity", conflicts_with = "seed")]
    pq: bool,

    /// Make a seed, for a device whose random generator is not trusted
    #[arg(long)]
    seed: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let destination = args.output.as_deref().map_or(Destination::Stdout, Destination::named);
    let outputs = Outputs {
        content: Content::Credential,
        if_exists: IfExists::Fail,
        sync: true,
        guard: Guard::default(),
    };
    outputs.check(&destination)?;
    super::say_if_waiting_for_entropy();

    let (kind, secret, recipient) = if args.identity {
        let identity =
            if args.pq { Identity::generate_post_quantum() } else { Identity::generate() }?;
        ("identity", identity.expose_text(), Some(identity.recipient()))
    } else if args.seed {
        ("seed", Seed::generate()?.expose_text(), None)
    } else {
        ("key", Key::generate()?.expose_text(), None)
    };
    let comment =
        recipient.map(|recipient| format!("# public key: {recipient}\n")).unwrap_or_default();

    let output = outputs.open(&destination)?.expect("keygen skips nothing");
    writeln!(output.writer(), "{comment}{}", *secret).or_cannot("write", &destination)?;
    output.commit(None)?;
    if !matches!(destination, Destination::Stdout) {
        ui::tell(
            format!("wrote a new {kind} to {destination}\n{}", comment.trim_start_matches("# "))
                .trim_end(),
        );
    }
    Ok(())
}
