//! Where bytes come from, and moving them.

pub mod held;
pub mod hold_back;
pub mod input;
pub mod ledger;
pub mod measured;
pub mod read_at;
pub mod replay;
pub mod transfer;
