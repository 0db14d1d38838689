use std::ops::Range;

/// A place in a log at which records may be missing, as after a power cut.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gap {
    /// How much plaintext comes before it.
    pub offset: u64,
    /// The stored bytes that belong to nothing good. There may be none.
    pub torn: Range<u64>,
    /// Whether it cuts short a run that is signed only at its end. Given signers, that run's
    /// records are withheld.
    pub lacks_signature: bool,
}
