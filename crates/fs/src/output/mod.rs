//! New files: which names may be taken, and how a finished file gets one.

pub mod commit;
pub mod file;
pub mod policy;
pub mod rules;
mod shared_sync;
