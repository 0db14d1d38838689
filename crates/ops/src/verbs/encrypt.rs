//! Encrypting: a whole input, what is written piece by piece, or a run of a log.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use sivcrypt_format::{Container, Error, Input, LogWriter, Writer};
use sivcrypt_fs::{LogFile, Reading};

use super::update;
use crate::credentials::locks::Locks;
use crate::failure::{About, Failure};
use crate::remedy::Remedy;
use crate::source::{Body, Source};
use crate::target::{Outputs, Sink, Target, Transfer};

impl Locks {
    /// Encrypts on `threads` threads, or with 0 on as many as serve.
    pub fn encrypt(
        &self,
        source: Source,
        target: Target,
        outputs: &Outputs,
        threads: usize,
    ) -> Result<Transfer, Failure> {
        let (name, location) = (source.name.clone(), source.location().cloned());
        if source.may_block() {
            outputs.check(&target)?;
        }
        // A file is opened before folders are made for it.
        let mut opened = source.start(&self.session, Reading::Plaintext)?;
        let modified = opened.info.and_then(|info| info.modified_time());
        let mut is_stale = false;
        if outputs.options.update
            && let (Some(location), Some(info), Some(existing)) =
                (&location, &opened.info, target.existing())
            && existing.may_have_time_of(info)
        {
            let (encryptor, output) = (self.encryptor()?, target.open_existing());
            is_stale = !output.is_some_and(|output| {
                update::is_container_current(&output, encryptor, (location, info))
            });
        }
        let at_risk = (opened.is_pipe && has_content(&target)).then(|| target.name.clone());
        let Some(mut sink) =
            outputs.create_unless_skipped(target, modified.filter(|_| !is_stale))?
        else {
            return Ok(Transfer::default());
        };
        let encryptor = self.encryptor()?.with_threads(threads);
        if let (Some(output), Body::Stream(pipe)) = (at_risk, &mut opened.body) {
            refuse_empty(pipe, &output).about(&name)?;
        }
        let result = encryptor.encrypt(opened.body.into(), &mut sink);
        let bytes = result.map_err(|error| Failure::in_transfer(error, name, &sink.name))?;
        if let Some(output) = sink.output().filter(|_| outputs.options.update) {
            update::note_recipients(output.file(), &encryptor);
            if is_stale {
                output.replace_with_time(modified);
            }
        }
        Ok(Transfer { sink: Some(sink), bytes, ..Transfer::default() })
    }

    /// Starts a file. Commit what its `finish` gives back.
    pub fn writer(&self, target: Target, outputs: &Outputs) -> Result<Writer<Sink>, Failure> {
        let (name, sink) = (target.name.clone(), outputs.create(target)?);
        self.encryptor()?.writer(sink).about(name)
    }

    /// Starts a run of the log at `path`, which is made if need be.
    pub fn append(
        &self,
        name: &str,
        path: &Path,
        outputs: &Outputs,
    ) -> Result<LogWriter<LogFile>, Failure> {
        self.check_for_log()?;
        if let Ok(existing) = File::open(path) {
            outputs.policy.check_open(&existing).about(name)?;
        }
        let file = LogFile::open(path, !outputs.options.no_sync).about(name)?;
        self.encryptor()?.log_writer(file.end(), file).about(name)
    }

    /// Starts a new log in what cannot be appended to, such as a pipe.
    pub fn start_log(&self, target: Target, outputs: &Outputs) -> Result<LogWriter<Sink>, Failure> {
        self.check_for_log()?;
        let (name, sink) = (target.name.clone(), outputs.create(target)?);
        self.encryptor()?.log_writer(Default::default(), sink).about(name)
    }

    fn check_for_log(&self) -> Result<(), Failure> {
        if self.suits_logs { Ok(()) } else { Err(Error::NotForLogs.into()) }
    }
}

/// An encrypted nothing is no content.
fn has_content(target: &Target) -> bool {
    const SMALL: u64 = 1 << 20;
    let is_nothing = |file: File| {
        Container::open(Input::positioned(file)).and_then(Container::claimed_len).ok() == Some(0)
    };
    target.existing().is_some_and(|info| match (info.kind, info.len) {
        (sivcrypt_fs::FileKind::File, 0) => false,
        (sivcrypt_fs::FileKind::File, ..SMALL) => !target.open_existing().is_some_and(is_nothing),
        _ => true,
    })
}

/// A producer that dies at once leaves an empty pipe, and nothing else shows it.
fn refuse_empty(pipe: &mut Box<dyn Read + Send>, output: &str) -> Result<(), Failure> {
    let mut first = zeroize::Zeroizing::new([0]);
    match pipe.read_exact(&mut *first) {
        Ok(()) => {
            *pipe = Box::new(
                io::Cursor::new(first).chain(std::mem::replace(pipe, Box::new(io::empty()))),
            )
        }
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            let message = format!(
                "it is empty, as after a producer that failed, so {output} is left as it is"
            );
            return Err(Failure::io(message).remedy(Remedy::RemoveToEmpty));
        }
        Err(error) => return Err(Failure::cannot("read", error)),
    }
    Ok(())
}
