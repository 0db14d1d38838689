//! The Verilog cores in `crates/research/hardware`, simulated against the Rust schemes.
//! `make hardware` installs Icarus Verilog and runs these.

mod cores;
mod cycles;
mod outputs;
mod request;
mod simulator;
