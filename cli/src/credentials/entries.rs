//! The lines of identity and recipient files, which may be of several kinds.

use sivcrypt_format::{
    CredentialError, CredentialKind, CredentialLine, Identity, Key, Plugin, Recipient,
};

use super::plugin;
use super::protected::Unlocker;
use super::secrets::Opener;
use super::source::{Label, Source};
use crate::failure::Failure;
use crate::ui;

pub enum Lock {
    Recipient(Recipient),
    Plugin(Plugin),
}

pub fn is_openssh(line: &CredentialLine) -> bool {
    line.expose().starts_with(b"-----BEGIN OPENSSH")
}

pub fn key(source: &Source) -> Result<Vec<(Opener, Label)>, Failure> {
    let key = source.parse(Key::parse)?;
    // Raw bytes have no lines.
    let lines = source.lines().ok().filter(|_| source.bytes.len() > 32).unwrap_or_default();
    let label = lines.first().map_or_else(|| source.label.clone(), |line| source.label.at(line));
    Ok(vec![(Opener::Key(key), label)])
}

pub fn identities(source: &Source, unlocker: &Unlocker) -> Result<Vec<(Opener, Label)>, Failure> {
    let read = |line: &CredentialLine| {
        let (label, text) = (source.label.at(line), line.expose());
        let opener = match Identity::parse_all(text) {
            Ok(mut identities) => Ok(Opener::Identity(identities.remove(0))),
            Err(_) if is_openssh(line) => unlocker
                .open_ssh(&label, |passphrase| Identity::parse_openssh(text, passphrase))?
                .map(Opener::Identity),
            Err(CredentialError::Unsupported) => match lock(line) {
                Ok(Lock::Plugin(plugin)) if plugin.is_identity() => Ok(Opener::Plugin(plugin)),
                Ok(_) => Err(CredentialError::OtherKind(CredentialKind::Recipient)),
                Err(fault) => Err(fault),
            },
            Err(fault) => Err(fault),
        };
        Ok((opener.map_err(|error| Failure::from(error).about(&label))?, label))
    };
    source.lines()?.iter().map(read).collect()
}

pub fn lock(line: &CredentialLine) -> Result<Lock, CredentialError> {
    match Recipient::parse_all(line.expose()) {
        Ok(mut recipients) => Ok(Lock::Recipient(recipients.remove(0))),
        Err(_) if is_openssh(line) => Err(CredentialError::OtherKind(CredentialKind::Identity)),
        Err(CredentialError::Unsupported) => plugin::parse(line).map(Lock::Plugin),
        Err(fault) => plugin::parse(line).map(Lock::Plugin).map_err(|_| fault),
    }
}

/// Skips the SSH keys that cannot be used, with a warning, as long as any lock is left.
pub fn locks(source: &Source) -> Result<Vec<Lock>, Failure> {
    let (mut locks, mut skipped) = (Vec::new(), Vec::new());
    for line in source.lines()? {
        let label = source.label.at(&line);
        match lock(&line) {
            Ok(lock) => locks.push(lock),
            Err(fault) if fault.is_for_others() => skipped.push((label, fault)),
            Err(fault) => return Err(Failure::from(fault).about(label)),
        }
    }
    for (label, fault) in skipped {
        if locks.is_empty() {
            return Err(Failure::from(fault).about(label));
        }
        ui::warn(format_args!("{label}: skipped, since it is no user's ssh-ed25519 key"));
    }
    Ok(locks)
}
