//! Armor: any bytes as base64 between two marker lines.

mod characters;
mod mend;
pub mod read;
pub mod surroundings;
pub mod syntax;
pub mod write;
