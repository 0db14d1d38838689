//! Safe output. After any failure or signal, a name holds its old file or nothing.

mod guard;
mod staged;
mod writer;

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, IsTerminal, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub use guard::Guard;
pub use staged::Staged;
pub use writer::FileWriter;

use crate::args::OutputArgs;
use crate::failure::{Attempt, Failure};
use crate::plan::Destination;
use crate::platform::{self, Standard};

pub const STDOUT: &str = "standard output";

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Binary,
    Armored,
    Plaintext,
    Credential,
}

#[derive(Clone, Copy, PartialEq)]
pub enum IfExists {
    Fail,
    Skip,
    Replace,
}

/// The rules for every output of a run.
pub struct Outputs<'a> {
    pub content: Content,
    pub if_exists: IfExists,
    pub sync: bool,
    pub guard: Guard<'a>,
}

/// Where a destination's bytes really go.
enum Place {
    Stdout,
    Device(PathBuf),
    File(PathBuf),
}

pub struct Output<'a> {
    rules: &'a Outputs<'a>,
    destination: &'a Destination,
    sink: Sink,
}

enum Sink {
    /// With its present length, if it is storage that can be synced.
    Direct(File, Option<u64>),
    Staged(Staged),
}

fn stdout_file() -> Result<File, Failure> {
    platform::standard(Standard::Output)
        .or_cannot("open", STDOUT)?
        .ok_or_else(|| Failure::io("standard output is closed"))
}

/// Stdout, for reports and other text.
pub fn stdout() -> Result<FileWriter<File>, Failure> {
    stdout_file().map(FileWriter::new)
}

/// Refuses a stdout that is closed, or that would add a report to a guarded file.
pub fn check_report(guard: Guard) -> Result<(), Failure> {
    let rules =
        Outputs { content: Content::Armored, if_exists: IfExists::Fail, sync: false, guard };
    rules.check(&Destination::Stdout).map(drop)
}

/// Whether the name ends in `/`, `/.` or `..`, which no file's can.
fn is_folder_name(path: &Path) -> bool {
    let text = path.as_os_str().as_encoded_bytes();
    path.file_name().is_none_or(|name| !text.ends_with(name.as_encoded_bytes()))
}

fn is_storage(metadata: &Metadata) -> bool {
    metadata.is_file() || platform::is_block_device(metadata.file_type())
}

impl<'a> Outputs<'a> {
    pub fn new(args: &OutputArgs, content: Content, guard: Guard<'a>) -> Self {
        let if_exists = match (args.force, args.skip_existing) {
            (true, _) => IfExists::Replace,
            (_, true) => IfExists::Skip,
            _ => IfExists::Fail,
        };
        Self { content, if_exists, sync: !args.no_sync, guard }
    }

    /// Says whether there is anything to write, without creating it.
    pub fn check(&self, destination: &Destination) -> Result<bool, Failure> {
        Ok(self.locate(destination).map_err(|failure| failure.about(destination))?.is_some())
    }

    /// `None` means that the output exists, and is to be skipped.
    pub fn open(&'a self, destination: &'a Destination) -> Result<Option<Output<'a>>, Failure> {
        let sink = match self.locate(destination).map_err(|failure| failure.about(destination))? {
            None => return Ok(None),
            Some(Place::Stdout) => self.direct(stdout_file()?, destination)?,
            Some(Place::Device(path)) => self.direct(
                File::options().write(true).open(path).or_cannot("open", destination)?,
                destination,
            )?,
            Some(Place::File(path)) => {
                Sink::Staged(self.stage(&path, destination).or_cannot("create", destination)?)
            }
        };
        Ok(Some(Output { rules: self, destination, sink }))
    }

    fn locate(&self, destination: &Destination) -> Result<Option<Place>, Failure> {
        let looking = |error| Failure::cannot("look at it", &error);
        let (path, follows_links) = match destination {
            Destination::Stdout => {
                return self.check_direct(&stdout_file()?).map(|_| Some(Place::Stdout));
            }
            Destination::Given(path) if platform::is_device_name(path) => {
                return Ok(Some(Place::Device(path.clone())));
            }
            Destination::Given(path) => (path, true),
            // A link planted in a tree must not steer the output elsewhere.
            Destination::Beside(path) | Destination::Within(path) => (path, false),
        };
        let is_folder =
            || Failure::io("the output is a folder").hint("name a file, or use --output-dir");
        let entry = match fs::symlink_metadata(path) {
            Err(_) if is_folder_name(path) => return Err(is_folder()),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Some(Place::File(path.clone())));
            }
            entry => entry.map_err(looking)?,
        };
        let followed =
            (follows_links && entry.is_symlink()).then(|| fs::metadata(path).ok()).flatten();
        let target = followed.as_ref().unwrap_or(&entry);
        if target.is_dir() {
            return Err(is_folder());
        }
        // Its reader would wait for its writer for ever.
        #[cfg(unix)]
        if std::os::unix::fs::FileTypeExt::is_fifo(&target.file_type()) {
            self.guard.check_path(path)?;
        }
        if (is_storage(target) || target.is_symlink()) && !self.may_overwrite(path)? {
            // Skipping says that the work is done, which naming the input itself cannot mean.
            if matches!(destination, Destination::Given(_)) {
                self.guard.check_path(path)?;
            }
            return Ok(None);
        }
        Ok(Some(match followed {
            _ if !target.is_file() && !target.is_symlink() => Place::Device(path.clone()),
            Some(_) => Place::File(fs::canonicalize(path).map_err(looking)?),
            None => Place::File(path.clone()),
        }))
    }

    /// For a name that is taken. `false` means skip.
    fn may_overwrite(&self, path: &Path) -> Result<bool, Failure> {
        let guarded = || self.guard.check_path(path);
        match self.if_exists {
            IfExists::Skip => Ok(false),
            IfExists::Replace => guarded().map(|()| true),
            IfExists::Fail if self.content == Content::Credential => {
                Err(Failure::io("the file already exists")
                    .hint("keygen never overwrites; choose another name"))
            }
            IfExists::Fail => guarded().and(Err(
                Failure::io("the output already exists").hint("add --force to replace it")
            )),
        }
    }

    /// Returns the file's length, if it is storage.
    fn check_direct(&self, file: &File) -> Result<Option<u64>, Failure> {
        if self.content == Content::Binary && file.is_terminal() {
            return Err(Failure::usage("ciphertext is not written to a terminal")
                .hint("redirect it, or add -o FILE or --armor"));
        }
        let looking = |error| Failure::cannot("look at it", &error);
        let Some(metadata) = platform::metadata(file).map_err(looking)?.filter(is_storage) else {
            return Ok(None);
        };
        self.guard.check(platform::file_id(file).map_err(looking)?)?;
        Ok(Some(metadata.len()))
    }

    fn direct(&self, mut file: File, destination: &Destination) -> Result<Sink, Failure> {
        let len = self.check_direct(&file).map_err(|failure| failure.about(destination))?;
        match len {
            None => platform::grow_pipe(&file),
            // The shell has just made this file, with a mode that is too open for a key.
            Some(0) if self.content == Content::Credential => platform::set_privacy(&file, true),
            // A key never overwrites, even where the shell opened the file at its start.
            Some(_) if self.content == Content::Credential => {
                file.seek(SeekFrom::End(0)).or_cannot("write", destination)?;
            }
            Some(_) => {}
        }
        Ok(Sink::Direct(file, len))
    }

    fn is_private(&self) -> bool {
        matches!(self.content, Content::Plaintext | Content::Credential)
    }

    fn stage(&self, path: &Path, destination: &Destination) -> io::Result<Staged> {
        if matches!(destination, Destination::Within(_)) {
            self.create_folders(staged::folder_of(path))?;
        }
        Staged::create(path)
    }

    fn create_folders(&self, folder: &Path) -> io::Result<()> {
        if folder.is_dir() {
            return Ok(());
        }
        if let Some(parent) = folder.parent().filter(|parent| !parent.as_os_str().is_empty()) {
            self.create_folders(parent)?;
        }
        match platform::create_folder(folder, self.is_private()) {
            Err(_) if folder.is_dir() => Ok(()),
            Ok(()) if self.sync => platform::sync_new_folder(folder),
            result => result,
        }
    }
}

impl Output<'_> {
    pub fn writer(&self) -> FileWriter<&File> {
        match &self.sink {
            Sink::Direct(file, Some(len)) if self.rules.sync => {
                FileWriter::writing_back(file, *len)
            }
            Sink::Staged(staged) if self.rules.sync => FileWriter::writing_back(&staged.file, 0),
            Sink::Direct(file, _) | Sink::Staged(Staged { file, .. }) => FileWriter::new(file),
        }
    }

    /// Syncs and publishes. Dropping an output instead leaves no file.
    pub fn commit(self, modified: Option<SystemTime>) -> Result<(), Failure> {
        let Self { rules, destination, sink } = self;
        let sync = |file: &File| {
            if rules.sync {
                platform::sync_file(file).or_cannot("sync", destination)
            } else {
                Ok(())
            }
        };
        let mut staged = match sink {
            Sink::Direct(file, len) => return len.map_or(Ok(()), |_| sync(&file)),
            Sink::Staged(staged) => staged,
        };
        platform::set_privacy(&staged.file, rules.is_private());
        if let Some(Err(error)) = modified.map(|time| staged.file.set_modified(time)) {
            crate::ui::warn(format_args!(
                "{destination}: cannot keep the modification time: {error}"
            ));
        }
        sync(&staged.file)?;
        if rules.if_exists == IfExists::Replace {
            rules
                .guard
                .add_output(platform::file_id(&staged.file).or_cannot("look at it", destination)?);
        }
        match staged.publish_new(rules.sync) {
            // Judged now, since the name may have been taken during the run.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                let replaces = rules
                    .may_overwrite(staged.path())
                    .map_err(|failure| failure.about(destination))?;
                if replaces { staged.replace(rules.sync) } else { Ok(()) }
            }
            result => result,
        }
        .or_cannot("save", destination)
    }
}
