//! Restoring the files that are patches, and in a salvage, earlier versions of those that are lost.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use sivcrypt_fs::Folder;

use super::ledger::Ticket;
use super::plan::Plan;
use super::tree::Tree;
use crate::catalog::{Catalog, Item, Quality};
use crate::chain::Readers;
use crate::entry::{Entry, Kind, Member};
use crate::error::{Error, Problem};
use crate::patch::rebuild::{Canvas, Job, rebuild};

/// Staged files, of which one is open at a time.
struct Files<'t, 'a> {
    tree: &'t mut Tree<'a>,
    /// Each name, and where its metadata waits.
    staged: Vec<(Vec<u8>, Option<Ticket>)>,
    open: Option<(usize, File)>,
}

impl Files<'_, '_> {
    fn take(&mut self, file: usize) -> Result<File, Error> {
        if let Some((_, open)) = self.open.take_if(|(open, _)| *open == file) {
            return Ok(open);
        }
        self.close()?;
        self.tree.with_staged(("open", &self.staged[file].0), |folder, leaf| {
            folder.open_file(leaf, true)
        })
    }

    /// Some file systems report a failed write only here.
    fn close(&mut self) -> Result<(), Error> {
        let Some((file, open)) = self.open.take() else { return Ok(()) };
        sivcrypt_fs::close(open)
            .map_err(|error| self.tree.failure("write", &self.staged[file].0, error))
    }

    fn at(
        &mut self,
        (file, offset): (usize, u64),
        action: &'static str,
        work: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<(), Error> {
        let mut open = self.take(file)?;
        let result = open.seek(SeekFrom::Start(offset)).and_then(|_| work(&mut open));
        self.open = Some((file, open));
        result.map_err(|error| self.tree.failure(action, &self.staged[file].0, error))
    }
}

impl Canvas for Files<'_, '_> {
    fn describe(&mut self, file: usize, member: &Member) -> Result<(), Error> {
        self.tree.hold(member).map(|ticket| self.staged[file].1 = Some(ticket))
    }

    fn put(&mut self, file: usize, offset: u64, bytes: &[u8]) -> Result<u64, Error> {
        self.at((file, offset), "write", |it| it.write_all(bytes)).map(|()| offset)
    }

    fn get(&mut self, file: usize, at: u64, buffer: &mut [u8]) -> Result<(), Error> {
        self.at((file, at), "read", |it| it.read_exact(buffer))
    }
}

/// Takes what the plan still wants. What is lost for good stays wanted.
pub(super) fn unpack(
    (catalog, readers): (&Catalog, &mut Readers),
    plan: &mut Plan,
    tree: &mut Tree,
) -> Result<(), Error> {
    let files = plan.items().filter(|&item| catalog.entry(item).kind == Kind::File);
    let (mut due, mut lost): (Vec<_>, Vec<_>) =
        files.partition(|&it| catalog.index(it).is_patch(it.row));
    let (mut doomed, mut older) = (BTreeSet::new(), BTreeSet::new());
    loop {
        for item in lost.drain(..) {
            let key = catalog.key(item);
            let before = |&(item, _): &(Item, Quality)| catalog.file_before(&key, item);
            let mut versions = std::iter::successors(catalog.file_before(&key, item), before);
            let found = versions.find(|(it, quality)| {
                *quality != Quality::Partial && !doomed.contains(it) && !*plan.wants(*it)
            });
            if let Some((version, _)) = found {
                plan.replace(item, version);
                older.insert(version);
                due.push(version);
            }
        }
        if due.is_empty() {
            return Ok(());
        }
        let (mut jobs, mut staged) = (Vec::new(), Vec::new());
        for item in due.drain(..) {
            let entry = catalog.entry(item);
            let entry = Entry { name: plan.alias(item).unwrap_or(entry.name), ..entry };
            *plan.wants(item) = tree.reserve(&entry)?;
            if *plan.wants(item) {
                jobs.push(Job::new(item, 0, catalog));
                staged.push((entry.name, None));
            }
        }
        let mut files = Files { tree, staged, open: None };
        rebuild((catalog, readers), &mut jobs, &mut files)?;
        files.close()?;
        for (file, job) in jobs.into_iter().enumerate() {
            let (name, ticket) = files.staged[file].clone();
            let Some(ticket) = ticket.filter(|_| job.failure.is_none()) else {
                files.tree.with_staged(("remove", &name), Folder::remove)?;
                doomed.extend(job.lineage);
                lost.push(job.top);
                continue;
            };
            let (open, mut member) = (files.take(file)?, files.tree.held(ticket)?);
            if older.contains(&job.top) {
                files.tree.report(&name, Problem::Older(catalog.index(job.top).night()));
            }
            member.entry.name = name;
            files.tree.close(open, &member)?;
            *plan.wants(job.top) = false;
        }
    }
}
