//! Decompressing data frames on all cores, and writing the wanted part of each in order.

use std::io::{IoSlice, Write};
use std::ops::Range;

use super::queue::{Job, Queue, Task};
use crate::base::error::{Error, ErrorKind};
use crate::base::threads::Threads;
use crate::io::transfer;
use crate::stream::findings::Findings;

pub(super) struct Expander<'a> {
    queue: Queue,
    output: &'a mut (dyn Write + Send),
    pub wanted: Range<u64>,
    /// Whether a frame that is lost or invalid becomes zeros, and not an error.
    fills: bool,
    pub findings: Findings,
}

impl<'a> Expander<'a> {
    pub fn new(
        output: &'a mut (dyn Write + Send),
        wanted: Range<u64>,
        fills: bool,
        threads: Threads,
    ) -> Self {
        Self { queue: Queue::new(threads), output, wanted, fills, findings: Findings::default() }
    }

    /// A job whose input is to be filled with the frame that holds `plaintext`.
    pub fn job(&mut self, plaintext: Range<u64>) -> Job {
        let mut job = self.queue.spare.pop().unwrap_or_default();
        job.input.truncate(0);
        let task = Task::Expand { len: (plaintext.end - plaintext.start) as usize };
        Job { task, plaintext, failure: None, ..job }
    }

    pub fn push(&mut self, job: Job) -> Result<(), Error> {
        self.queue.push(job);
        self.deliver(false)
    }

    pub fn finish(&mut self) -> Result<(), Error> {
        self.deliver(true)?;
        transfer::flush(self.output)
    }

    fn deliver(&mut self, all: bool) -> Result<(), Error> {
        while let Some(mut job) = self.queue.pop(all) {
            let Range { start, end } = job.plaintext;
            let share = self.wanted.start.clamp(start, end)..self.wanted.end.clamp(start, end);
            if let Some(fault) = job.failure.take() {
                if !self.fills || fault.kind() != ErrorKind::Damaged {
                    return Err(fault);
                }
                job.output.resize((end - start) as usize)?;
                job.output.fill(0);
                self.findings.add_lost(share.clone());
            }
            let bytes = &job.output[(share.start - start) as usize..(share.end - start) as usize];
            transfer::write_all(self.output, &mut [IoSlice::new(bytes)])?;
            self.findings.written += bytes.len() as u64;
            self.findings.reached = end;
            self.queue.spare.push(job);
        }
        Ok(())
    }
}
