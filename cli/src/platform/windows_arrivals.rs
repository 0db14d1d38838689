//! Windows cannot wait for a pipe with a deadline, so the read itself waits.

use std::fs::File;
use std::io;
use std::time::Instant;

#[expect(dead_code, reason = "only input arrives here")]
pub enum Arrival {
    Input,
    Deadline,
    Stop(u64),
}

pub struct Arrivals;

impl Arrivals {
    pub const HAS_DEADLINES: bool = false;

    pub fn watch() -> io::Result<Self> {
        Ok(Self)
    }

    pub fn next(&self, _input: &File, _deadline: Option<Instant>) -> io::Result<Arrival> {
        Ok(Arrival::Input)
    }
}
