//! Listing and restoring a chain of archives.

use std::ffi::OsString;
use std::path::PathBuf;

use sivcrypt_archive::{Error, Listing, Notice, Problem, Unpacked, Unpacker};
use sivcrypt_format::Unlocked;

use crate::credentials::keys::Keys;
use crate::escape::escape;
use crate::failure::{About, Failure, Status};
use crate::remedy::Remedy;
use crate::session::Session;
use crate::source::Source;
use crate::target::{Content, OutputOptions, Target};

/// How to restore a tree. The fields are those of [`Unpacker`].
#[derive(Default)]
#[allow(missing_docs)]
pub struct UnpackOptions {
    pub directory: PathBuf,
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

impl Keys {
    /// The tree that a full archive and its increments describe.
    pub fn list(&self, archives: Vec<Source>) -> Result<Listing, Failure> {
        let (names, unlocked) = self.unlock_all(archives, false)?;
        let mut listing = Listing::read(unlocked).map_err(|error| failure(error, &names, false))?;
        listing.notices.drain(..).for_each(|notice| drop(self.session.judge(notice, &names)));
        Ok(listing)
    }

    /// Restores that tree. What is lost, or not restored exactly, goes to `report`, and is no error.
    pub fn unpack(
        &self,
        archives: Vec<Source>,
        options: &UnpackOptions,
        report: &mut dyn FnMut(Failure),
    ) -> Result<Unpacked, Failure> {
        let paths = archives.iter().filter_map(|archive| Some(archive.location()?.path().into()));
        let unpacker =
            self.session.protected_paths().chain(paths).fold(options.unpacker(), Unpacker::spare);
        let (names, unlocked) = self.unlock_all(archives, options.salvage)?;
        let notify = |notice| self.session.judge(notice, &names).into_iter().for_each(&mut *report);
        let unpacked = unpacker
            .unpack(unlocked, &options.directory, notify)
            .map_err(|error| failure(error, &names, options.salvage))?;
        if let (count, Some(first)) = (unpacked.strangers, &unpacked.first_stranger) {
            let (names, first) = (if count == 1 { "name is" } else { "names are" }, escape(first));
            self.session.warn(format_args!(
                "in the restored folders, {count} {names} not from the archive, such as {first}"
            ));
        }
        Ok(unpacked)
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
        let (names, unlocked) = self.unlock_all(archives, false)?;
        let notify = |notice| self.session.judge(notice, &names).into_iter().for_each(&mut *report);
        let len =
            options.unpacker().extract(unlocked, &mut sink, notify).map_err(
                |error| match error {
                    Error::Output(error) => Failure::from(error).about(&sink.name),
                    error => failure(error, &names, false),
                },
            )?;
        sink.commit().map(|_| len)
    }

    fn unlock_all(
        &self,
        archives: Vec<Source>,
        salvages: bool,
    ) -> Result<(Vec<String>, Vec<Unlocked<'static>>), Failure> {
        let unlock = |archive: Source| {
            let (name, container) =
                (archive.name.clone(), archive.container(&self.session, salvages));
            let unlocked = container.and_then(|container| self.unlock(container).about(&name));
            unlocked.map(|unlocked| (name, unlocked)).map_err(|it| for_archives(it, salvages))
        };
        archives.into_iter().map(unlock).collect()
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
            Notice::Entry(name, problem @ Problem::Lost) => {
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
