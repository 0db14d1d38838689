//! `--from-command`: an input that ends only if its program succeeds.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IoSliceMut, Read};
use std::process::{Child, Command, Stdio};

use crate::failure::{Attempt, Failure};
use crate::input::Stream;
use crate::ui::escape;

#[derive(Clone, PartialEq)]
pub struct CommandLine {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    /// Variables that hold our secrets, which the program does not get.
    pub withheld: Vec<OsString>,
}

pub struct Producer {
    child: Child,
    output: Stream,
}

impl Producer {
    pub fn start(line: &CommandLine) -> Result<Self, Failure> {
        let mut command = Command::new(&line.program);
        for name in &line.withheld {
            command.env_remove(name);
        }
        let mut child = command
            .args(&line.arguments)
            .stdout(Stdio::piped())
            .spawn()
            .or_cannot("run", escape(&line.program))?;
        let pipe = child.stdout.take().expect("stdout was piped");
        #[cfg(unix)]
        let pipe = std::os::fd::OwnedFd::from(pipe);
        #[cfg(windows)]
        let pipe = std::os::windows::io::OwnedHandle::from(pipe);
        Ok(Self { child, output: Stream::new(File::from(pipe)) })
    }
}

impl Read for Producer {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_vectored(&mut [IoSliceMut::new(buffer)])
    }

    fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        let count = self.output.read_vectored(buffers)?;
        if count == 0 {
            let status = self.child.wait()?;
            if !status.success() {
                return Err(io::Error::other(Failure::io(format!(
                    "the producer failed ({status}), so the output was not completed"
                ))));
            }
        }
        Ok(count)
    }
}

/// After a failure of ours, the producer must not run on unseen.
impl Drop for Producer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
