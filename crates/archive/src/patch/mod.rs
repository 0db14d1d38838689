//! Storing a file as what it has in common with an earlier one, and getting it back.

pub(crate) mod content;
pub(crate) mod differ;
mod lookup;
pub(crate) mod rebuild;
mod rolling;
pub(crate) mod scratch;
pub(crate) mod table;
