//! Storing trees.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IoSlice, Read, Write};
use std::path::{Path, PathBuf};

use sivcrypt_archive::{Continuation, Error, Notice, Packed, Packer};
use sivcrypt_fs::{FileId, FileInfo, FileKind, FileTrace};

use super::state::{Circumstances, Replaced, State};
use crate::clock;
use crate::consumer::Consumer;
use crate::credentials::given::Given;
use crate::credentials::locks::Locks;
use crate::environment;
use crate::escape::escape;
use crate::failure::{About, Failure, Status, cannot};
use crate::shelf::{self, FolderShelf, Shelf};
use crate::target::{OutputOptions, Outputs, Sink, Target};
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
    /// Starts a new chain in the same series.
    pub full: bool,
    /// Goes on with the chain, even under other locks.
    pub same_chain: bool,
    pub whole_files: bool,
    pub recheck: bool,
    pub force: bool,
    pub no_sync: bool,
}

/// Where an archive goes. All but a file need a state, and name the archive themselves.
pub enum Delivery {
    /// A file, a device or a pipe.
    File(Target),
    /// A folder that holds the chain. If it does not, the archive is a full one.
    Folder(PathBuf),
    /// A folder that an uploader empties.
    Outbox(PathBuf),
    /// A program and its arguments, in which `{}` becomes the name.
    Command(Vec<OsString>),
    /// Another kind of store, and whether it holds the chain.
    Store(Box<dyn Shelf + Send>, bool),
}

impl Locks {
    /// Writes and commits an archive, for which the locks need a level of compression, if only 0,
    /// and gives its name too. A file that changes, vanishes or cannot be read goes to `report`, and
    /// is no error.
    pub fn pack(
        &self,
        mut options: PackOptions,
        delivery: Delivery,
        report: &mut dyn FnMut(Failure),
    ) -> Result<(Packed, String), Failure> {
        if !self.has_frames {
            return Err(Failure::usage("the locks of an archive need compress or pad"));
        }
        let mut packer = options.packer(self)?;
        let (target, mut shelf, checks_shelf): (_, Option<Box<dyn Shelf>>, _) = match delivery {
            Delivery::File(target) => (Some(target), None, false),
            Delivery::Folder(path) => (None, Some(Box::new(FolderShelf(path))), true),
            Delivery::Outbox(path) => (None, Some(Box::new(FolderShelf(path))), false),
            Delivery::Command(line) => (
                None,
                Some(Box::new(Consumer::new(line, self.session.secret_variables.clone())?)),
                false,
            ),
            Delivery::Store(store, holds_chain) => (None, Some(store), holds_chain),
        };
        if options.snapshot.is_none()
            && (shelf.is_some()
                || options.full
                || options.same_chain
                || options.whole_files
                || options.recheck)
        {
            return Err(Failure::usage("this needs a snapshot's state"));
        }
        let rules = OutputOptions {
            force: options.force && shelf.is_none(),
            no_sync: options.no_sync,
            ..OutputOptions::default()
        };
        let input = target.as_ref().map(|it| options.input_at(it)).transpose()?.flatten();
        let outputs = self.session.outputs(rules, self.content(), input);
        target.iter().try_for_each(|it| outputs.check(it))?;
        options.snapshot.as_deref().map_or(Ok(()), State::check)?;
        let encryptor = self.encryptor()?;

        let named = target.as_ref().and_then(Target::location).map(|it| it.path().into());
        let own = [
            self.seed_path.clone(),
            environment::default_seed_file(),
            sivcrypt_fs::counter_path(),
            options.snapshot.clone(),
            named,
        ];
        packer = own.into_iter().flatten().fold(packer, Packer::leave_out);
        let mut replaced = target.as_ref().map(Replaced::by).unwrap_or_default();
        let mut sink = target.map(|it| outputs.create(it)).transpose()?;
        if let Some(output) = sink.as_mut().and_then(Sink::output) {
            packer = packer.leave_out_open(output.file());
            if !output.is_staged()
                && FileInfo::of(output.file()).is_ok_and(|it| it.kind == FileKind::File)
            {
                replaced =
                    FileTrace::of(output.file()).map_or(Replaced::Unknown, Replaced::Emptied);
            }
        }
        let mut notify =
            |notice| self.session.judge(notice, &[]).into_iter().for_each(&mut *report);
        let Some(path) = &options.snapshot else {
            let mut sink = sink.expect("only a file needs no state");
            let name = sink.name.clone();
            let writer = encryptor.writer(Counted(&mut sink, &*self.session.ui)).about(&name)?;
            let packed = packer.pack(writer, notify).map_err(failed(&name))?;
            return sink.commit().map(|_| (packed, name));
        };
        // Held only from here: where files take no locks, it and the seed may need the same folder's.
        let run = Circumstances {
            full: options.full,
            same_chain: options.same_chain,
            replaced: (replaced, sink.as_ref().map_or("", |it| &it.name)),
            shelf: shelf.as_deref(),
            checks_shelf,
            syncs: !options.no_sync,
        };
        let state = State::reserve(path, encryptor, &run, &self.session)?;
        self.pack_next(packer, state, (sink, shelf.as_deref_mut(), &outputs), &mut notify)
    }

    /// There is either a sink or a shelf.
    fn pack_next(
        &self,
        packer: Packer,
        mut state: State,
        (sink, mut shelf, outputs): (Option<Sink>, Option<&mut (dyn Shelf + 'static)>, &Outputs),
        notify: &mut dyn FnMut(Notice),
    ) -> Result<(Packed, String), Failure> {
        let about =
            [&state.snapshot.series.unwrap_or_default()[..], &state.snapshot.runs.to_le_bytes()]
                .concat();
        let secret = state.encryptor.new_secret(&about)?;
        let (place, next) = (
            state.snapshot.place(&secret, clock::now()),
            state.successor(!outputs.options.no_sync)?,
        );
        let mut sink = match &mut shelf {
            Some(shelf) => outputs.create(shelf.start(&shelf::name_of(&place))?)?,
            None => sink.expect("without a shelf there is a sink"),
        };
        let name = sink.name.clone();
        let is_storage = |it: FileInfo| matches!(it.kind, FileKind::File | FileKind::BlockDevice);
        let file =
            sink.output().map(|it| it.file()).filter(|it| FileInfo::of(it).is_ok_and(is_storage));
        file.into_iter().for_each(|file| state.note_output(file));
        let (has_file, is_confirmed) = (file.is_some(), file.is_some() || shelf.is_some());
        if !is_confirmed {
            self.session.warn(format_args!(
                "{}: it does not advance, since nothing confirms that {name} keeps the archive; write that to a file, or use --to-command",
                state.name
            ));
        }
        let (mut kept, mut dropped) = (next.file(), io::sink());
        let continuation = Continuation {
            snapshot: &state.snapshot,
            file: state.locked.file(),
            next: if is_confirmed { &mut kept } else { &mut dropped },
            place,
            secret: &secret,
        };
        let writer = state.encryptor.writer(Counted(&mut sink, &*self.session.ui)).about(&name)?;
        let packer = packer.leave_out_series(shelf::short(&place.series) + "-");
        let (packed, written) =
            packer.pack_next(writer, continuation, notify).map_err(failed(&name))?;
        sink.commit()?;
        shelf.as_mut().map_or(Ok(()), |it| it.confirm())?;
        if is_confirmed {
            state.advance((next, written), &self.session)?;
        }
        Ok((packed, if has_file || !is_confirmed { name } else { shelf::name_of(&place) }))
    }
}

fn failed(output: &str) -> impl Fn(Error) -> Failure {
    move |error| match error {
        Error::Output(error) => Failure::from(error).about(output),
        error => Failure::of_archives(error, &[]),
    }
}

impl PackOptions {
    fn packer(&mut self, locks: &Locks) -> Result<Packer, Failure> {
        let packer = Packer::within(&self.directory, &self.paths).map_err(failed(""))?;
        let packer =
            packer.one_file_system(self.one_file_system).solid(self.solid).verbose(self.verbose);
        // A patch's size tells of the content, as compression does.
        let mut packer =
            packer.whole_files(self.whole_files || !locks.compresses).recheck(self.recheck);
        for list in std::mem::take(&mut self.exclude_from) {
            let (name, text) = read_list(list)?;
            packer = packer.exclude_list(name, &text);
        }
        let packer = self.exclude.iter().fold(packer, Packer::exclude);
        packer.check().map_err(failed("")).map(|()| packer)
    }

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
