//! The `sivcrypt` command.
//!
//! Collections here are ordered ones: a `HashMap` panics if the random generator fails.

mod args;
mod batch;
mod cleanup;
mod commands;
mod credentials;
mod failure;
mod input;
mod locked_file;
mod output;
mod plan;
mod platform;
mod producer;
mod seed_file;
mod ui;

use std::process::ExitCode;

use sivcrypt_format::Backend;

use args::Cli;
use failure::{Failure, Status};

/// What every command works with.
pub struct Context {
    /// The kernels, as `SIVCRYPT_BACKEND` caps them.
    pub backend: Backend,
    /// The most threads to use. Zero leaves it to the library.
    pub threads: usize,
}

fn main() -> ExitCode {
    platform::prepare_process();
    let status = run().unwrap_or_else(|failure| ui::report(&failure));
    ExitCode::from(status as u8)
}

fn run() -> Result<Status, Failure> {
    let cli = match Cli::from_arguments()? {
        Ok(cli) => cli,
        Err(status) => return Ok(status),
    };
    ui::set_quiet(cli.quiet);
    commands::run(cli.command, &Context { backend: backend()?, threads: cli.threads })
}

fn backend() -> Result<Backend, Failure> {
    let Some(name) = args::environment("SIVCRYPT_BACKEND") else { return Ok(Backend::detect()) };
    name.to_str().and_then(Backend::capped).ok_or_else(|| {
        Failure::usage(format!("SIVCRYPT_BACKEND names no kernel: {}", ui::escape(&name)))
            .hint(format!("use one of {}", Backend::names().collect::<Vec<_>>().join(", ")))
    })
}
