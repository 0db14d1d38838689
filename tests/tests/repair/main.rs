//! Repair data: its bytes, what it survives, and every reader of it.

mod copies;
mod layout;
mod limits;
mod model;
mod readers;
mod sample;
