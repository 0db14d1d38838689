//! Storing trees.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IoSlice, Read, Write};
use std::path::{Path, PathBuf};

use sivcrypt_archive::{Error, Packed, Packer};
use sivcrypt_format::{Container, Input};
use sivcrypt_fs::{FileId, FileInfo, FileKind};

use super::state::State;
use crate::credentials::given::Given;
use crate::credentials::locks::Locks;
use crate::environment;
use crate::escape::escape;
use crate::failure::{About, Failure, Status, cannot};
use crate::remedy::Remedy;
use crate::target::{OutputOptions, Sink, Target};
use crate::ui::Ui;

/// What goes into an archive. The fields are those of [`Packer`].
#[derive(Default)]
#[allow(missing_docs)]
pub struct PackOptions {
    pub paths: Vec<PathBuf>,
    /// What relative paths start from.
    pub directory: PathBuf,
    pub exclude: Vec<OsString>,
    /// Files with a pattern on each line.
    pub exclude_from: Vec<Given>,
    pub one_file_system: bool,
    pub solid: bool,
    pub verbose: bool,
    /// The file that keeps the state. It advances only once the archive is known to be stored.
    pub snapshot: Option<PathBuf>,
    pub force: bool,
    pub no_sync: bool,
}

impl Locks {
    /// Writes and commits an archive, for which the locks need a level of compression, if only 0.
    /// A file that changes, vanishes or cannot be read goes to `report`, and is no error.
    pub fn pack(
        &self,
        mut options: PackOptions,
        target: Target,
        report: &mut dyn FnMut(Failure),
    ) -> Result<Packed, Failure> {
        if !self.has_frames {
            return Err(Failure::usage("the locks of an archive need compress or pad"));
        }
        let name = target.name.clone();
        let failed = |error| match error {
            Error::Output(error) => Failure::from(error).about(&name),
            error => Failure::of_archives(error, &[]),
        };
        let packer = Packer::within(&options.directory, &options.paths).map_err(failed)?;
        let mut packer = packer
            .one_file_system(options.one_file_system)
            .solid(options.solid)
            .verbose(options.verbose);
        for list in std::mem::take(&mut options.exclude_from) {
            let (name, text) = read_list(list)?;
            packer = packer.exclude_list(name, &text);
        }
        let packer = options.exclude.iter().fold(packer, Packer::exclude);
        packer.check().map_err(failed)?;
        let rules = OutputOptions {
            force: options.force,
            no_sync: options.no_sync,
            ..OutputOptions::default()
        };
        let outputs = self.session.outputs(rules, self.content(), options.input_at(&target)?);

        outputs.check(&target)?;
        options.snapshot.as_deref().map_or(Ok(()), State::check)?;
        let encryptor = self.encryptor()?;
        let own = [
            self.seed_path.clone(),
            environment::default_seed_file(),
            sivcrypt_fs::counter_path(),
            options.snapshot.clone(),
        ];
        let own = own.into_iter().flatten().chain(target.location().map(|it| it.path().into()));
        let mut packer = own.fold(packer, Packer::leave_out);
        let replaces_archive =
            target.open_existing().is_some_and(|file| may_be_an_archive(Input::from(file)))
                || target.existing().is_some_and(|it| {
                    it.kind == FileKind::BlockDevice || target.open_existing().is_none()
                });
        let mut sink = outputs.create(target)?;
        // Held only from here: where files take no locks, it and the seed may need the same folder's.
        let open =
            |path| State::open(path, &mut sink, replaces_archive, !options.no_sync, &self.session);
        let mut state = options.snapshot.as_deref().map(open).transpose()?;
        if let Some(state) = &mut state {
            packer = packer.snapshot(state.earlier.take());
        }
        packer = sink
            .output()
            .into_iter()
            .fold(packer, |packer, output| packer.leave_out_open(output.file()));

        let writer = encryptor.writer(Counted(&mut sink, &*self.session.ui)).about(&name)?;
        let notify = |notice| self.session.judge(notice, &[]).into_iter().for_each(&mut *report);
        let mut packed = packer.pack(writer, notify).map_err(failed)?;
        sink.commit()?;
        if let (Some(state), Some(snapshot)) = (state, packed.snapshot.take()) {
            state
                .save(snapshot, &self.session)
                .map_err(|it| it.remedy(Remedy::NextIncrementIsLarger))?;
        }
        Ok(packed)
    }
}

impl PackOptions {
    /// The input that `target` would replace. `*` may name the last run's archive, which it may.
    fn input_at(&self, target: &Target) -> Result<Option<FileId>, Failure> {
        let absolute =
            |path: &Path| std::path::absolute(path).map_err(cannot("open")).about(escape(path));
        if let (Some(state), Some(output)) = (&self.snapshot, target.location())
            && absolute(state)? == absolute(output.path())?
        {
            return Err(Failure::usage("the archive and the snapshot's state need two names"));
        }
        let Some(output) = target.existing().filter(|it| it.kind == FileKind::File) else {
            return Ok(None);
        };
        let is_named = self
            .paths
            .iter()
            .map(|it| self.directory.join(it))
            .chain(self.snapshot.clone())
            .any(|path| FileInfo::at(&path).is_ok_and(|it| it.id == output.id));
        let is_earlier_output = || target.location().is_some_and(sivcrypt_fs::may_be_a_container);
        Ok((is_named && !is_earlier_output()).then_some(output.id))
    }
}

fn read_list(list: Given) -> Result<(PathBuf, Vec<u8>), Failure> {
    const MOST_BYTES: usize = 1 << 20;
    let (name, file) = match list {
        Given::File(path) => {
            (path.clone(), File::open(&path).map_err(cannot("open")).about(escape(path))?)
        }
        Given::Open(name, file) => (name.into(), file),
        _ => return Err(Failure::usage("patterns must come from a file")),
    };
    let mut text = Vec::new();
    file.take(MOST_BYTES as u64 + 1)
        .read_to_end(&mut text)
        .map_err(cannot("read"))
        .about(escape(&name))?;
    if text.len() > MOST_BYTES {
        return Err(Failure::new(Status::Limit, "a file of patterns is limited to 1 MiB")
            .about(escape(name)));
    }
    Ok((name, text))
}

fn may_be_an_archive(input: Input) -> bool {
    match Container::open(input) {
        Ok(container) => container.header().has_frames(),
        Err(sivcrypt_format::Error::NotSivcrypt(_)) => false,
        Err(_) => true,
    }
}

struct Counted<'a>(&'a mut Sink, &'a dyn Ui);

impl Write for Counted<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_vectored(&[IoSlice::new(bytes)])
    }

    fn write_vectored(&mut self, pieces: &[IoSlice<'_>]) -> io::Result<usize> {
        let count = self.0.write_vectored(pieces)?;
        self.1.progress(count).map(|()| count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
