//! `encrypt --log`.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use sivcrypt_format::{Error, LogWriter};
use sivcrypt_fs::{FileInfo, FileKind, PipeReader};
use sivcrypt_ops::{About, Failure, Locks, Outputs};
use zeroize::Zeroizing;

use crate::plan::job::{Destination, Origin};
use crate::platform::arrivals::{Arrival, Arrivals};
use crate::{input, stdio};

const READ_SIZE: usize = 256 * 1024;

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
