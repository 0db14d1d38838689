//! The slots that open nothing, and say where a file belongs: in a log, or in a series of archives.

use super::params::{Flag, Params};
use super::slot::Slot;
use crate::base::error::Error;

const LOG_SLOT: u8 = 7;
const PLACE_SLOT: u8 = 8;

/// The log slot of a run that follows only a torn start.
pub(crate) const NO_HEADER: [u8; 32] = [0; 32];

/// Where an archive stands in its series. Anyone can read this, and a key or a signer verifies it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// The same in all archives of one writer's state.
    pub series: [u8; 16],
    /// Counts the series' runs, from 1.
    pub number: u64,
    /// Names this archive to those who have no key.
    pub label: [u8; 16],
    /// The label of the archive that it continues. A full archive has none.
    pub parent: Option<[u8; 16]>,
    /// The writer's clock, in seconds since 1970. It may be wrong.
    pub time: i64,
    /// Whether it may hold patches, which tar cannot restore.
    pub has_patches: bool,
}

impl Place {
    fn parse(body: &[u8]) -> Option<Self> {
        let (series, rest) = body.split_first_chunk()?;
        let (number, rest) = rest.split_first_chunk()?;
        let (label, rest) = rest.split_first_chunk()?;
        let (parent, rest) = rest.split_first_chunk()?;
        let (time, &[patches @ (0 | 1)]) = rest.split_first_chunk()? else { return None };
        Some(Self {
            series: *series,
            number: u64::from_le_bytes(*number),
            label: *label,
            parent: Some(*parent).filter(|parent| *parent != [0; 16]),
            time: i64::from_le_bytes(*time),
            has_patches: patches == 1,
        })
    }

    fn to_bytes(self) -> Vec<u8> {
        let (number, time) = (self.number.to_le_bytes(), self.time.to_le_bytes());
        let (parent, patches) = (self.parent.unwrap_or_default(), [self.has_patches.into()]);
        [&self.series[..], &number, &self.label, &parent, &time, &patches].concat()
    }
}

/// What a header says of where its file belongs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Position {
    #[default]
    Alone,
    /// The hash of the log's first good header.
    InLog([u8; 32]),
    InSeries(Place),
}

impl Position {
    /// Takes it out of a header's slots. Without its flag, such a slot is one of an unknown type.
    pub fn take_from(slots: &mut Vec<Slot>, params: Params) -> Result<Self, Error> {
        let is_it = |slot: &mut Slot| match slot.type_id {
            LOG_SLOT => params.has(Flag::Log),
            PLACE_SLOT => params.has(Flag::ShortFrames),
            _ => false,
        };
        let position = match &slots.extract_if(.., is_it).collect::<Vec<_>>()[..] {
            [] => Some(Self::Alone),
            [Slot { type_id: LOG_SLOT, body, .. }] => body[..].try_into().ok().map(Self::InLog),
            [slot] => Place::parse(&slot.body).map(Self::InSeries),
            _ => None,
        };
        position.ok_or(Error::DamagedHeader)
    }

    /// The slot as it is stored, and as signatures cover it. It is empty if there is none.
    pub fn to_bytes(self) -> Vec<u8> {
        let (type_id, body) = match self {
            Self::Alone => return Vec::new(),
            Self::InLog(hash) => (LOG_SLOT, hash.to_vec()),
            Self::InSeries(place) => (PLACE_SLOT, place.to_bytes()),
        };
        [&[type_id][..], &(body.len() as u16).to_le_bytes(), &body].concat()
    }
}
