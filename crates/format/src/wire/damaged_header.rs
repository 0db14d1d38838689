//! What a header that fails its checksum may have held. Only keys can tell which guess is right.

use std::collections::BTreeSet;

use super::header::{AFTER_SLOTS, BEFORE_SLOTS, Header};
use super::params::{Flag, Params};
use super::position::Position;
use super::signature::SignatureSlot;
use super::slot::{self, FIXED_LENGTHS, Slot};
use crate::base::limits::MAGIC;
use crate::base::limits::MAX_SLOTS;

/// The longest header.
pub(crate) const MAX_LEN: usize =
    BEFORE_SLOTS + MAX_SLOTS * (slot::PREFIX + slot::MAX_BODY) + AFTER_SLOTS;

/// How far to look for slots that no slot before them leads to.
const SCANNED: usize = 64 * 1024;

/// Bounds the work that a crafted file can ask for.
const MAX_PLACES: usize = 2 * MAX_SLOTS;

pub(crate) struct Guesses {
    /// The likeliest parameters, and everything that looks like a slot.
    pub header: Header,
    /// Where the header may end.
    pub lengths: Vec<usize>,
}

/// `bytes` is the start of a file. There are no guesses if nothing in it looks like a slot.
pub(crate) fn guess(bytes: &[u8], is_log: bool) -> Option<Guesses> {
    let prefix_at = |at: usize| Some(Slot::parse_prefix(*bytes.get(at..)?.first_chunk()?));
    let is_intact = |at: &usize| prefix_at(*at).is_some_and(|found| FIXED_LENGTHS.contains(&found));
    let mut places: BTreeSet<_> =
        (BEFORE_SLOTS..SCANNED.min(bytes.len())).filter(is_intact).collect();
    places.insert(BEFORE_SLOTS);

    let (mut slots, mut lengths) = (Vec::new(), BTreeSet::new());
    for _ in 0..MAX_PLACES {
        let Some(at) = places.pop_first() else { break };
        let Some((type_id, len)) = prefix_at(at) else { break };
        // Either the type or the length may be what is damaged.
        let mut readings: BTreeSet<_> = FIXED_LENGTHS
            .into_iter()
            .filter(|fixed| fixed.0 == type_id || fixed.1 == len)
            .collect();
        readings.extend((1..=slot::MAX_BODY).contains(&len).then_some((type_id, len)));
        for (type_id, len) in readings {
            let (start, end) = (at + slot::PREFIX, at + slot::PREFIX + len);
            let Some(body) = bytes.get(start..end) else { continue };
            places.insert(end);
            lengths.insert(end + AFTER_SLOTS);
            slots.extend(Slot::new(type_id, body.to_vec()));
        }
    }
    // Each would take a run of Argon2, and bytes that only look like one ask for an absurd cost.
    let (passphrases, mut slots): (Vec<_>, _) =
        slots.into_iter().partition(|slot: &Slot| slot.type_id == slot::PASSPHRASE);
    let cost = |slot: &Slot| slot.kdf_and_wrap().map(|(kdf, _)| kdf.cost.limit_needed());
    slots.extend(passphrases.into_iter().min_by_key(cost));
    lengths.retain(|&len| len <= bytes.len().min(MAX_LEN));

    let stored = bytes.get(MAGIC.len()..BEFORE_SLOTS)?;
    let differences = |params: &Params| {
        params.to_bytes().iter().zip(stored).map(|(a, b)| (a ^ b).count_ones()).sum::<u32>()
    };
    let params =
        Params::all().filter(|params| params.has(Flag::Log) == is_log).min_by_key(differences)?;
    let position = Position::take_from(&mut slots, params).unwrap_or_default();
    let signature = slots.iter().find_map(|slot| SignatureSlot::parse(slot, position));
    let bytes = bytes[..*lengths.first()?].to_vec();
    let header = Header { params, slots, signature, position, bytes };
    Some(Guesses { header, lengths: lengths.into_iter().collect() })
}
