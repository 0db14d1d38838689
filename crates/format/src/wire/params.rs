//! The three bytes that say how a file is made.

use super::suite::Suite;
use crate::base::error::Error;
use crate::base::limits::MAX_CONTEXT;

pub(crate) const VERSION: u8 = 1;

/// A bit of the flags. One that is listed here is parsed, bound into every key, and kept by
/// changing keys.
#[derive(Clone, Copy)]
pub(crate) enum Flag {
    Context = 0x01,
    Frames = 0x02,
    Signature = 0x04,
    Log = 0x08,
    /// A data frame may hold less than 1 MiB without being the last.
    ShortFrames = 0x10,
    /// Each record of a log is followed by a signature.
    SignedRecords = 0x20,
    /// The file ends in fixed bytes, so that a cut shows without a key.
    EndMark = 0x40,
}

const KNOWN_FLAGS: u8 = 0x7f;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Params {
    pub suite: Suite,
    flags: u8,
}

impl Params {
    pub const LEN: usize = 3;

    pub fn new(suite: Suite) -> Self {
        Self { suite, flags: 0 }
    }

    pub fn parse(suite: u8, flags: u8) -> Result<Self, Error> {
        let params = Self { suite: Suite::from_id(suite).ok_or(Error::NewerFeature)?, flags };
        let has = |flag| params.has(flag);
        // A later release may give other combinations a meaning.
        let is_known = flags & !KNOWN_FLAGS == 0
            && !(has(Flag::Frames) && has(Flag::Log))
            && (!has(Flag::ShortFrames) || has(Flag::Frames))
            && (!has(Flag::EndMark) || has(Flag::ShortFrames))
            && (!has(Flag::SignedRecords) || has(Flag::Log) && has(Flag::Signature));
        if is_known { Ok(params) } else { Err(Error::NewerFeature) }
    }

    /// Every value that this release can read.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..=KNOWN_FLAGS)
            .flat_map(|flags| Suite::ALL.map(|suite| Self::parse(suite.id(), flags)))
            .flatten()
    }

    pub fn has(self, flag: Flag) -> bool {
        self.flags & flag as u8 != 0
    }

    pub fn with(self, flag: Flag, set: bool) -> Self {
        Self { flags: self.flags & !(flag as u8) | if set { flag as u8 } else { 0 }, ..self }
    }

    pub fn to_bytes(self) -> [u8; Self::LEN] {
        [VERSION, self.suite.id(), self.flags]
    }
}

/// `params || context`, which every key and symmetric slot of a file is bound to.
#[derive(Clone)]
pub(crate) struct Binding {
    pub params: Params,
    bytes: Vec<u8>,
}

impl Binding {
    /// Fails unless there is a context exactly when `params` says so.
    pub fn new(params: Params, context: &[u8]) -> Result<Self, Error> {
        match (params.has(Flag::Context), context.len()) {
            (_, len) if len > MAX_CONTEXT => Err(Error::ContextTooLong),
            (true, 0) => Err(Error::ContextMissing),
            (false, 1..) => Err(Error::ContextUnexpected),
            _ => Ok(Self { params, bytes: [&params.to_bytes(), context].concat() }),
        }
    }

    /// The same, with one more flag.
    pub fn with(&self, flag: Flag) -> Self {
        let params = self.params.with(flag, true);
        Self { params, bytes: [&params.to_bytes(), self.context()].concat() }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn context(&self) -> &[u8] {
        &self.bytes[Params::LEN..]
    }
}
