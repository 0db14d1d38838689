//! `--from-command`: an input that ends only if its program succeeds.

use std::io::{self, IoSliceMut, Read};
use std::process::{Command, ExitStatus};

use sivcrypt_fs::{PipeReader, Program, shutdown};
use sivcrypt_ops::{Failure, cannot};

use crate::plan::job::CommandLine;

/// It starts at the first read, when its output is sure.
pub struct Producer {
    line: CommandLine,
    /// After a failure of ours, it must not run on unseen.
    running: Option<(Program, PipeReader)>,
}

impl Producer {
    pub fn new(line: &CommandLine) -> Self {
        Self { line: line.clone(), running: None }
    }

    fn start(&self) -> io::Result<(Program, PipeReader)> {
        let mut command = Command::new(&self.line.program);
        for name in &self.line.withheld {
            command.env_remove(name);
        }
        let (pipe, end) = io::pipe()?;
        command.args(&self.line.arguments).stdout(end);
        let program =
            Program::start(command, false).map_err(cannot("run")).map_err(io::Error::other)?;
        #[cfg(unix)]
        let pipe = std::os::fd::OwnedFd::from(pipe);
        #[cfg(windows)]
        let pipe = std::os::windows::io::OwnedHandle::from(pipe);
        Ok((program, PipeReader::new(pipe.into())))
    }

    fn check_status(&self, status: ExitStatus) -> io::Result<()> {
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
        let running = self.running.take().map_or_else(|| self.start(), Ok)?;
        let (program, output) = self.running.insert(running);
        let count = output.read_vectored(buffers)?;
        if count == 0 {
            program.waiter()().and_then(|status| self.check_status(status))?;
        }
        Ok(count)
    }
}
