//! `decrypt --follow`.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::time::Duration;

use sivcrypt_format::{Error, LogEnd, Offset, ReadAt};
use sivcrypt_fs::{FileKind, PipeReader};
use sivcrypt_ops::{About, Failure, Keys, Outputs, cannot, describe_gap};
use zeroize::Zeroizing;

use crate::plan::job::{Destination, Origin};
use crate::{input, ui};

const PAUSE: Duration = Duration::from_millis(100);
const READ_SIZE: usize = 256 * 1024;

/// A file that has no end: where it stops for now, reading it would block.
struct Growing<'a> {
    file: &'a File,
    position: u64,
}

impl Read for Growing<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.file.read_at(&mut [io::IoSliceMut::new(buffer)], self.position)? {
            0 if self.file.size()? < self.position => Err(io::Error::other("the file has shrunk")),
            0 => Err(ErrorKind::WouldBlock.into()),
            count => {
                self.position += count as u64;
                Ok(count)
            }
        }
    }
}

/// Prints a log from `offset` on, and then each record as it is written. Only a pipe ever ends.
pub fn follow(
    origin: &Origin,
    keys: &Keys,
    offset: Option<Offset>,
    outputs: &Outputs,
) -> Result<(), Failure> {
    let (file, kind) = input::open_live(origin)?;
    let is_file = kind == FileKind::File;
    if is_file {
        LogEnd::of(&file).about(origin)?;
    }
    let start = || -> Box<dyn Read + Send> {
        if is_file {
            Box::new(Growing { file: &file, position: 0 })
        } else {
            Box::new(PipeReader::new(&file))
        }
    };
    let mut buffer = Zeroizing::new(vec![0; READ_SIZE]);
    let mut skip = match offset {
        Some(Offset::FromStart(start)) => start,
        Some(Offset::FromEnd(back)) if is_file => {
            let (mut reader, mut len) = (keys.log_reader(start()).about(origin)?, 0u64);
            // Any fault shows again in the pass that prints.
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                len += count as u64;
            }
            len.saturating_sub(back)
        }
        Some(_) => return Err(Error::NotSeekable).about(origin),
        None => 0,
    };

    let mut output = outputs.create(Destination::Stdout.target()?)?;
    let (mut reader, mut gaps_told) = (keys.log_reader(start()).about(origin)?, 0);
    loop {
        let result = reader.read(&mut buffer);
        let findings = reader.findings();
        for gap in &findings.gaps()[std::mem::replace(&mut gaps_told, findings.gaps().len())..] {
            ui::warn(format_args!("{origin}: {}", describe_gap(gap)));
        }
        match result {
            Ok(0) => return Ok(()),
            Ok(count) => {
                let skipped = skip.min(count as u64);
                skip -= skipped;
                output
                    .write_all(&buffer[skipped as usize..count])
                    .map_err(cannot("write"))
                    .about(&output.name)?;
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => std::thread::sleep(PAUSE),
            Err(error) => return Err(error).about(origin),
        }
    }
}
