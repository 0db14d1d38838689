//! What a verb writes.

use std::fs::File;
use std::io::{self, IoSlice, IsTerminal, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use sivcrypt_format::Findings;
use sivcrypt_fs::{
    Access, FileId, FileInfo, FileKind, IfExists, Location, Output, OutputPolicy, Protected, Role,
    Saved,
};

use crate::escape::escape;
use crate::failure::{About, Failure, cannot};
use crate::remedy::Remedy;
use crate::session::Session;

/// An output, with its name in messages.
pub struct Target {
    pub(crate) name: String,
    pub(crate) place: Destination,
}

pub(crate) enum Destination {
    File(Location),
    Open(Arc<File>),
    Writer(Box<dyn Write + Send>),
}

/// What an output holds, which decides who may read it, and whether a terminal may show it.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    /// A binary container.
    Binary,
    /// Armor, reports, and other text that is no secret.
    Text,
    /// What was decrypted.
    Plaintext,
    /// A new key.
    Credential,
}

/// What to do about outputs that exist. With none of these, that is an error.
#[derive(Clone, Copy, Default)]
pub struct OutputOptions {
    /// Replace them. With `update`, that only goes for a decrypted file that is newer than its input.
    pub force: bool,
    /// Leave them.
    pub skip_existing: bool,
    /// Replace those that are out of date.
    pub update: bool,
    /// Do not wait for stable storage.
    pub no_sync: bool,
}

/// The rules for any number of outputs, from any number of threads.
pub struct Outputs {
    pub(crate) policy: OutputPolicy,
    pub(crate) options: OutputOptions,
    content: Content,
    pub(crate) session: Session,
}

/// An output that is being written. Dropped without a commit, it leaves no file.
pub struct Sink {
    /// Its name in messages.
    pub name: String,
    body: Body,
    content: Content,
    session: Session,
}

enum Body {
    File(Box<Output>),
    Writer(Box<dyn Write + Send>),
}

/// What encrypting or decrypting has left.
#[derive(Default)]
#[must_use = "the output must be committed"]
pub struct Transfer {
    /// There is none if the output was skipped.
    pub sink: Option<Sink>,
    /// The plaintext's length.
    pub bytes: u64,
    /// What decrypting found.
    pub findings: Option<Findings>,
    /// What is missing from an output that is kept all the same.
    pub loss: Option<Failure>,
}

impl Target {
    /// A file, a device or a FIFO.
    pub fn path(path: impl AsRef<Path>) -> Self {
        Self::file(escape(path.as_ref()), Location::named(path.as_ref()))
    }

    /// The same, at any location.
    pub fn file(name: String, location: Location) -> Self {
        Self { name, place: Destination::File(location) }
    }

    /// An open file, such as stdout, which is written directly.
    pub fn open(name: String, file: Arc<File>) -> Self {
        Self { name, place: Destination::Open(file) }
    }

    /// Anything else. A commit flushes it.
    pub fn writer(name: String, writer: impl Write + Send + 'static) -> Self {
        Self { name, place: Destination::Writer(Box::new(writer)) }
    }

    pub(crate) fn location(&self) -> Option<&Location> {
        if let Destination::File(location) = &self.place { Some(location) } else { None }
    }

    /// What is known of the file or block device that has its name now.
    pub(crate) fn existing(&self) -> Option<FileInfo> {
        let info = FileInfo::at(self.location()?.path()).ok();
        info.filter(|info| matches!(info.kind, FileKind::File | FileKind::BlockDevice))
    }

    /// The same, open for reading.
    pub(crate) fn open_existing(&self) -> Option<File> {
        self.existing().and_then(|_| self.location()?.open().ok())
    }
}

impl Session {
    /// No output may touch `inputs`, or the session's credentials, even with `force`.
    pub fn outputs(
        &self,
        options: OutputOptions,
        content: Content,
        inputs: impl IntoIterator<Item = FileId>,
    ) -> Outputs {
        let mut protected = Protected::default();
        self.protected_paths().for_each(|path| protected.add_credential(path));
        self.credential_ids.iter().for_each(|&id| protected.add(id, Role::Credential));
        inputs.into_iter().for_each(|id| protected.add(id, Role::Input));
        let is_secret = matches!(content, Content::Plaintext | Content::Credential);
        let if_exists = match options {
            OutputOptions { update: true, force: false, .. } if is_secret => IfExists::UpdateOlder,
            OutputOptions { update: true, .. } => IfExists::Update,
            OutputOptions { force: true, .. } => IfExists::Replace,
            OutputOptions { skip_existing: true, .. } => IfExists::Skip,
            _ => IfExists::Fail,
        };
        let policy = OutputPolicy::new(if is_secret { Access::Private } else { Access::Usual });
        let policy = policy.protect(protected).if_exists(if_exists).sync(!options.no_sync);
        Outputs { policy, options, content, session: self.clone() }
    }
}

impl Outputs {
    /// Refuses what can be seen to fail, without creating anything.
    pub fn check(&self, target: &Target) -> Result<(), Failure> {
        self.is_needed(target, None).map(drop)
    }

    /// Starts an output that is never skipped.
    pub fn create(&self, target: Target) -> Result<Sink, Failure> {
        let name = target.name.clone();
        self.create_unless_skipped(target, None)?.ok_or(sivcrypt_fs::Error::Exists).about(name)
    }

    pub(crate) fn is_needed(
        &self,
        target: &Target,
        modified: Option<SystemTime>,
    ) -> Result<bool, Failure> {
        match &target.place {
            Destination::File(location) => {
                self.policy.is_needed(location, modified).map_err(|it| self.failure(it))
            }
            Destination::Open(file) => self
                .refuse_terminal(file)
                .and_then(|()| Ok(self.policy.check_open(file).map(|_| true)?)),
            Destination::Writer(_) => Ok(true),
        }
        .about(&target.name)
    }

    pub(crate) fn create_unless_skipped(
        &self,
        Target { name, place }: Target,
        modified: Option<SystemTime>,
    ) -> Result<Option<Sink>, Failure> {
        let sink = |body| Sink {
            name: name.clone(),
            body,
            content: self.content,
            session: self.session.clone(),
        };
        let output = match place {
            Destination::File(location) => self.policy.create(&location, modified),
            Destination::Open(file) => self.policy.adopt(file).map(Some),
            Destination::Writer(writer) => return Ok(Some(sink(Body::Writer(writer)))),
        };
        let Some(output) = output.map_err(|error| self.failure(error)).about(&name)? else {
            return Ok(None);
        };
        self.refuse_terminal(output.file()).about(&name)?;
        if self.content == Content::Credential {
            output.prepare_for_secret().map_err(cannot("write")).about(&name)?;
        }
        Ok(Some(sink(Body::File(output.into()))))
    }

    fn refuse_terminal(&self, file: &File) -> Result<(), Failure> {
        if self.content == Content::Binary && file.is_terminal() {
            return Err(
                Failure::usage("ciphertext is not written to a terminal").remedy(Remedy::Redirect)
            );
        }
        Ok(())
    }

    fn failure(&self, error: sivcrypt_fs::Error) -> Failure {
        self.content.failure(error)
    }
}

impl Content {
    /// A new key has neither `force` nor `no_sync`.
    fn failure(self, error: sivcrypt_fs::Error) -> Failure {
        match Failure::from(error) {
            failure if self != Self::Credential => failure,
            failure => failure
                .instead_of(&Remedy::Force, Remedy::ChooseAnotherKeyName)
                .instead_of(&Remedy::NoSync, Remedy::MakeKeyOnAnotherFileSystem),
        }
    }
}

impl Sink {
    /// Whether it is worth keeping for [`commit_all`](Self::commit_all).
    pub fn can_share_sync(&self) -> bool {
        matches!(&self.body, Body::File(output) if output.can_share_sync())
    }

    /// Syncs a file and gives it its name. `false` means that another took the name meanwhile, and
    /// that the options left that one there.
    pub fn commit(self) -> Result<bool, Failure> {
        Self::commit_all(vec![self]).remove(0)
    }

    /// Commits each, and lets files share their syncs.
    pub fn commit_all(sinks: Vec<Self>) -> Vec<Result<bool, Failure>> {
        let (mut outputs, mut rest) = (Vec::new(), Vec::new());
        for Self { name, body, content, session } in sinks {
            let flushed = match body {
                Body::File(output) => {
                    outputs.push(*output);
                    None
                }
                Body::Writer(mut writer) => Some(writer.flush()),
            };
            rest.push((name, content, session, flushed));
        }
        let mut committed = Output::commit_all(outputs).into_iter();
        let conclude = |(name, content, session, flushed): (
            String,
            Content,
            Session,
            Option<io::Result<()>>,
        )| {
            let saved = match flushed {
                Some(flushed) => flushed.map(|()| Saved::default()).map_err(cannot("write")),
                None => committed
                    .next()
                    .expect("each output has a result")
                    .map_err(|it| content.failure(it)),
            }
            .about(&name)?;
            saved.not_kept.iter().for_each(|what| session.warn(format_args!("{name}: {what}")));
            if let Some(end) = saved.end_on_device.filter(|_| content != Content::Plaintext) {
                session.warn(format_args!(
                    "{name}: the device goes on after the output, which ends at byte {end}; \
                     read it back with `head -c {end} DEVICE | sivcrypt decrypt`"
                ));
            }
            Ok(!saved.skipped)
        };
        rest.into_iter().map(conclude).collect()
    }

    pub(crate) fn output(&mut self) -> Option<&mut Output> {
        if let Body::File(output) = &mut self.body { Some(output) } else { None }
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.body {
            Body::File(output) => output,
            Body::Writer(writer) => writer,
        }
    }

    /// Writes a short text, and commits it.
    pub fn save(mut self, text: &str) -> Result<(), Failure> {
        self.write_all(text.as_bytes()).map_err(cannot("write")).about(&self.name)?;
        self.commit().map(drop)
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn write_vectored(&mut self, pieces: &[IoSlice<'_>]) -> io::Result<usize> {
        self.writer().write_vectored(pieces)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}

impl Transfer {
    /// Commits the output, and gives its length unless it was skipped. A loss is an error.
    pub fn commit(self) -> Result<Option<u64>, Failure> {
        let is_saved = self.sink.map_or(Ok(false), Sink::commit)?;
        self.loss.map_or(Ok(is_saved.then_some(self.bytes)), Err)
    }
}
