use crate::base::error::Error;
use crate::encoding::repair::monitor::RepairMonitor;
use crate::encoding::stored::Stored;
use crate::wire::header::Header;

/// A container whose header has been read, but not verified. Armor and repair data are found
/// by themselves.
///
/// ```
/// use sivcrypt_format::{Container, Encryptor, Input, Key, SlotKind};
///
/// let mut file = Vec::new();
/// let encryptor = Encryptor::builder().key(Key::generate()?).armor(true).build()?;
/// encryptor.encrypt(Input::stream(&b"hello"[..]), &mut file)?;
///
/// let container = Container::open(Input::stream(&file[..]))?;
/// assert!(container.is_armored());
/// assert!(container.header().slots().eq([SlotKind::Key]));
/// assert_eq!(container.claimed_len()?, 5);
/// # Ok::<(), sivcrypt_format::Error>(())
/// ```
pub struct Container<'a> {
    pub(super) header: Header,
    pub(super) stored: Stored<'a>,
    /// If there is one, `header` is a guess, and `stored` stands at the container's first byte.
    pub(super) lost_header: Option<LostHeader>,
    pub(super) repair: Option<RepairMonitor>,
    pub(super) salvages: bool,
}

pub(super) struct LostHeader {
    /// Why the header was refused.
    pub fault: Error,
    /// Where it may end.
    pub lengths: Vec<usize>,
}

impl LostHeader {
    /// Damage to a header may reach into the first segments too.
    pub const SEGMENTS_TRIED: usize = 4;
}

impl Container<'_> {
    /// The header. That of a log is its first good one.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Whether the container came as armored text.
    pub fn is_armored(&self) -> bool {
        self.stored.armor().is_some()
    }

    /// The amount of repair data, if there is any.
    pub fn parity_percent(&self) -> Option<u8> {
        self.repair.as_ref().map(|monitor| monitor.report().parity_percent)
    }

    pub(super) fn require_header(&self) -> Result<(), Error> {
        self.lost_header.as_ref().map_or(Ok(()), |lost| Err(lost.fault.clone()))
    }
}
