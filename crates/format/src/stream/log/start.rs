//! Knowing a log by its start, even if its first header is torn.

use std::io::Read;

use super::window::{RunStart, Window};
use crate::base::error::Error;
use crate::base::limits::MAGIC;
use crate::encoding::repair::layout::MARK;
use crate::io::input::Source;
use crate::io::transfer::read_fully;
use crate::wire::header::Header;
use crate::wire::log::is_torn_start;
use crate::wire::position::NO_HEADER;

/// A writer appends to a start that holds no header only while it is this short.
pub(crate) const MAX_TORN_START: u64 = 2 << 20;

/// So a reader finds the first run within this.
pub(crate) const SEARCHED: u64 = 2 * MAX_TORN_START;

/// The first run that splits a log. It reads no further than it must.
fn first_run(input: &mut impl Read) -> Result<Option<RunStart>, Error> {
    let mut window = Window::default();
    while !window.ended && !window.is_overworked() && window.splits.is_empty() {
        window.read_more(input, window.end()).map_err(Error::reading)?;
    }
    Ok(window.splits.pop_first().map(|(_, start)| start))
}

pub(crate) fn first_header(input: &mut impl Read) -> Result<Option<Header>, Error> {
    first_run(input)?.map(|start| start.header).transpose()
}

/// What the log slot of a further run holds.
pub(crate) fn log_id(input: &mut impl Read) -> Result<[u8; 32], Error> {
    Ok(first_run(input)?.map_or(NO_HEADER, |start| start.hash))
}

/// For an input with no good header at its start, which is left there. A file that surely began as
/// a log is searched to its end, since its first run may be long.
pub(crate) fn header_after_tear(source: &mut Source) -> Result<Option<Header>, Error> {
    let mut start = [0; 64];
    let len = source.look_ahead(|input| read_fully(input, &mut start))?;
    if start.starts_with(&MAGIC) && start[MAGIC.len()] == MARK {
        return Ok(None);
    }
    match (source.as_file(), is_torn_start(&start[..len])) {
        (Some(file), (_, true)) => first_header(&mut file.as_it_was(0)),
        (Some(file), _) => first_header(&mut file.as_it_was(0).take(SEARCHED)),
        (None, _) => source.look_ahead(|input| first_header(&mut input.take(SEARCHED))),
    }
}
