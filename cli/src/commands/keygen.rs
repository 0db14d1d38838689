use sivcrypt_format::{Identity, Input, Key, NewSecret, Seed, SigningKey};
use zeroize::Zeroizing;

use crate::args::keygen::KeygenArgs;
use crate::credentials::files::CredentialFiles;
use crate::credentials::locks::Locks;
use crate::credentials::prompt;
use crate::failure::Failure;
use crate::output::{self, Content, Outputs};
use crate::plan::job::Destination;
use crate::settings::Settings;
use crate::{environment, ui};

pub fn run(args: KeygenArgs, settings: &Settings) -> Result<(), Failure> {
    let destination = Destination::named(args.output.as_deref());
    let mut files = CredentialFiles::new(false);
    let read = |(locks, writer)| Locks::read(&locks, &writer, &mut files, settings);
    let locks = args.protect.into_locks().map(read).transpose()?;
    let protected = locks.as_ref().map(|_| output::protected(files.paths, &[]));
    let outputs = Outputs::plain(Content::Credential, protected.unwrap_or_default());
    outputs.is_needed(&destination, None)?;
    ui::say_if_waiting_for_entropy();

    let new = NewSecret::draw(args.trust_rng || environment::trusts_generator()?)?;
    let (kind, secret, recipient) = if args.identity {
        let identity = if args.pq { Identity::post_quantum(new) } else { new.into() };
        ("identity", identity.expose_text(), Some(identity.recipient()))
    } else if args.signing {
        ("signing key", SigningKey::from(new).expose_text(), None)
    } else if args.seed {
        ("seed", Seed::from(new).expose_text(), None)
    } else {
        ("key", Key::from(new).expose_text(), None)
    };
    let comment =
        recipient.map(|recipient| format!("# public key: {recipient}\n")).unwrap_or_default();

    let mut text = Zeroizing::new([&comment, secret.trim_end(), "\n"].concat());
    if let Some(locks) = locks {
        text = protect(&text, locks)?.into();
    }
    outputs.save(&destination, &text)?;
    if !matches!(destination, Destination::Stdout) {
        ui::tell(
            format!("wrote a new {kind} to {destination}\n{}", comment.trim_start_matches("# "))
                .trim_end(),
        );
    }
    Ok(())
}

/// As armor, which can be shown, printed and pasted as the key itself could.
fn protect(text: &str, locks: Locks) -> Result<String, Failure> {
    let encryptor =
        locks.build(prompt::PASSPHRASE_OPTIONS, |builder| builder.armor(true).build())?;
    let mut armor = Vec::new();
    encryptor.encrypt(Input::positioned(text.as_bytes()), &mut armor)?;
    Ok(String::from_utf8(armor).expect("armor is ASCII"))
}
