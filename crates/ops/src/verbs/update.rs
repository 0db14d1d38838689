//! Whether an output that has its input's time is up to date. Times can be put back, and keys change.

use std::fs::File;
use std::io::{self, Read, Write};

use sivcrypt_format::{Container, Encryptor, Input, Unlocked};
use sivcrypt_fs::{FileInfo, Location, Node};
use zeroize::Zeroizing;

/// A header names no recipient, so an output remembers them beside itself.
const RECIPIENTS: &[u8] = b"user.sivcrypt.recipients";

pub fn note_recipients(output: &File, encryptor: &Encryptor) {
    // Without the note the file is redone, which costs only time.
    let _ = encryptor
        .recipients_digest()
        .map(|digest| Node::Open(output).set_attribute(RECIPIENTS, Some(&digest)));
}

pub fn is_container_current(
    output: &File,
    encryptor: &Encryptor,
    input: (&Location, &FileInfo),
) -> bool {
    let Ok(container) = Container::open(Input::positioned(output)) else { return false };
    let is_noted = |digest: [u8; 32]| {
        Node::Open(output)
            .attributes()
            .is_ok_and(|all| all.contains(&(RECIPIENTS.into(), digest.into())))
    };
    if !encryptor.has_locked(container.header())
        || !encryptor.recipients_digest().is_none_or(is_noted)
    {
        false
    } else if !input.1.is_older_than(output) {
        let same = |plain: File| Some(holds(encryptor.decryptor().unlock(container).ok()?, &plain));
        input.0.open().ok().and_then(same) == Some(true)
    } else {
        container.header().has_frames()
            || container.is_armored()
            || container.claimed_len().ok() == Some(input.1.len)
    }
}

/// Whether a container's plaintext is just what a file holds.
pub fn holds(container: Unlocked, mut plain: &File) -> bool {
    let mut same = Same(plain, Zeroizing::new(vec![0; 1 << 16]));
    container.withheld(true).decrypt(&mut same).is_ok() && matches!(plain.read(&mut [0]), Ok(0))
}

/// Takes only the bytes that a file goes on with.
struct Same<'a>(&'a File, Zeroizing<Vec<u8>>);

impl Write for Same<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = bytes.len().min(self.1.len());
        self.0.read_exact(&mut self.1[..len])?;
        let difference =
            self.1.iter().zip(bytes).fold(0, |all, (ours, theirs)| all | ours ^ theirs);
        Ok(if difference == 0 { len } else { 0 })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
