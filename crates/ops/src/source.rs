//! What a verb reads.

use std::fs::File;
use std::io::{self, IoSliceMut, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sivcrypt_format::{Container, Input, ReadAt};
use sivcrypt_fs::{FileId, FileInfo, FileKind, InputFile, Location, Reading};

use crate::escape::escape;
use crate::failure::{About, Failure};
use crate::session::Session;
use crate::ui::Ui;

/// An input, with its name in messages. Nothing is opened or read until a verb needs it.
pub struct Source {
    pub(crate) name: String,
    place: Origin,
}

enum Origin {
    File(Location),
    Open(File),
    Stream { reader: Box<dyn Read + Send>, is_pipe: bool },
    Positioned(Input<'static>),
    Folder(Vec<Shelved>),
}

/// A file in a folder. Times are seconds since 1970.
#[derive(Clone)]
pub struct Shelved {
    /// Its name in messages.
    pub name: String,
    /// Its name in the folder.
    pub leaf: String,
    /// If it is on this machine.
    pub path: Option<PathBuf>,
    /// Its length.
    pub size: u64,
    /// Its time of modification.
    pub modified: Option<i64>,
    /// When its status last changed, which an upload cannot set.
    pub changed: Option<i64>,
    /// Opens it, as often as is needed.
    pub open: Arc<dyn Fn() -> Result<Source, Failure> + Send + Sync>,
}

pub(crate) struct Opened {
    pub body: Body,
    /// For a regular file with a name.
    pub info: Option<FileInfo>,
    /// Whether its writer can have died unseen.
    pub is_pipe: bool,
}

pub(crate) enum Body {
    Positioned(Input<'static>),
    Stream(Box<dyn Read + Send>),
}

impl Source {
    /// A file, a device or a FIFO.
    pub fn path(path: impl AsRef<Path>) -> Self {
        Self::file(escape(path.as_ref()), Location::named(path.as_ref()))
    }

    /// The same, at any location.
    pub fn file(name: String, location: Location) -> Self {
        Self { name, place: Origin::File(location) }
    }

    /// An open file, such as stdin, from its position on.
    pub fn open(name: String, file: File) -> Self {
        Self { name, place: Origin::Open(file) }
    }

    /// Anything that is read once. A pipe's end, unlike others, may mean that its writer has died.
    pub fn stream(name: String, reader: impl Read + Send + 'static, is_pipe: bool) -> Self {
        Self { name, place: Origin::Stream { reader: Box::new(reader), is_pipe } }
    }

    /// Anything that can be read at any position.
    pub fn positioned(name: String, bytes: impl ReadAt + Send + 'static) -> Self {
        Self { name, place: Origin::Positioned(Input::positioned(bytes)) }
    }

    /// A folder of archives in another kind of store. A folder's [`path`](Self::path) does too.
    pub fn folder(name: String, files: Vec<Shelved>) -> Self {
        Self { name, place: Origin::Folder(files) }
    }

    /// Whether it is a folder of either kind.
    pub fn is_folder(&self) -> bool {
        matches!(self.place, Origin::Folder(_))
            || self.location().is_some_and(|it| it.path().is_dir())
    }

    pub(crate) fn into_listing(self) -> Result<Vec<Shelved>, Box<Self>> {
        if let Origin::Folder(files) = self.place { Ok(files) } else { Err(self.into()) }
    }

    /// The file that it names, for [`Session::outputs`].
    pub fn id(&self) -> Option<FileId> {
        FileInfo::at(self.location()?.path()).ok().map(|info| info.id)
    }

    /// Reads its header.
    pub fn container(
        self,
        session: &Session,
        salvages: bool,
    ) -> Result<Container<'static>, Failure> {
        let name = self.name.clone();
        Container::open(self.input(session)?.salvage(salvages)).about(name)
    }

    pub(crate) fn location(&self) -> Option<&Location> {
        if let Origin::File(location) = &self.place { Some(location) } else { None }
    }

    /// Opening a FIFO waits for its writer.
    pub(crate) fn may_block(&self) -> bool {
        self.location().is_some_and(|it| !it.path().is_file())
    }

    pub(crate) fn input(self, session: &Session) -> Result<Input<'static>, Failure> {
        Ok(self.start(session, Reading::Container)?.body.into())
    }

    pub(crate) fn start(self, session: &Session, reading: Reading) -> Result<Opened, Failure> {
        let ui = session.ui.clone();
        let stream = |reader, info, is_pipe| Opened {
            body: Body::Stream(Box::new(Counted(reader, session.ui.clone()))),
            info,
            is_pipe,
        };
        let file = match self.place {
            Origin::File(location) => InputFile::open(&location),
            Origin::Open(file) => InputFile::adopt(file),
            Origin::Folder(_) => Err(sivcrypt_fs::Error::InputIsFolder),
            Origin::Stream { reader, is_pipe } => return Ok(stream(reader, None, is_pipe)),
            Origin::Positioned(input) => {
                return Ok(Opened { body: Body::Positioned(input), info: None, is_pipe: false });
            }
        }
        .about(&self.name)?;
        let is_file = file.info().kind == FileKind::File;
        let info = Some(file.info()).filter(|_| is_file && file.is_named());
        if !file.has_true_size() {
            return Ok(stream(Box::new(file.into_stream()), info, !is_file));
        }
        let input =
            file.into_positioned(reading, move |count| ui.progress(count)).about(&self.name)?;
        Ok(Opened { body: Body::Positioned(input), info, is_pipe: false })
    }
}

impl From<Body> for Input<'_> {
    fn from(body: Body) -> Self {
        match body {
            Body::Positioned(input) => input,
            Body::Stream(reader) => Input::stream(reader),
        }
    }
}

struct Counted(Box<dyn Read + Send>, Arc<dyn Ui>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_vectored(&mut [IoSliceMut::new(buffer)])
    }

    /// An idle pipe is interrupted now and then, and can be cancelled too.
    fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        let result = self.0.read_vectored(buffers);
        self.1.progress(*result.as_ref().unwrap_or(&0)).and(result)
    }
}
