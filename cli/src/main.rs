//! The `sivcrypt` command: arguments, batches, the terminal and words. `sivcrypt-ops` does the work.
//!
//! Collections here are ordered ones: a `HashMap` panics if the random generator fails.
//!
//! # Layers
//!
//! 1. `args`, `hints`, `platform`: clap's structs; the words for each remedy; the process, its signals
//!    and its terminal
//! 2. `stdio`, `ui`, `person`: stdin and stdout; messages; prompts
//! 3. `usage`, `plan`: help, usage errors and slips; the list of jobs
//! 4. `input`, `options`, `report`: what a job reads; from arguments to options; JSON
//! 5. `run`: doing many jobs
//! 6. `commands`: a file for each

mod args;
mod commands;
mod hints;
mod input;
mod options;
mod person;
mod plan;
mod platform;
mod report;
mod run;
mod stdio;
mod ui;
mod usage;

use std::process::ExitCode;

use args::{Cli, Command};
use sivcrypt_ops::{Failure, Session, Status};

fn main() -> ExitCode {
    platform::process::prepare();
    platform::signals::prepare();
    if cfg!(panic = "abort") {
        sivcrypt_fs::shutdown::remove_on_panic();
    }
    let result = Cli::from_process().map_or_else(usage::show, dispatch);
    ExitCode::from(result.unwrap_or_else(|failure| ui::report(&failure)) as u8)
}

fn dispatch(cli: Cli) -> Result<Status, Failure> {
    ui::set_quiet(cli.general.quiet);
    usage::catch_slips()?;
    let session = &Session::new(person::Person, cli.general.threads)?;
    let done = |()| Status::Done;
    match cli.command {
        Command::Keygen(args) => commands::keygen::run(args, session).map(done),
        Command::Pubkey(args) => commands::pubkey::run(args, session).map(done),
        Command::Encrypt(args) => commands::encrypt::run(args, session),
        Command::Decrypt(args) => commands::decrypt::run(args, session),
        Command::Pack(args) => commands::pack::run(args, session),
        Command::List(args) => commands::list::run(args, session),
        Command::Unpack(args) => commands::unpack::run(args, session),
        Command::History(args) => commands::history::run(args, session),
        #[cfg(feature = "prune")]
        Command::Prune(args) => commands::prune::run(args, session),
        Command::Verify(args) => commands::verify::run(args, session),
        Command::Inspect(args) => commands::inspect::run(args, session),
        Command::Rekey(args) => commands::rekey::run(args, session),
        Command::Repair(args) => commands::repair::run(args, session),
        #[cfg(feature = "bench")]
        Command::Bench(args) => commands::bench::run(&args, session).map(done),
        #[cfg(feature = "manual")]
        Command::Completions(args) => commands::manual::completions(args).map(done),
        #[cfg(feature = "manual")]
        Command::Manpages(args) => commands::manual::manpages(args).map(done),
    }
}
