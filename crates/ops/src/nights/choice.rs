//! Which night is meant. Nothing is guessed by time, and nothing falls back in silence.

use std::str::FromStr;

use sivcrypt_archive::{Condition, Night, Series};
use sivcrypt_format::Place;

use super::survey::Survey;
use crate::clock;
use crate::failure::{Failure, Status};
use crate::remedy::Remedy;
use crate::shelf::short;

const MOST_LISTED: usize = 20;

/// A choice among nights.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum At {
    /// A number, perhaps with the end of a label.
    Number(u64, Option<String>),
    /// The last night up to this time.
    Time(i64),
}

impl FromStr for At {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self, Failure> {
        let text = text.trim();
        let (number, label) =
            text.split_once('-').map_or((text, None), |(a, b)| (a, Some(b.to_lowercase())));
        let is_label =
            |it: &String| it.len() == 8 && it.bytes().all(|byte| byte.is_ascii_hexdigit());
        let number = number.parse().ok().filter(|_| label.as_ref().is_none_or(is_label));
        number.map(|it| Self::Number(it, label)).or_else(|| clock::parse(text).map(Self::Time)).ok_or_else(|| {
            Failure::usage("a night is a number, a date in UTC such as 2026-12-31, or what `history` prints, such as 12-3fa9c2d1")
        })
    }
}

/// What chooses just this night.
pub fn tag(place: &Place) -> String {
    format!("{}-{}", place.number, short(&place.label))
}

/// A night as messages name it.
pub fn describe_night(place: &Place) -> String {
    match place.time {
        0 => format!("night {}", place.number),
        time => format!("night {} of {}", place.number, clock::utc(time)),
    }
}

/// A refusal with the heads, each with what chooses it.
fn ambiguous<'a>(why: String, nights: impl Iterator<Item = &'a Night>) -> Failure {
    let mut lines = Vec::from_iter(nights.map(|Night { place, .. }| {
        format!(
            "\n  --at {}: {}, series {}",
            tag(place),
            describe_night(place),
            short(&place.series)
        )
    }));
    lines.drain(..lines.len().saturating_sub(MOST_LISTED));
    Failure::new(Status::Damaged, format_args!("{why}; choose a night:{}", lines.concat()))
}

pub fn fork_of(series: &Series) -> Option<Failure> {
    let why = format!(
        "the series is forked: two nights have the number {}, as after a device was rolled back",
        series.fork()?
    );
    Some(ambiguous(why, series.0.iter().filter(|night| night.is_head)))
}

impl Survey {
    /// The places of a series, and of a night in it.
    pub fn choose(&self, at: Option<&At>) -> Result<(usize, usize), Failure> {
        let night = |(series, night): (usize, usize)| &self.series[series].0[night];
        if let Some(At::Number(number, label)) = at {
            let all = self
                .series
                .iter()
                .enumerate()
                .flat_map(|(at, it)| (0..it.0.len()).map(move |night| (at, night)));
            let fits = |place: Place| {
                place.number == *number
                    && label.as_ref().is_none_or(|it| *it == short(&place.label))
            };
            return match Vec::from_iter(all.filter(|&it| fits(night(it).place)))[..] {
                [] => Err(Failure::io(format_args!("there is no such night {number}"))
                    .remedy(Remedy::ShowHistory)),
                [only] => Ok(only),
                ref several => Err(ambiguous(
                    format!("several nights have the number {number}"),
                    several.iter().map(|&it| night(it)),
                )),
            };
        }
        let [series] = &self.series[..] else {
            let why = format!("these archives are of {} series", self.series.len());
            return Err(ambiguous(why, self.series.iter().map(Series::newest)));
        };
        fork_of(series).map_or(Ok(()), Err)?;
        let Some(At::Time(time)) = at else { return Ok((0, series.0.len() - 1)) };
        let dated = || (0..series.0.len()).filter(|&it| series.0[it].place.time != 0);
        let refusal = match dated().rfind(|&it| series.0[it].place.time <= *time) {
            _ if !dated().is_sorted_by_key(|it| series.0[it].place.time) => Failure::usage(
                "the writer's clock has gone back, so a date chooses nothing; give a number",
            ),
            Some(night) => return Ok((0, night)),
            None => Failure::io(format_args!("there is no night up to {}", clock::utc(*time))),
        };
        Err(refusal.remedy(Remedy::ShowHistory))
    }

    /// Why a night cannot be restored.
    pub fn obstacle(&self, series: &Series, night: &Night) -> Option<String> {
        let fault_of = |night| {
            self.file_of(night)
                .fault
                .as_ref()
                .map_or("its archive is damaged".into(), Failure::to_string)
        };
        Some(match night.condition {
            Condition::Whole => return None,
            Condition::Unplaced => "it builds on archives that take a credential to place".into(),
            Condition::Cut => fault_of(night),
            Condition::Gap(number) => {
                let after = series
                    .0
                    .iter()
                    .find(|it| it.place.number == number && it.condition == night.condition);
                match after.and_then(|it| it.parent).map(|it| &series.0[it]) {
                    Some(cut) => {
                        format!("it builds on night {}: {}", cut.place.number, fault_of(cut))
                    }
                    None => format!("the archive that night {number} builds on is missing"),
                }
            }
        })
    }

    /// The same, as a refusal that names the newest night before it that can.
    pub fn refusal(&self, series: &Series, night: &Night) -> Option<Failure> {
        let (obstacle, number) = (self.obstacle(series, night)?, night.place.number);
        let whole = series
            .0
            .iter()
            .rfind(|it| it.condition == Condition::Whole && it.place.number < number);
        let instead = whole.map_or("no night before it is whole".into(), |it| {
            format!("the newest whole night is {}", it.place.number)
        });
        let is_plain = self.series.len() == 1 && series.fork().is_none();
        let at =
            whole.map(|it| if is_plain { it.place.number.to_string() } else { tag(&it.place) });
        let message = format!("night {number} cannot be restored: {obstacle}; {instead}");
        Some(Failure::new(Status::Damaged, message).remedy(Remedy::EarlierNightOrSalvage(at)))
    }
}
