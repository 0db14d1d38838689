//! `encrypt --log`.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use sivcrypt_format::{Encryptor, Error, LogEnd, LogWriter};
use sivcrypt_fs::{FileInfo, FileKind, LogFile, Output, PipeReader};
use zeroize::Zeroizing;

use crate::failure::Failure;
use crate::output::Outputs;
use crate::plan::job::{Destination, Job, Origin};
use crate::platform::arrivals::{Arrival, Arrivals};
use crate::{input, stdio};

const READ_SIZE: usize = 256 * 1024;

/// A log that is ready for its run.
pub struct OpenLog<'a> {
    input: File,
    target: Target,
    origin: &'a Origin,
    destination: &'a Destination,
}

enum Target {
    File(LogFile),
    /// A pipe, where the run is the start of a log.
    Stream(Box<Output>),
}

impl<'a> OpenLog<'a> {
    pub fn new(
        job: &'a Job,
        destination: &'a Destination,
        outputs: &Outputs,
        sync: bool,
    ) -> Result<Self, Failure> {
        let origin = &job.origin;
        let (input, kind) = input::open_live(origin)?;
        if kind == FileKind::Folder {
            return Err(Failure::usage("a log takes a pipe or a file, not a folder").about(origin));
        }
        // A file behind `>>` is opened anew, since the run must know how it ends.
        let (path, info) = match destination {
            Destination::File(location) => (location.path(), FileInfo::at(location.path())),
            Destination::Stdout => (Path::new("/dev/stdout"), FileInfo::of(&*stdio::stdout()?)),
        };
        let target = match info.map(|info| info.kind) {
            Ok(FileKind::File) | Err(_) if cfg!(windows) && destination.path().is_none() => {
                return Err(Failure::usage("on Windows a log cannot be redirected to a file")
                    .hint("use -o FILE"));
            }
            Ok(FileKind::File) | Err(_) => {
                Target::File(outputs.append_to_log(path, destination, sync)?)
            }
            _ => Target::Stream(
                outputs.create(destination, None)?.expect("a log skips nothing").into(),
            ),
        };
        Ok(Self { input, target, origin, destination })
    }

    pub fn write(self, encryptor: &Encryptor, interval: Duration) -> Result<(), Failure> {
        let failed = |error| Failure::in_transfer(error, self.origin, self.destination);
        let about_output = |error| Failure::from(error).about(self.destination);
        match self.target {
            Target::File(file) => {
                let run = encryptor.log_writer(file.end(), file);
                let file = run.and_then(|run| copy(&self.input, run, interval)).map_err(failed)?;
                file.close().map_err(about_output)
            }
            Target::Stream(output) => {
                let run = encryptor.log_writer(LogEnd::default(), output);
                let output =
                    run.and_then(|run| copy(&self.input, run, interval)).map_err(failed)?;
                output.commit().map(drop).map_err(about_output)
            }
        }
    }
}

/// Copies until the input ends or a signal asks to stop, and finishes the run.
fn copy<W: Write>(mut input: &File, mut run: LogWriter<W>, interval: Duration) -> Result<W, Error> {
    let reading = |error: io::Error| Error::Read(error.into());
    let writing =
        |error: io::Error| error.downcast().unwrap_or_else(|error| Error::Write(error.into()));
    // Only for its larger pipe: its reads would wake up while the input is idle.
    PipeReader::new(input);
    let arrivals = Arrivals::watch().map_err(reading)?;
    let mut buffer = Zeroizing::new(vec![0; READ_SIZE]);
    let (mut deadline, mut left) = (None, None::<u64>);
    while left != Some(0) {
        match left
            .map_or_else(|| arrivals.next(input, deadline), |_| Ok(Arrival::Input))
            .map_err(reading)?
        {
            Arrival::Stop(arrived) => left = Some(arrived),
            Arrival::Deadline => deadline = run.flush().map(|()| None).map_err(writing)?,
            Arrival::Input => match input.read(&mut buffer) {
                Ok(0) => break,
                Ok(count) => {
                    deadline = deadline.or_else(|| Some(Instant::now() + interval));
                    left = left.map(|left| left.saturating_sub(count as u64));
                    run.write_all(&buffer[..count]).map_err(writing)?;
                    if !Arrivals::HAS_DEADLINES {
                        run.flush().map_err(writing)?;
                    }
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock && left.is_some() => break,
                Err(error)
                    if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) => {}
                // What has arrived is kept, and the run stays unfinished, since more was to come.
                Err(error) => return Err(run.flush().map_or_else(writing, |()| reading(error))),
            },
        }
    }
    run.finish()
}
