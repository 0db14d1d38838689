//! Dropping nights, each by merging it into the next one that is kept.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;
use sivcrypt_archive::{Condition, Error, Series};
use sivcrypt_format::{Header, Place};

use crate::clock;
use crate::credentials::keys::{KeyOptions, Keys};
use crate::credentials::locks::{LockOptions, Locks};
use crate::escape::escape;
use crate::failure::{About, Failure, cannot};
use crate::nights::choice::fork_of;
use crate::nights::retention::Retention;
use crate::nights::survey::{Survey, Surveyor};
use crate::remedy::Remedy;
use crate::session::Session;
use crate::shelf::{self, FolderShelf, Shelf};
use crate::source::Source;
use crate::target::{Content, OutputOptions};

/// How far ahead a device's clock may be.
const SKEW: i64 = 3600;

/// What to prune.
#[derive(Clone, Copy, Default)]
pub struct PruneOptions {
    /// The rules.
    pub keep: Retention,
    /// Only says what would happen.
    pub dry_run: bool,
    /// Takes locks of other kinds or number than the archives have.
    pub change_locks: bool,
}

/// Prunes any number of folders.
pub struct Pruning {
    keys: Keys,
    /// A dry run has none.
    locks: Option<Locks>,
    signs: bool,
    /// For writing, and for verifying.
    threads: usize,
    options: PruneOptions,
}

/// What became of one series.
#[derive(Default, Serialize)]
#[allow(missing_docs)]
pub struct Pruned {
    pub folder: String,
    /// There is none for a failure that is the whole folder's.
    pub series: Option<String>,
    pub kept: Vec<Kept>,
    pub dropped: Vec<u64>,
    pub removed_bytes: u64,
    /// Of merged archives. A dry run cannot know them.
    pub written_bytes: u64,
    /// With one, no night that the rules keep was lost.
    #[serde(skip)]
    pub failure: Option<Failure>,
}

/// A night that stays.
#[derive(Serialize)]
#[allow(missing_docs)]
pub struct Kept {
    pub number: u64,
    pub time: Option<i64>,
    pub reasons: Vec<&'static str>,
    /// Whether nights are merged into it.
    pub merged: bool,
}

/// Why each night stays, by its place in its series.
type Reasons = BTreeMap<usize, Vec<&'static str>>;

impl Pruning {
    /// The keys and the passphrase that open also lock, beside the recipients of `locks`.
    pub fn read(
        keys: KeyOptions,
        mut locks: LockOptions,
        options: PruneOptions,
        session: &Session,
    ) -> Result<Self, Failure> {
        if options.keep == Retention::default() {
            return Err(Failure::usage("no rule was given, so nothing would be kept")
                .remedy(Remedy::GiveRule));
        }
        let ((keys, mut vault), signs) = (keys.read(session)?, locks.sign.is_some());
        let shared = keys.secrets.without_identities();
        locks.credentials.asks_passphrase = keys.asks_passphrase || keys.secrets.is_empty();
        locks.compress = locks.compress.or(Some(3));
        let locks = match locks.is_empty() && shared.is_empty() {
            _ if options.dry_run => None,
            true => {
                return Err(Failure::usage(
                    "an identity locks nothing, so merged archives need recipients",
                )
                .remedy(Remedy::GiveRecipients));
            }
            false => Some(locks.read_beside(shared, &mut vault, true)?),
        };
        // Each thread holds frames, and a merge reads and writes at once.
        let threads = if std::mem::replace(&mut vault.session.threads, 1) == 1 { 1 } else { 2 };
        Ok(Self { keys: keys.finish(&vault)?, locks, signs, threads, options })
    }

    /// The session, which now knows the credentials' files.
    pub fn session(&self) -> &Session {
        &self.keys.session
    }

    /// Prunes each series by itself.
    pub fn prune(&self, folder: &Path) -> Vec<Pruned> {
        let report = || Pruned { folder: escape(folder), ..Pruned::default() };
        let start = || {
            let lock = (!self.options.dry_run)
                .then(|| sivcrypt_fs::lock_folder(folder))
                .transpose()
                .about(escape(folder))?;
            let files = Source::folder(escape(folder), shelf::files_in(folder)?);
            Ok((lock, Surveyor::with(&self.keys, false).of(vec![files])?))
        };
        let (_lock, mut survey) = match start() {
            Ok(started) => started,
            Err(failure) => return vec![Pruned { failure: Some(failure), ..report() }],
        };
        let mut all =
            Vec::from_iter(survey.doubts().map(|it| Pruned { failure: Some(it), ..report() }));
        for series in survey.series.clone() {
            let name = shelf::short(&series.newest().place.series);
            let mut pruned = Pruned { series: Some(name.clone()), ..report() };
            let result = self.prune_series((folder, &mut survey), &series, &mut pruned);
            all.push(Pruned {
                failure: result.about(format_args!("{}: series {name}", escape(folder))).err(),
                ..pruned
            });
        }
        all
    }

    fn prune_series(
        &self,
        (folder, survey): (&Path, &mut Survey),
        series: &Series,
        pruned: &mut Pruned,
    ) -> Result<(), Failure> {
        if let Some(failure) = fork_of(series).or_else(|| survey.refusal(series, series.newest())) {
            return Err(Failure::new(
                failure.status,
                format_args!("it is left as it is, since {failure}"),
            ));
        }
        let (kept, nights) = (self.reasons(survey, series)?, &series.0);
        // Each kept night, and then those that are merged into it.
        let spans = Vec::from_iter(kept.keys().map(|&night| {
            Vec::from_iter(
                series.chain(night).take_while(|it| *it == night || !kept.contains_key(it)),
            )
        }));
        let removals = removals(survey, series, &kept, &spans);
        for (span, reasons) in spans.iter().zip(kept.values()) {
            let night = &nights[span[0]];
            let (time, merged) = (night.has_place().then_some(night.place.time), span.len() > 1);
            pruned.kept.push(Kept {
                number: night.place.number,
                time,
                reasons: reasons.clone(),
                merged,
            });
        }
        pruned.dropped = removals
            .iter()
            .filter(|it| !kept.contains_key(&it.0))
            .map(|it| nights[it.0].place.number)
            .rev()
            .collect();
        pruned.dropped.dedup();
        pruned.removed_bytes = removals.iter().map(|it| survey.files[it.1].size()).sum();
        let Some(locks) = self.locks.as_ref().filter(|_| !removals.is_empty()) else {
            return Ok(());
        };

        let merges = || spans.iter().filter(|span| span.len() > 1);
        merges()
            .flatten()
            .try_for_each(|&it| self.check_locks(locks, survey, nights[it].copies[0]))?;
        let mut files = BTreeMap::from_iter(kept.keys().map(|&it| (it, nights[it].copies[0])));
        for span in merges() {
            let path = self.merge((folder, survey), series, span, locks)?;
            let mut check = || {
                survey
                    .files
                    .extend(Surveyor::keyless(self.session()).files(vec![Source::path(&path)])?);
                files.insert(span[0], survey.files.len() - 1);
                self.keys
                    .rebuild(survey, series.chain(span[0]).filter_map(|it| files.get(&it).copied()))
            };
            // It would be preferred to the archives that it stands for.
            check()
                .inspect_err(|_| drop(std::fs::remove_file(&path)))
                .about("a merged archive fails its check")?;
            pruned.written_bytes += survey.files[files[&span[0]]].size();
        }
        for file in files.values().map(|&it| &survey.files[it]) {
            self.keys.verify(file.source()?, false, self.threads).failure.map_or(Ok(()), Err)?;
            file.shelved
                .iter()
                .flat_map(|it| &it.path)
                .try_for_each(|it| sivcrypt_fs::sync_existing(it))
                .about(&file.name)?;
        }
        for file in removals.iter().map(|it| &survey.files[it.1]) {
            let paths = file.shelved.iter().flat_map(|it| &it.path);
            paths
                .into_iter()
                .try_for_each(std::fs::remove_file)
                .map_err(cannot("remove"))
                .about(&file.name)?;
        }
        Ok(())
    }

    fn reasons(&self, survey: &mut Survey, series: &Series) -> Result<Reasons, Failure> {
        let whole = (0..series.0.len()).filter(|&it| series.0[it].condition == Condition::Whole);
        let (placed, unplaced): (Vec<_>, Vec<_>) = whole.partition(|&it| series.0[it].has_place());
        let times = Vec::from_iter(placed.iter().map(|&it| series.0[it].place.time));
        let are_sound = times.is_sorted_by(|a, b| a < b)
            && times.last().is_none_or(|&it| it <= clock::now() + SKEW);
        if self.options.keep.needs_times() && !are_sound {
            return Err(Failure::usage("its times do not ascend, or lie in the future, so no rule of the calendar can count").remedy(Remedy::KeepLast));
        }
        let mut kept =
            Reasons::from_iter(placed.iter().copied().zip(self.options.keep.reasons(&times)));
        let mut keep = |night: Option<usize>, reason| {
            night.into_iter().for_each(|it| kept.entry(it).or_default().push(reason))
        };
        unplaced.iter().for_each(|&it| keep(Some(it), "no place"));
        // A device that did not learn that its last upload was stored builds on the one before.
        let (newest, before) = (series.0.len() - 1, placed.iter().rev().nth(1).copied());
        keep(Some(newest), "newest");
        keep(series.newest().parent.or(before), "the device may build on it");

        let mut marks =
            Vec::from_iter(self.keys.marks_of(survey, series.newest())?.into_iter().map(|it| it.0));
        for &night in placed.iter().rev().skip(1) {
            if marks.is_empty() {
                break;
            }
            let own = BTreeMap::from_iter(self.keys.marks_of(survey, &series.0[night])?);
            let count = marks.len();
            marks.retain(|name| own.contains_key(name));
            keep((marks.len() < count).then_some(night), "last before a mark");
        }
        kept.retain(|_, reasons| !reasons.is_empty());
        Ok(kept)
    }

    fn check_locks(&self, locks: &Locks, survey: &Survey, file: usize) -> Result<(), Failure> {
        let file = &survey.files[file];
        let is_signed = file.header.as_ref().and_then(Header::signer).is_some();
        if is_signed && (!self.signs || self.keys.signers().is_empty()) {
            return Err(Failure::usage(
                "it is signed, so it must be checked, and what takes its place signed",
            )
            .remedy(Remedy::SignerAndSign)
            .about(&file.name));
        }
        let encryptor = locks.encryptor()?;
        if !self.options.change_locks && !file.header.iter().all(|it| encryptor.has_slots_of(it)) {
            return Err(Failure::usage(
                "it has other kinds of locks, or another number, than were given",
            )
            .remedy(Remedy::ChangeLocks)
            .about(&file.name));
        }
        Ok(())
    }

    fn merge(
        &self,
        (folder, survey): (&Path, &mut Survey),
        series: &Series,
        span: &[usize],
        locks: &Locks,
    ) -> Result<PathBuf, Failure> {
        let (night, chain) = (&series.0[span[0]], Vec::from_iter(series.chain(span[0])));
        let place = Place {
            parent: chain.get(span.len()).map(|&it| series.0[it].place.label),
            ..night.place
        };
        let (old, name) = (survey.file_of(night), shelf::name_of(&place));
        let container = old.source()?.container(self.session(), false)?;
        let encryptor =
            locks.encryptor()?.with_threads(self.threads).like(&container).about(&old.name)?;
        let modified = old
            .shelved
            .iter()
            .flat_map(|it| &it.path)
            .find_map(|it| sivcrypt_fs::FileInfo::at(it).ok()?.modified_time());

        let outputs = self.session().outputs(OutputOptions::default(), Content::Binary, []);
        let target = FolderShelf(folder.into()).start(&name)?;
        let output = target.name.clone();
        let mut sink = outputs
            .create_unless_skipped(target, modified)?
            .ok_or(sivcrypt_fs::Error::Exists)
            .about(&output)?;
        let (names, archives) =
            self.keys.archives(survey, chain.iter().map(|&it| series.0[it].copies[0]))?;
        let (writer, kept) =
            (encryptor.writer(&mut sink).about(&output)?, (chain.len() - span.len()) as u32);
        sivcrypt_archive::merge((archives, kept), place, writer, folder).map_err(|error| {
            match error {
                Error::Output(error) => Failure::from(error).about(&output),
                error => Failure::of_archives(error, &names),
            }
        })?;
        sink.commit().map(|_| folder.join(name))
    }
}

/// The nights and the files that go, newest first. A night that cannot be restored may still be
/// salvaged, so it goes only if it is a failed upload, or older than all that is kept.
fn removals(
    survey: &Survey,
    series: &Series,
    kept: &Reasons,
    spans: &[Vec<usize>],
) -> Vec<(usize, usize)> {
    let oldest = kept.keys().copied().find(|&it| series.0[it].has_place()).unwrap_or(0);
    let mut removals = Vec::new();
    for (at, night) in series.0.iter().enumerate().rev().filter(|(_, it)| it.has_place()) {
        let parent_of = |file: usize| {
            survey.files[file].header.as_ref().and_then(Header::place).map(|it| it.parent)
        };
        let goes = |file: &usize| match (spans.iter().find(|span| span[0] == at), night.condition) {
            _ if parent_of(*file).is_none() => false,
            (Some(span), _) => span.len() > 1 || parent_of(*file) != Some(night.place.parent),
            (None, Condition::Whole) => true,
            (None, condition) => at < oldest || condition == Condition::Cut && night.is_head,
        };
        removals.extend(night.copies.iter().copied().filter(goes).map(|file| (at, file)));
    }
    removals
}
