//! Turning arguments into jobs. Every input is listed before any output exists.

pub mod inputs;
pub mod job;
pub mod naming;
pub mod stdout;
pub mod tree;
