//! Writing a patch as a run of members, since a member needs its size first.

use std::io::{self, Write};

use zeroize::Zeroizing;

use super::step::{NAME, Step};
use super::write;
use crate::entry::{Entry, Member};

const PART: usize = 256 << 10;
/// The most that two steps take beside their new bytes.
const SLACK: usize = 64;

pub(crate) struct PatchWriter {
    steps: Zeroizing<Vec<u8>>,
    /// A copy that may still grow: where it starts in the base, and its length.
    copy: (u64, u64),
    /// In the file.
    position: u64,
    /// Of the parts that have gone out.
    pub span: u64,
}

impl PatchWriter {
    pub fn new() -> Self {
        Self { steps: Vec::new().into(), copy: (0, 0), position: 0, span: 0 }
    }

    /// What lies between the last step and `offset` is a hole.
    pub fn put(&mut self, offset: u64, step: Step, output: &mut impl Write) -> io::Result<()> {
        if offset > self.position {
            self.put(self.position, Step::Hole(offset - self.position), output)?;
        }
        self.position += step.len();
        match step {
            _ if step.len() == 0 => Ok(()),
            Step::Copy { from, len } if from == self.copy.0 + self.copy.1 => {
                self.copy.1 += len;
                Ok(())
            }
            Step::Copy { from, len } => self.end_copy(output).map(|()| self.copy = (from, len)),
            Step::Hole(_) => self.end_copy(output).and_then(|()| self.append(step, output)),
            Step::New(bytes) => {
                self.end_copy(output)?;
                bytes.chunks(PART - SLACK).try_for_each(|it| self.append(Step::New(it), output))
            }
        }
    }

    /// The last member is the one that describes the file. This sets its span.
    pub fn finish(mut self, member: &mut Member, output: &mut impl Write) -> io::Result<()> {
        self.put(member.entry.size, Step::Hole(0), output)?;
        self.end_copy(output)?;
        self.write_member(member, output).map(|()| member.entry.span = self.span)
    }

    fn end_copy(&mut self, output: &mut impl Write) -> io::Result<()> {
        match std::mem::take(&mut self.copy) {
            (_, 0) => Ok(()),
            (from, len) => self.append(Step::Copy { from, len }, output),
        }
    }

    fn append(&mut self, step: Step, output: &mut impl Write) -> io::Result<()> {
        let needed = SLACK + if let Step::New(bytes) = step { bytes.len() } else { 0 };
        if self.steps.len() + needed > PART {
            let (name, size) = (NAME.into(), self.steps.len() as u64);
            let entry = Entry { name, size, ..Entry::default() };
            self.write_member(&mut Member { entry, is_part: true, ..Member::default() }, output)?;
        }
        // Growing in place would leave a copy that is not wiped.
        if self.steps.len() + needed > self.steps.capacity() {
            let mut larger = Vec::with_capacity((2 * (self.steps.len() + needed)).min(PART));
            larger.extend_from_slice(&self.steps);
            self.steps = larger.into();
        }
        step.write_to(&mut self.steps);
        Ok(())
    }

    fn write_member(&mut self, member: &mut Member, output: &mut impl Write) -> io::Result<()> {
        let data = 0..self.steps.len() as u64;
        let headers =
            write::headers(member, std::slice::from_ref(&data)).map_err(io::Error::other)?;
        [&headers[..], &self.steps[..], write::padding(data.end)]
            .into_iter()
            .try_for_each(|it| output.write_all(it))?;
        self.span += member.entry.span;
        self.steps.clear();
        Ok(())
    }
}
