//! Listing and restoring a chain of archives.

use std::ffi::OsString;
use std::path::PathBuf;

use sivcrypt_archive::{Archive, Condition, Error, Listing, Notice, Problem, Unpacked, Unpacker};
use sivcrypt_format::{Header, Place};

use crate::credentials::keys::Keys;
use crate::escape::escape;
use crate::failure::{Failure, Status};
use crate::nights::choice::At;
use crate::nights::survey::{Filed, Survey, Surveyor};
use crate::remedy::Remedy;
use crate::session::Session;
use crate::source::Source;
use crate::target::{Content, OutputOptions, Target};

/// How to restore a tree. The fields are those of [`Unpacker`].
#[derive(Default)]
#[allow(missing_docs)]
pub struct UnpackOptions {
    pub directory: PathBuf,
    /// The default is the newest night.
    pub at: Option<At>,
    pub only: Vec<OsString>,
    pub exclude: Vec<OsString>,
    pub strip_components: usize,
    pub trust_archive: bool,
    pub verbose: bool,
    pub salvage: bool,
    pub numeric_owner: bool,
    pub force: bool,
    pub no_sync: bool,
}

impl UnpackOptions {
    fn unpacker(&self) -> Unpacker {
        let unpacker = Unpacker::new()
            .replace(self.force)
            .numeric_owner(self.numeric_owner)
            .sync(!self.no_sync);
        let unpacker = unpacker
            .strip_components(self.strip_components)
            .trust(self.trust_archive)
            .verbose(self.verbose);
        self.exclude.iter().fold(self.only.iter().fold(unpacker, Unpacker::only), Unpacker::exclude)
    }
}

/// What a verb wants of the night that is chosen.
#[derive(Clone, Copy, PartialEq)]
enum Want {
    Whole,
    Salvaged,
    Alone,
}

/// The archives to read, with their names, and the night that they give.
#[derive(Default)]
struct Chosen {
    names: Vec<String>,
    archives: Vec<Archive<'static>>,
    paths: Vec<PathBuf>,
    night: Option<Place>,
}

impl Keys {
    /// The tree of a night, or with `alone`, just that night's archive, for its changes. Archives
    /// come as files and folders. Marks go to `report`.
    pub fn list(
        &self,
        archives: Vec<Source>,
        (at, alone): (Option<&At>, bool),
        report: &mut dyn FnMut(Failure),
    ) -> Result<Listing, Failure> {
        let Chosen { names, mut archives, .. } =
            self.choose(archives, at, if alone { Want::Alone } else { Want::Whole }, report)?;
        let listing = match archives.pop_if(|_| alone) {
            Some(archive) => Listing::alone(archive),
            None => Listing::read(archives),
        };
        let mut listing = listing.map_err(|error| failure(error, &names, false))?;
        listing
            .notices
            .drain(..)
            .filter_map(|notice| self.session.judge(notice, &names))
            .for_each(report);
        Ok(listing)
    }

    /// Restores that tree, and says which night that was, if it has a number. What is lost, or not
    /// restored exactly, goes to `report`, and is no error.
    pub fn unpack(
        &self,
        archives: Vec<Source>,
        options: &UnpackOptions,
        report: &mut dyn FnMut(Failure),
    ) -> Result<(Unpacked, Option<Place>), Failure> {
        let want = if options.salvage { Want::Salvaged } else { Want::Whole };
        let Chosen { names, archives, paths, night } =
            self.choose(archives, options.at.as_ref(), want, report)?;
        let unpacker =
            self.session.protected_paths().chain(paths).fold(options.unpacker(), Unpacker::spare);
        let notify = |notice| self.session.judge(notice, &names).into_iter().for_each(&mut *report);
        let unpacked = unpacker
            .unpack(archives, &options.directory, notify)
            .map_err(|error| failure(error, &names, options.salvage))?;
        if let (count, Some(first)) = (unpacked.strangers, &unpacked.first_stranger) {
            let (names, first) = (if count == 1 { "name is" } else { "names are" }, escape(first));
            self.session.warn(format_args!(
                "in the restored folders, {count} {names} not from the archive, such as {first}"
            ));
        }
        Ok((unpacked, night))
    }

    /// Writes and commits the content of the one file that the options select.
    pub fn extract(
        &self,
        archives: Vec<Source>,
        options: &UnpackOptions,
        target: Target,
        report: &mut dyn FnMut(Failure),
    ) -> Result<u64, Failure> {
        let rules = OutputOptions {
            force: options.force,
            no_sync: options.no_sync,
            ..OutputOptions::default()
        };
        let mut sink = self
            .session
            .outputs(rules, Content::Plaintext, archives.iter().filter_map(Source::id))
            .create(target)?;
        let Chosen { names, archives, .. } =
            self.choose(archives, options.at.as_ref(), Want::Whole, report)?;
        let notify = |notice| self.session.judge(notice, &names).into_iter().for_each(&mut *report);
        let len =
            options.unpacker().extract(archives, &mut sink, notify).map_err(
                |error| match error {
                    Error::Output(error) => Failure::from(error).about(&sink.name),
                    error => failure(error, &names, false),
                },
            )?;
        sink.commit().map(|_| len)
    }

    pub(super) fn archives(
        &self,
        survey: &mut Survey,
        files: impl Iterator<Item = usize>,
    ) -> Result<(Vec<String>, Vec<Archive<'static>>), Failure> {
        files
            .map(|it| Ok((survey.files[it].name.clone(), survey.files[it].archive(self, false)?)))
            .collect()
    }

    fn choose(
        &self,
        sources: Vec<Source>,
        at: Option<&At>,
        want: Want,
        report: &mut dyn FnMut(Failure),
    ) -> Result<Chosen, Failure> {
        let (salvages, mut chosen) = (want == Want::Salvaged, Chosen::default());
        let (surveyor, name) = (
            Surveyor::with(self, salvages),
            sources.iter().find(|it| it.is_folder()).map(|it| it.name.clone()),
        );
        let find = || {
            let mut files = surveyor.files(sources)?;
            chosen.paths =
                files.iter().filter_map(|it| it.shelved.as_ref()?.path.clone()).collect();
            let place_of = |header: &Option<Header>| header.as_ref().and_then(Header::place);
            let has_no_places = want != Want::Alone
                && files.iter().all(|it| it.header.is_some() && place_of(&it.header).is_none());
            // With nothing to choose from, the indexes tell all, and a pipe needs no copy.
            if name.is_none() && at.is_none() && (files.len() == 1 || has_no_places) {
                chosen.night = files.first().and_then(|it| place_of(&it.header));
                return files.iter_mut().try_for_each(|file| chosen.add(file, self, salvages));
            }
            let mut survey = surveyor.found_in(files, name.as_deref().unwrap_or_default())?;
            survey.doubts().filter(|_| at.is_none()).for_each(&mut *report);
            let (series, night) = survey.choose(at)?;
            let series = survey.series[series].clone();
            let is_enough =
                salvages || want == Want::Alone && series.0[night].condition != Condition::Cut;
            survey.refusal(&series, &series.0[night]).filter(|_| !is_enough).map_or(Ok(()), Err)?;
            chosen.night = Some(series.0[night].place);
            for night in series.chain_across_gaps(night).take(if want == Want::Alone {
                1
            } else {
                usize::MAX
            }) {
                match chosen.add(&mut survey.files[series.0[night].copies[0]], self, salvages) {
                    Err(failure) if salvages && failure.status == Status::Damaged => {
                        report(for_archives(failure, true))
                    }
                    result => result?,
                }
            }
            if chosen.archives.is_empty() {
                Err(Failure::new(Status::Damaged, "no archive is left to salvage"))
            } else {
                Ok(())
            }
        };
        find().map_err(|it| for_archives(it, salvages)).map(|()| chosen)
    }
}

impl Chosen {
    fn add(&mut self, file: &mut Filed, keys: &Keys, salvages: bool) -> Result<(), Failure> {
        self.archives.push(file.archive(keys, salvages)?);
        self.names.push(file.name.clone());
        Ok(())
    }
}

fn failure(error: Error, names: &[String], salvages: bool) -> Failure {
    for_archives(Failure::of_archives(error, names), salvages)
}

fn for_archives(mut failure: Failure, salvages: bool) -> Failure {
    match failure.remedy.take_if(|remedy| remedy.is_to_salvage()) {
        Some(_) if !salvages => failure.remedy(Remedy::SalvageArchive),
        _ => failure,
    }
}

impl Session {
    /// Warns of a notice, or gives the failure that it is.
    pub(super) fn judge(&self, notice: Notice, names: &[String]) -> Option<Failure> {
        let damaged = |message: &dyn std::fmt::Display| Failure::new(Status::Damaged, message);
        match notice {
            Notice::Entry(name, problem @ Problem::Socket) => {
                self.warn(format_args!("{}: {problem}", escape(name)))
            }
            Notice::Mended(number, report) => self.warn_if_mended(Some(&report), &names[number]),
            Notice::Entry(name, problem @ (Problem::Lost | Problem::Older(_))) => {
                return Some(damaged(&problem).about(escape(name)));
            }
            Notice::Entry(name, problem) => {
                let remedy = Remedy::of_entry(&problem, &name);
                return Some(
                    Failure { remedy, ..Failure::new(Status::Incomplete, problem) }
                        .about(escape(name)),
                );
            }
            Notice::Done(name) => self.ui.entry(&escape(name)),
            Notice::Unmatched(pattern) => {
                self.warn(format_args!("{}: this pattern matched nothing", escape(pattern)))
            }
            Notice::Damage(number, fault) => return Some(damaged(&fault).about(&names[number])),
            Notice::IndexLost(number) => {
                let message = "its index is lost, so its deletions, and its entries after the first damage, are unknown";
                return Some(damaged(&message).about(&names[number]));
            }
        }
        None
    }
}
