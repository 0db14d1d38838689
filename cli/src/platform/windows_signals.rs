//! Ending on Ctrl-C with no temporary name, hidden prompt or producer left behind.

use std::sync::Once;

use sivcrypt_fs::shutdown;

use super::terminal;
use sivcrypt_ops::Status;

pub fn prepare() {
    shutdown::before_temporary_names(catch);
}

/// Starts watching for Ctrl-C. Most runs never need to.
pub fn catch() {
    static STARTED: Once = Once::new();
    let end = || {
        shutdown::begin();
        let _held = (shutdown::remove_temporary_names(), terminal::restore_echo());
        std::process::exit(Status::Io as i32);
    };
    STARTED.call_once(|| drop(ctrlc::set_handler(end)));
}
