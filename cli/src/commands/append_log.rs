//! `encrypt --log`.

use std::fs::File;
use std::io::{self, ErrorKind, IoSliceMut, Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use sivcrypt_format::{Error, LogWriter};
use sivcrypt_fs::{FileInfo, FileKind, PipeReader};
use sivcrypt_ops::{About, Failure, Locks, Outputs};

use crate::plan::job::{Destination, Origin};
use crate::platform::arrivals::{Arrival, Arrivals};
use crate::{input, stdio};

pub fn append(
    locks: &Locks,
    (origin, destination): (&Origin, &Destination),
    outputs: &Outputs,
    interval: Duration,
) -> Result<(), Failure> {
    let (input, kind) = input::open_live(origin)?;
    if kind == FileKind::Folder {
        return Err(Failure::usage("a log takes a pipe or a file, not a folder").about(origin));
    }
    // A file behind `>>` is opened anew, since the run must know how it ends.
    let (path, info) = match destination {
        Destination::File(location) => (location.path(), FileInfo::at(location.path())),
        Destination::Stdout => (Path::new("/dev/stdout"), FileInfo::of(&*stdio::stdout()?)),
    };
    let failed = |error| Failure::in_transfer(error, origin, destination);
    if info.is_ok_and(|info| info.kind != FileKind::File) {
        let run = locks.start_log(destination.target()?, outputs)?;
        copy(&input, run, interval).map_err(failed)?.commit().map(drop)
    } else if cfg!(windows) && destination.path().is_none() {
        Err(Failure::usage("on Windows a log cannot be redirected to a file").hint("use -o FILE"))
    } else {
        let run = locks.append(&destination.to_string(), path, outputs)?;
        copy(&input, run, interval).map_err(failed)?.close().about(destination)
    }
}

/// Copies until the input ends or a signal asks to stop, and finishes the run.
fn copy<W: Write + Send>(
    input: &File,
    mut run: LogWriter<W>,
    interval: Duration,
) -> Result<W, Error> {
    let reading = |error: io::Error| Error::Read(error.into());
    let writing =
        |error: io::Error| error.downcast().unwrap_or_else(|error| Error::Write(error.into()));
    // Only for its larger pipe: its reads would wake up while the input is idle.
    PipeReader::new(input);
    let (arrivals, (deadline, left, end)) =
        (Arrivals::watch().map_err(reading)?, Default::default());
    let mut live = Live { input, arrivals, interval, deadline, left, end };
    loop {
        run.write_from(&mut live)?;
        if let Some(Ok(())) = live.end {
            return run.finish();
        }
        // After a failure, what has arrived is kept. The run stays unfinished, since more was to come.
        run.flush().map_err(writing)?;
        live.end.take().transpose().map_err(reading)?;
        live.deadline = None;
    }
}

/// An input that seems to end whenever a flush is due.
struct Live<'a> {
    input: &'a File,
    arrivals: Arrivals,
    interval: Duration,
    deadline: Option<Instant>,
    /// After a request to stop: what had arrived by then, and is still to be read.
    left: Option<u64>,
    /// There is one once it has really ended.
    end: Option<io::Result<()>>,
}

impl Read for Live<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_vectored(&mut [IoSliceMut::new(buffer)])
    }

    fn read_vectored(&mut self, buffers: &mut [IoSliceMut]) -> io::Result<usize> {
        while self.end.is_none() {
            let arrival = match self.left {
                None => self.arrivals.next(self.input, self.deadline),
                Some(_) => Ok(Arrival::Input),
            };
            let result = match arrival {
                _ if self.left == Some(0) => Ok(0),
                Ok(Arrival::Deadline) => break,
                Ok(Arrival::Stop(arrived)) => {
                    self.left = Some(arrived);
                    continue;
                }
                Ok(Arrival::Input) => self.input.read_vectored(buffers),
                Err(error) => Err(error),
            };
            self.end = match result.map_err(|error| (error.kind(), error)) {
                Ok(0) => Some(Ok(())),
                Ok(count) => {
                    self.deadline.get_or_insert_with(|| Instant::now() + self.interval);
                    self.left = self.left.map(|left| left.saturating_sub(count as u64));
                    return Ok(count);
                }
                Err((ErrorKind::WouldBlock, _)) if self.left.is_some() => Some(Ok(())),
                Err((ErrorKind::Interrupted | ErrorKind::WouldBlock, _)) => None,
                Err((_, error)) => Some(Err(error)),
            };
        }
        Ok(0)
    }
}
