//! From variables, files, prompts and plugins to what opens files, and what locks them.

mod dialogue;
pub mod given;
pub mod keys;
pub mod locks;
mod memory;
mod plugin;
mod secrets;
mod seed;
pub mod vault;
