use sivcrypt_ops::{Failure, KeyKind, Session};

use crate::args::keygen::KeygenArgs;
use crate::options::Options;
use crate::plan::job::Destination;
use crate::ui;

pub fn run(args: KeygenArgs, session: &Session) -> Result<(), Failure> {
    let (kind, word) = match args {
        KeygenArgs { pq: true, .. } => (KeyKind::PostQuantumIdentity, "identity"),
        KeygenArgs { identity: true, .. } => (KeyKind::Identity, "identity"),
        KeygenArgs { signing: true, .. } => (KeyKind::Signing, "signing key"),
        KeygenArgs { seed: true, .. } => (KeyKind::Seed, "seed"),
        _ => (KeyKind::Key, "key"),
    };
    let destination = Destination::named(args.output.as_deref());
    let protection =
        args.protect.into_locks().map(|(locks, writer)| Options::default().locks(locks, writer));
    let recipient =
        session.keygen(kind, args.trust_rng, protection.transpose()?, destination.target()?)?;
    if destination.path().is_some() {
        let public =
            recipient.map(|recipient| format!("\npublic key: {recipient}")).unwrap_or_default();
        ui::tell(format_args!("wrote a new {word} to {destination}{public}"));
    }
    Ok(())
}
