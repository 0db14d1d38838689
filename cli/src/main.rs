//! The `sivcrypt` command: arguments, prompts and messages. `sivcrypt-fs` handles its files.
//!
//! Collections here are ordered ones: a `HashMap` panics if the random generator fails.
//!
//! # Layers
//!
//! 1. `args`, `failure`, `environment`: clap's structs; statuses and hints; our variables
//! 2. `platform`: the process, its signals, its terminal and its limits
//! 3. `ui`, `stdio`: stderr; stdin and stdout
//! 4. `settings`, `usage`, `plan`: what all commands share; help and usage errors; the list of jobs
//! 5. `input`, `output`, `credentials`, `container`, `pattern_file`, `state`: what a job reads, writes and needs
//! 6. `report`, `repair_report`, `archives`, `run`: what jobs have to say; doing many
//! 7. `commands`: a file for each

mod archives;
mod args;
mod commands;
mod container;
mod credentials;
mod environment;
mod failure;
mod input;
mod output;
mod pattern_file;
mod plan;
mod platform;
mod repair_report;
mod report;
mod run;
mod settings;
mod state;
mod stdio;
mod ui;
mod usage;

use std::process::ExitCode;

use args::{Cli, Command};
use failure::{Failure, Status};
use settings::Settings;

fn main() -> ExitCode {
    platform::process::prepare();
    platform::signals::prepare();
    let result = Cli::from_process().map_or_else(usage::explain, dispatch);
    ExitCode::from(result.unwrap_or_else(|failure| ui::report(&failure)) as u8)
}

fn dispatch(cli: Cli) -> Result<Status, Failure> {
    ui::set_quiet(cli.general.quiet);
    let settings = &Settings::new(cli.general.threads)?;
    let done = |()| Status::Done;
    match cli.command {
        Command::Keygen(args) => commands::keygen::run(args, settings).map(done),
        Command::Pubkey(args) => commands::pubkey::run(args).map(done),
        Command::Encrypt(args) => commands::encrypt::run(args, settings),
        Command::Decrypt(args) => commands::decrypt::run(args, settings),
        Command::Pack(args) => commands::pack::run(args, settings),
        Command::List(args) => commands::list::run(args, settings),
        Command::Unpack(args) => commands::unpack::run(args, settings),
        Command::Verify(args) => commands::verify::run(args, settings),
        Command::Inspect(args) => commands::inspect::run(args, settings),
        Command::Rekey(args) => commands::rekey::run(args, settings),
        Command::Repair(args) => commands::repair::run(args, settings),
        Command::Bench(args) => commands::bench::run(&args, settings).map(done),
        Command::Completions(args) => commands::manual::completions(args).map(done),
        Command::Manpages(args) => commands::manual::manpages(args).map(done),
    }
}
