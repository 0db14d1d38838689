//! `--from-command`: an input that ends only if its program succeeds.

use std::io::{self, IoSliceMut, Read};
use std::process::Command;

use sivcrypt_fs::{PipeReader, shutdown};

use crate::failure::{Failure, OrCannot};
use crate::plan::job::CommandLine;
use crate::platform::{child, signals};
use crate::ui::escape::escape;
use crate::ui::progress;

pub struct Producer {
    output: PipeReader,
    accepted: Vec<u8>,
}

impl Producer {
    pub fn start(line: &CommandLine) -> Result<Self, Failure> {
        let mut command = Command::new(&line.program);
        for name in &line.withheld {
            command.env_remove(name);
        }
        signals::catch();
        let pipe =
            child::start(command.args(&line.arguments)).or_cannot("run", escape(&line.program))?;
        Ok(Self { output: PipeReader::new(pipe), accepted: line.accepted.clone() })
    }

    fn check_status(&self) -> io::Result<()> {
        let status = child::wait()?;
        // A program that has caught the signal which ends us too may exit 0.
        shutdown::halt_if_begun();
        if status.success() || self.accepted.iter().any(|&code| status.code() == Some(code.into()))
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
        let count = self.output.read_vectored(buffers)?;
        if count == 0 {
            self.check_status()?;
        }
        progress::advance(count);
        Ok(count)
    }
}

/// After a failure of ours, the producer must not run on unseen.
impl Drop for Producer {
    fn drop(&mut self) {
        child::end();
    }
}
