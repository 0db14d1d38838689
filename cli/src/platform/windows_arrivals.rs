//! Windows cannot wait for a pipe with a deadline, so the read itself waits, and
//! any deadline comes before it.

use std::fs::File;
use std::io;
use std::time::Instant;

#[expect(dead_code, reason = "nothing asks to stop here")]
pub enum Arrival {
    Input,
    Deadline,
    Stop(u64),
}

pub struct Arrivals;

impl Arrivals {
    pub fn watch() -> io::Result<Self> {
        Ok(Self)
    }

    pub fn next(&self, _input: &File, deadline: Option<Instant>) -> io::Result<Arrival> {
        Ok(if deadline.is_some() { Arrival::Deadline } else { Arrival::Input })
    }
}
