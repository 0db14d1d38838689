//! From the places of some archives to their series and nights. It needs no key.

use std::collections::{BTreeMap, BTreeSet};

use sivcrypt_format::Place;

use crate::entry::Id;
use crate::index::Index;

pub(crate) type Label = [u8; 16];

/// What a label starts with if it stands for an archive that has no place.
const STAND_IN: [u8; 4] = [0; 4];

pub(crate) fn label_of(id: &Id) -> Label {
    let mut label: Label = blake3::derive_key("sivcrypt/v1 label of an id", id).as_chunks().0[0];
    label[..STAND_IN.len()].copy_from_slice(&STAND_IN);
    label
}

pub(crate) fn is_stand_in(label: &Label) -> bool {
    label.starts_with(&STAND_IN)
}

/// The place of an archive that has none. Its series is that of the archives that continue it.
pub(crate) fn stand_in(index: &Index) -> Place {
    Place {
        number: index.night(),
        label: label_of(&index.id.unwrap_or_default()),
        parent: (!index.link.is_full()).then(|| label_of(&index.link.parent)),
        ..Place::default()
    }
}

/// Whether a night can be restored, as far as headers and lengths tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Condition {
    /// Its archive is there to its end, and so is each that it builds on.
    Whole,
    /// It builds on archives that have no place, and those have not been opened.
    Unplaced,
    /// The archive before the night of this number is missing or cut short.
    Gap(u64),
    /// Its own archive is cut short, or damaged.
    Cut,
}

/// One run of a writer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Night {
    /// What its best copy says.
    pub place: Place,
    /// Its archives, by their order among those given. The best is first.
    pub copies: Vec<usize>,
    /// The night that it continues, among those of its series.
    pub parent: Option<usize>,
    /// Whether it can be restored.
    pub condition: Condition,
    /// Whether no other night continues it.
    pub is_head: bool,
}

impl Night {
    /// Whether its header has a place. If not, it has no time either.
    pub fn has_place(&self) -> bool {
        !is_stand_in(&self.place.label)
    }
}

/// The nights of one writer's state, by ascending number. There is at least one.
#[derive(Clone, Debug)]
pub struct Series(pub Vec<Night>);

impl Series {
    /// Takes each archive's place, and whether it is there to its end. `has_unplaced` says that
    /// there are also archives whose place is unknown.
    pub fn sort(archives: &[(Place, bool)], has_unplaced: bool) -> Vec<Self> {
        let mut order = Vec::from_iter(0..archives.len());
        order.sort_by_key(|&it| (archives[it].0.number, archives[it].0.label));
        // Archives with no place go by their first, until one with a place continues them.
        let (mut firsts, mut adopted) = (BTreeMap::new(), BTreeMap::new());
        for place in order.iter().map(|&it| &archives[it].0) {
            let first = place.parent.map_or(place.label, |it| *firsts.get(&it).unwrap_or(&it));
            if is_stand_in(&place.label) {
                firsts.insert(place.label, first);
            } else if is_stand_in(&first) {
                adopted.insert(first, place.series);
            }
        }
        let mut all = BTreeMap::<_, (Vec<Night>, BTreeMap<Label, usize>)>::new();
        let name = |it: usize| (archives[it].0.series, archives[it].0.number, archives[it].0.label);
        order.sort_by_key(|&it| (name(it).1, name(it)));
        for copies in order.chunk_by(|&a, &b| name(a) == name(b)) {
            let (own, _, label) = name(copies[0]);
            let series =
                firsts.get(&label).map_or(own, |first| *adopted.get(first).unwrap_or(first));
            let (nights, by_label) = all.entry(series).or_default();
            let judge = |&copy: &usize| {
                let (place, is_whole) = archives[copy];
                let parent = place.parent.and_then(|it| by_label.get(&it).copied());
                let parent = parent.filter(|&it: &usize| nights[it].place.number < place.number);
                let condition = match (place.parent, parent.map(|it| nights[it].condition)) {
                    _ if !is_whole => Condition::Cut,
                    (None, _) => Condition::Whole,
                    (Some(label), None) if has_unplaced && is_stand_in(&label) => {
                        Condition::Unplaced
                    }
                    (_, None | Some(Condition::Cut)) => Condition::Gap(place.number),
                    (_, Some(inherited)) => inherited,
                };
                (condition, parent, copy)
            };
            // Of two that are whole, the one with the older parent is what pruning leaves.
            let judged = BTreeSet::from_iter(copies.iter().map(judge));
            let Some(&(condition, parent, best)) = judged.first() else { continue };
            let (place, copies) =
                (Place { series, ..archives[best].0 }, judged.iter().map(|it| it.2).collect());
            judged.iter().filter_map(|it| it.1).for_each(|parent| nights[parent].is_head = false);
            by_label.insert(label, nights.len());
            nights.push(Night { place, copies, parent, condition, is_head: true });
        }
        all.into_values().map(|(nights, _)| Self(nights)).collect()
    }

    /// The night with the highest number.
    pub fn newest(&self) -> &Night {
        &self.0[self.0.len() - 1]
    }

    /// A number that two nights have, as after a device was rolled back. Of archives with no place,
    /// those that the series went on from count alone.
    pub fn fork(&self) -> Option<u64> {
        let has_places = self.0.iter().any(Night::has_place);
        let nights = Vec::from_iter(self.0.iter().filter(|it| it.has_place() == has_places));
        let mut numbers =
            nights.windows(2).map(|pair| (pair[0].place.number, pair[1].place.number));
        numbers.rfind(|(first, second)| first == second).map(|(number, _)| number)
    }

    /// A night, and then each that it builds on.
    pub fn chain(&self, night: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(night), |&it| self.0[it].parent)
    }

    /// The same, but past a gap, or a full archive that is cut short, with the night before that.
    pub fn chain_across_gaps(&self, night: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(night), |&it| {
            let Night { place, parent, condition, .. } = &self.0[it];
            let before =
                || self.0[..it].iter().rposition(|other| other.place.number < place.number);
            parent.or_else(|| before().filter(|_| *condition != Condition::Whole))
        })
    }
}
