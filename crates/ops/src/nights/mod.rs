//! From files and folders to series of nights, and to the one night that is meant.

pub mod choice;
pub mod retention;
pub mod survey;
