//! Changing the keys of a container. The payload stays as it is.

use std::io::{IoSlice, Read, Write};

use sivcrypt_core::Backend;

use super::container::Container;
use super::decryptor::Decryptor;
use super::encryptor::Encryptor;
use super::unlocked::Unlocked;
use crate::base::buffer::Buffer;
use crate::base::error::Error;
use crate::encoding::encoded::{Encoded, Encoding};
use crate::encoding::repair::monitor::RepairMonitor;
use crate::io::input::Input;
use crate::io::transfer::{self, read_fully};
use crate::wire::header::Header;

const COPY_SIZE: usize = 256 * 1024;

/// What changing keys does with the slots that a file has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OldSlots {
    /// They go.
    Replace,
    /// They stay, unknown types included.
    Keep,
}

impl Decryptor {
    /// Opens `input` with these credentials, writes it as [`Unlocked::rekey`] does, and returns the
    /// new header.
    pub fn rekey(
        &self,
        input: Input<'_>,
        locks: &Encryptor,
        old_slots: OldSlots,
        output: impl Write,
    ) -> Result<Header, Error> {
        let unlocked = self.unlock(Container::open(input)?)?;
        let header = unlocked.rekeyed_header(locks, old_slots)?;
        write_under(&header, unlocked.container, locks.keys.backend, output).map(|()| header)
    }
}

impl Container<'_> {
    pub(super) fn require_changeable_keys(&self) -> Result<(), Error> {
        self.require_header()?;
        if self.header.is_log() { Err(Error::LogKeysAreFixed) } else { Ok(()) }
    }
}

impl Unlocked<'_> {
    /// A header that opens the same payload with the locks of `locks`, whose other settings do
    /// not count. It needs no seed: the file key is the secret.
    ///
    /// The payload keeps its key, so whoever could open the old file can open the new one.
    pub fn rekeyed_header(&self, locks: &Encryptor, old_slots: OldSlots) -> Result<Header, Error> {
        self.container.require_changeable_keys()?;
        let kept = match old_slots {
            OldSlots::Keep => self.container.header.slots.clone(),
            OldSlots::Replace => Vec::new(),
        };
        locks.keys.change_keys(&self.key, kept)
    }

    /// Writes [`rekeyed_header`](Self::rekeyed_header) and the payload, which is not verified.
    /// Armor stays armor, and keeps its indentation, its encoding and the text around it.
    /// Repair data is made anew, and damage that it cannot mend is an error.
    pub fn rekey(
        self,
        locks: &Encryptor,
        old_slots: OldSlots,
        output: impl Write,
    ) -> Result<(), Error> {
        let header = self.rekeyed_header(locks, old_slots)?;
        write_under(&header, self.container, locks.keys.backend, output)
    }
}

pub(super) fn write_under(
    header: &Header,
    container: Container,
    backend: Backend,
    mut output: impl Write,
) -> Result<(), Error> {
    let percent = container.parity_percent().unwrap_or(0);
    let Container { mut rest, repair, .. } = container;
    let Some(armor) = rest.decoded.armor() else {
        let output = Encoded::new(output, Encoding::with_parity(percent, backend)?)?;
        return copy(header, &mut rest, repair, output);
    };
    transfer::write_all(&mut output, &mut [IoSlice::new(&armor.surroundings().before)])?;
    let restyled = armor.surroundings().restyle(&mut output);
    copy(header, &mut rest, repair, Encoded::new(restyled, Encoding::Armor)?)?;
    let after = rest.decoded.armor().map_or(&[][..], |armor| &armor.surroundings().after);
    transfer::write_all(&mut output, &mut [IoSlice::new(after)])?;
    transfer::flush(&mut output)
}

fn copy(
    header: &Header,
    payload: &mut impl Read,
    repair: Option<RepairMonitor>,
    mut output: Encoded<impl Write>,
) -> Result<(), Error> {
    output.write(&mut [IoSlice::new(header.as_bytes())])?;
    let mut buffer = Buffer::new(COPY_SIZE)?;
    loop {
        let len = read_fully(payload, &mut buffer)?;
        // Under new checksums, lost blocks would look good, and no copy could mend them.
        repair.iter().try_for_each(RepairMonitor::require_repairable)?;
        output.write(&mut [IoSlice::new(&buffer[..len])])?;
        if len < buffer.len() {
            return output.finish().map(drop);
        }
    }
}
