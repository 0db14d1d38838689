//! Passes over a container's segments, which hold its plaintext or its frames.

use std::io::{self, Write};

use super::container::AfterHeader;
use crate::base::error::Error;
use crate::base::threads::Threads;
use crate::frames::pass::Stored;
use crate::parallel::input::BatchInput;
use crate::parallel::open;
use crate::stream::findings::Findings;
use crate::stream::release::{OnDamage, Request};
use crate::stream::segment::Payload;
use crate::wire::layout::{Layout, segments_of};

pub(super) struct Segments<'s, 'a> {
    pub rest: &'s mut AfterHeader<'a>,
    pub payload: &'s Payload,
}

impl Segments<'_, '_> {
    /// Where what the last segment holds starts, if the input can seek.
    pub fn last_start(&self) -> Option<u64> {
        let size = self.rest.as_file()?.size;
        Some(Layout::PLAINTEXT.offset(self.payload.layout.locate(size).0))
    }
}

impl Stored for Segments<'_, '_> {
    fn is_seekable(&self) -> bool {
        self.rest.as_file().is_some()
    }

    fn verified_len(&mut self) -> Result<u64, Error> {
        let wanted = self.last_start().ok_or(Error::NotSeekable)?..u64::MAX;
        let last = Request { wanted, on_damage: OnDamage::Fail, threads: Threads(1) };
        Ok(self.pass(&last, &mut io::sink())?.reached)
    }

    fn pass(
        &mut self,
        request: &Request,
        output: &mut (dyn Write + Send),
    ) -> Result<Findings, Error> {
        let (indices, layout) = (segments_of(&request.wanted), self.payload.layout);
        let input = match self.rest.as_file() {
            Some(file) => BatchInput::from_file(file, layout, indices),
            None => BatchInput::from_stream(self.rest, layout, 0..indices.end)?,
        };
        open::run(self.payload, &input, request, output)
    }
}
