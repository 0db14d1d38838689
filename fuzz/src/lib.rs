//! What the fuzz targets share.

pub mod cuts;
pub mod edit;
pub mod encoding;
pub mod outcome;
pub mod sample;
