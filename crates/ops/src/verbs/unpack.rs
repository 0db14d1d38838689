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

/// How to restore a tree. The fields are those of [`Unpacker`].
#[derive(Default)]
#[allow(missing_docs)]
pub struct UnpackOptions {
    pub directory: PathBuf,
    pub only: Vec<OsString>,
    pub salvage: bool,
    pub numeric_owner: bool,
    pub force: bool,
    pub no_sync: bool,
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
        report: &mut (dyn FnMut(Failure) + Send),
    ) -> Result<Unpacked, Failure> {
        let unpacker = Unpacker::new().replace(options.force).numeric_owner(options.numeric_owner).sync(!options.no_sync);
        let paths = archives.iter().filter_map(|archive| Some(archive.location()?.path().into()));
        let unpacker = self.session.protected_paths().chain(paths).fold(unpacker, Unpacker::spare);
        let unpacker = options.only.iter().fold(unpacker, Unpacker::only);
        let (names, unlocked) = self.unlock_all(archives, options.salvage)?;
        let notify = |notice| self.session.judge(notice, &names).into_iter().for_each(&mut *report);
        unpacker.unpack(unlocked, &options.directory, notify).map_err(|error| failure(error, &names, options.salvage))
    }

    fn unlock_all(&self, archives: Vec<Source>, salvages: bool) -> Result<(Vec<String>, Vec<Unlocked<'static>>), Failure> {
        let unlock = |archive: Source| {
            let (name, container) = (archive.name.clone(), archive.container(&self.session, salvages));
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
            Notice::Entry(name, problem @ Problem::Socket) => self.warn(format_args!("{}: {problem}", escape(name))),
            Notice::Mended(number, report) => self.warn_if_mended(Some(&report), &names[number]),
            Notice::Entry(name, problem @ Problem::Lost) => return Some(damaged(&problem).about(escape(name))),
            Notice::Entry(name, problem) => return Some(Failure::new(Status::Incomplete, problem).about(escape(name))),
            Notice::Damage(number, fault) => return Some(damaged(&fault).about(&names[number])),
            Notice::IndexLost(number) => {
                let message = "its index is lost, so its deletions, and its entries after the first damage, are unknown";
                return Some(damaged(&message).about(&names[number]));
            }
        }
        None
    }
}
