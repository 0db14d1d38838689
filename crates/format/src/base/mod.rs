//! What every other layer needs, and what knows nothing of the format.

pub mod buffer;
pub mod clock;
pub mod credential_error;
pub mod entropy;
pub mod error;
pub mod gap;
pub mod kdf_cost;
pub mod limits;
pub mod memory;
pub mod repair_report;
pub mod secret;
pub mod threads;
pub mod variation;
pub mod wiped_box;
