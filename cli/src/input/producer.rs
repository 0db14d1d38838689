//! `--from-command`: an input that ends only if its program succeeds.

use std::io::{self, IoSliceMut, Read};
use std::process::Command;

use sivcrypt_fs::{PipeReader, shutdown};
use sivcrypt_ops::{Failure, cannot};

use crate::plan::job::CommandLine;
use crate::platform::{child, signals};

/// It starts at the first read, when its output is sure.
pub struct Producer {
    line: CommandLine,
    output: Option<PipeReader>,
}

impl Producer {
    pub fn new(line: &CommandLine) -> Self {
        Self { line: line.clone(), output: None }
    }

    fn start(&self) -> io::Result<PipeReader> {
        let mut command = Command::new(&self.line.program);
        for name in &self.line.withheld {
            command.env_remove(name);
        }
        signals::catch();
        let pipe = child::start(command.args(&self.line.arguments));
        pipe.map(PipeReader::new).map_err(cannot("run")).map_err(io::Error::other)
    }

    fn check_status(&self) -> io::Result<()> {
        let status = child::wait()?;
        // A program that has caught the signal which ends us too may exit 0.
        shutdown::halt_if_begun();
        if status.success()
            || self.line.accepted.iter().any(|&code| status.code() == Some(code.into()))
        {
            return Ok(());
        }
        let message = format!("the producer failed ({status}), so the output was not completed");
        Err(io::Error::other(Failure::io(message)))
    }
}

impl Read for Producer {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_vectored(&mut [IoSliceMut::new(buffer)])
    }

    fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        let output = self.output.take().map_or_else(|| self.start(), Ok)?;
        let count = self.output.insert(output).read_vectored(buffers)?;
        if count == 0 {
            self.check_status()?;
        }
        Ok(count)
    }
}

/// After a failure of ours, the producer must not run on unseen.
impl Drop for Producer {
    fn drop(&mut self) {
        child::end();
    }
}
