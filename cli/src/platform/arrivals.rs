//! Waiting for input, a deadline or a request to stop, with no wake-up between.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::time::Instant;

use super::signals;

pub enum Arrival {
    Input,
    Deadline,
    /// With the bytes that had arrived by then.
    Stop(u64),
}

pub struct Arrivals {
    stop: io::PipeReader,
}

impl Arrivals {
    /// From here on, TERM, INT and HUP are requests to stop.
    pub fn watch() -> io::Result<Self> {
        let (stop, requests) = io::pipe()?;
        signals::turn_into_requests(requests);
        Ok(Self { stop })
    }

    pub fn next(&self, input: &File, deadline: Option<Instant>) -> io::Result<Arrival> {
        loop {
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if left.is_some_and(|left| left.is_zero()) {
                return Ok(Arrival::Deadline);
            }
            match sivcrypt_fs::readable([self.stop.as_fd(), input.as_fd()], left)? {
                [false, false] => {}
                [false, true] => return Ok(Arrival::Input),
                // All of a regular file would count as arrived, and nothing of it can be lost.
                _ if input.metadata()?.is_file() => return Ok(Arrival::Stop(0)),
                _ => return Ok(Arrival::Stop(rustix::io::ioctl_fionread(input).unwrap_or(0))),
            }
        }
    }
}
