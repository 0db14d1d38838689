//! What a folder of archives holds, and whether it can be relied on.

use std::time::Duration;

use serde::Serialize;
use sivcrypt_archive::{Condition, Listing, Night, Notice, Problem, Series};
use sivcrypt_format::{Header, Place};

use super::decrypt::Verification;
use crate::clock::{self, DAY};
use crate::credentials::keys::Keys;
use crate::escape::escape;
use crate::failure::{Failure, Status};
use crate::nights::choice::{fork_of, tag};
use crate::nights::survey::{Survey, Surveyor};
use crate::remedy::Remedy;
use crate::shelf::short;
use crate::source::Source;

/// One series. Times are seconds since 1970.
#[derive(Default, Serialize)]
#[allow(missing_docs)]
pub struct History {
    pub folder: String,
    /// There is none for a failure that is the whole folder's.
    pub series: Option<String>,
    /// Since the newest night arrived.
    pub age_seconds: Option<i64>,
    pub nights: Vec<NightReport>,
    #[serde(skip)]
    pub failure: Option<Failure>,
}

/// One night of a [`History`].
#[derive(Serialize)]
#[allow(missing_docs)]
pub struct NightReport {
    pub number: u64,
    /// What chooses just this night.
    pub at: String,
    /// By the writer's clock.
    pub time: Option<i64>,
    pub arrived: Option<i64>,
    pub file: String,
    pub bytes: u64,
    pub full: bool,
    /// The number of the night that it builds on, if that is there.
    pub parent: Option<u64>,
    pub head: bool,
    pub signer: Option<String>,
    pub signature_verified: bool,
    pub restorable: bool,
    pub problem: Option<String>,
    /// Known only with a credential.
    pub marks: Option<Vec<String>>,
}

impl Keys {
    /// Reads headers and lengths. Signers make it check signatures, and a credential read the marks.
    /// A newest night that arrived longer ago than `max_age` is a failure.
    pub fn history(&self, archives: Vec<Source>, max_age: Option<Duration>) -> Vec<History> {
        let folder = Vec::from_iter(archives.iter().take(2).map(|it| &it.name[..])).join(", ")
            + if archives.len() > 2 { ", ..." } else { "" };
        let of_folder = |failure| History {
            folder: folder.clone(),
            failure: Some(failure),
            ..History::default()
        };
        let (keys, signers) = (
            Some(self).filter(|it| !it.none_given),
            Some(self).filter(|it| !it.signers().is_empty()),
        );
        let mut survey =
            match (Surveyor { keys, signers, ..Surveyor::keyless(&self.session) }).of(archives) {
                Ok(survey) => survey,
                Err(failure) => return vec![of_folder(failure)],
            };
        let mut all = Vec::new();
        for series in survey.series.clone() {
            let (name, newest) = (short(&series.newest().place.series), series.newest());
            let mut nights = Vec::from_iter(
                (0..series.0.len()).map(|it| self.night_report(&survey, &series, it)),
            );
            let mut unread = None;
            for (night, report) in series
                .0
                .iter()
                .zip(&mut nights)
                .filter(|(it, _)| keys.is_some() && it.condition != Condition::Cut)
            {
                match self.marks_of(&mut survey, night) {
                    Ok(marks) => {
                        report.marks = Some(
                            marks
                                .into_iter()
                                .map(|it| format!("{}: {}", escape(it.0), it.1))
                                .collect(),
                        )
                    }
                    Err(failure) => {
                        (report.restorable, report.problem) = (false, Some(failure.to_string()));
                        unread = unread.or(series
                            .chain(series.0.len() - 1)
                            .any(|it| series.0[it].place == night.place)
                            .then_some(failure));
                    }
                }
            }
            let last = &nights[nights.len() - 1];
            let age = last.arrived.map(|it| clock::now().saturating_sub(it));
            let incomplete = |message: String| Failure::new(Status::Incomplete, message);
            let late = max_age
                .filter(|most| age.is_none_or(|age| age > most.as_secs() as i64))
                .map(|_| {
                    let when = last.arrived.map_or("at a time that is unknown".into(), |it| {
                        format!("on {}", clock::utc(it))
                    });
                    incomplete(format!("no new night: night {} arrived {when}", last.number))
                });
            let marked = last
                .marks
                .iter()
                .flatten()
                .next()
                .map(|mark| incomplete(format!("night {}: {mark}", last.number)));
            let broken =
                survey.refusal(&series, newest).filter(|_| newest.condition != Condition::Unplaced);
            let failure = fork_of(&series).or(broken).or(unread).or(late).or(marked);
            let failure = failure.map(|it| it.about(format_args!("{folder}: series {name}")));
            all.push(History {
                folder: folder.clone(),
                series: Some(name),
                age_seconds: age,
                nights,
                failure,
            });
        }
        all.extend(survey.doubts().map(of_folder));
        if all.is_empty() {
            let message = "its archives have no place, so only a credential can tell what they are";
            all.push(of_folder(Failure::new(Status::Incomplete, message).about(&folder)));
        }
        all
    }

    fn night_report(&self, survey: &Survey, series: &Series, night: usize) -> NightReport {
        let (before, night) = (series.0[..night].last(), &series.0[night]);
        let (place, file) = (&night.place, survey.file_of(night));
        let signer = file.header.as_ref().and_then(Header::signer).map(|claimed| {
            let listed = self.signers().iter().find(|it| it.has_key_of(&claimed));
            listed.and_then(|it| it.name()).map_or(claimed.fingerprint(), escape)
        });
        let copies = night.copies.iter().filter_map(|&it| survey.files[it].shelved.as_ref());
        NightReport {
            number: place.number,
            at: tag(place),
            time: Some(place.time).filter(|_| night.has_place() && file.header.is_some()),
            arrived: copies
                .filter_map(|it| arrival((it.modified?, it.changed), place, before))
                .min(),
            file: file.name.clone(),
            bytes: file.size(),
            full: place.parent.is_none(),
            parent: night.parent.map(|it| series.0[it].place.number),
            head: night.is_head,
            signer,
            signature_verified: !self.signers().is_empty() && file.fault.is_none(),
            restorable: night.condition <= Condition::Unplaced,
            problem: survey.obstacle(series, night),
            marks: None,
        }
    }

    pub(super) fn marks_of(
        &self,
        survey: &mut Survey,
        night: &Night,
    ) -> Result<Vec<(std::path::PathBuf, Problem)>, Failure> {
        let file = &mut survey.files[night.copies[0]];
        let listing = Listing::alone(file.archive(self, false)?);
        let notices = listing
            .map_err(|it| Failure::of_archives(it, std::slice::from_ref(&file.name)))?
            .notices;
        Ok(notices
            .into_iter()
            .filter_map(
                |it| if let Notice::Entry(name, mark) = it { Some((name, mark)) } else { None },
            )
            .collect())
    }

    /// Verifies each container in a folder, and shows that to `each` with its name. Then it gives what
    /// keeps the newest night of any series from being restored.
    pub fn verify_folder(
        &self,
        folder: Source,
        header_only: bool,
        each: &mut dyn FnMut(&str, Verification),
    ) -> Vec<Failure> {
        let (name, has_credential) =
            (folder.name.clone(), !self.none_given || self.signers().is_empty());
        let surveyor =
            Surveyor { keys: has_credential.then_some(self), ..Surveyor::keyless(&self.session) };
        let mut survey = match surveyor.of(vec![folder]) {
            Ok(survey) => survey,
            Err(failure) if failure.status == Status::Io && failure.cause.is_none() => {
                return vec![failure.remedy(Remedy::TakeFolder)];
            }
            Err(failure) => return vec![failure],
        };
        let mut files = Vec::from_iter(survey.unplaced.iter().chain(&survey.others));
        for series in &survey.series {
            for night in &series.0 {
                let is_leftover =
                    night.is_head && night.place.number < series.newest().place.number;
                for file in night.copies.iter().map(|&it| &survey.files[it]) {
                    match &file.fault {
                        Some(fault) if is_leftover => {
                            self.session.warn(format_args!("{fault}; no night builds on it"))
                        }
                        _ => files.push(file),
                    }
                }
            }
        }
        let mut are_whole = true;
        for file in files {
            let seen = match file.source() {
                Ok(source) => self.verify(source, header_only, self.session.threads),
                Err(failure) => Verification { failure: Some(failure), ..Verification::default() },
            };
            are_whole &= seen.failure.is_none();
            each(&file.name, seen);
        }
        let mut failures = Vec::new();
        for series in survey.series.clone() {
            let broken = survey
                .refusal(&series, series.newest())
                .filter(|_| series.newest().condition != Condition::Unplaced);
            let mut found = Vec::from_iter(fork_of(&series).or(broken));
            if found.is_empty() && has_credential && are_whole && !header_only {
                let chain = series.chain(series.0.len() - 1).map(|it| series.0[it].copies[0]);
                match self.rebuild(&mut survey, chain) {
                    Ok(marks) => found.extend(marks),
                    Err(failure) => found.push(failure),
                }
            }
            let about = format!("{name}: series {}", short(&series.newest().place.series));
            failures.extend(found.into_iter().map(|it| it.about(&about)));
        }
        failures
    }

    /// Checks that a chain's patches give their files, and gives its marks.
    pub(super) fn rebuild(
        &self,
        survey: &mut Survey,
        chain: impl Iterator<Item = usize>,
    ) -> Result<Vec<Failure>, Failure> {
        let (names, archives) = self.archives(survey, chain)?;
        let listing = Listing::rebuilt(archives).map_err(|it| Failure::of_archives(it, &names))?;
        Ok(listing
            .notices
            .into_iter()
            .filter_map(|notice| self.session.judge(notice, &names))
            .collect())
    }
}

/// Uploaders give a file the device's time. If that clock is seen to be wrong, the file's change of
/// status counts instead. Otherwise it must not, or a copy of a folder would pass for a new night.
fn arrival(
    (modified, changed): (i64, Option<i64>),
    place: &Place,
    before: Option<&Night>,
) -> Option<i64> {
    /// The start of 2026, before which no archive had a place.
    const EARLIEST: i64 = 1_767_225_600;
    let is_devices = (0..DAY).contains(&modified.saturating_sub(place.time));
    let is_stuck = before.is_some_and(|it| it.place.time >= place.time);
    let is_wrong = is_stuck || !(EARLIEST..clock::now() + DAY).contains(&place.time);
    changed.filter(|_| is_devices && is_wrong || modified > clock::now() + DAY).or(Some(modified))
}

/// For files that were verified one by one: each night whose parent is missing, though an earlier
/// night of its series is there.
pub fn gaps_between(files: &[(String, Place)]) -> Vec<Failure> {
    let places = Vec::from_iter(files.iter().map(|(_, place)| (*place, true)));
    let mut gaps = Vec::new();
    for Series(nights) in Series::sort(&places, true) {
        let is_after_gap = |it: &&Night| {
            it.condition == Condition::Gap(it.place.number)
                && nights[0].place.number < it.place.number
        };
        gaps.extend(nights.iter().filter(is_after_gap).map(|night| {
            let message = format!(
                "the archive that night {} builds on is not among the files",
                night.place.number
            );
            Failure::new(Status::Incomplete, message).about(&files[night.copies[0]].0)
        }));
    }
    gaps
}
