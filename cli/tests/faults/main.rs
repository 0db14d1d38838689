//! The real binary under injected faults, and on a real terminal.
//!
//! The binary has no test switch: a tracer changes its system calls from outside. The tracer knows
//! the registers and call numbers of x86-64 only.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod changing_trees;
mod durability;
mod entropy;
mod fixture;
mod inputs;
mod job;
mod many_files;
mod refusals;
mod resources;
mod seed;
mod streams;
mod sweep;
#[allow(unsafe_code)]
mod sys;
mod terminal;
mod tracer;
