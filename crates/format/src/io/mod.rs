//! Where bytes come from, and moving them.

pub mod hold_back;
pub mod input;
#[allow(dead_code)]
pub mod ledger;
pub mod read_at;
pub mod replay;
pub mod snapshot;
pub mod transfer;
