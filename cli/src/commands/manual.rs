//! Completions and manual pages, generated from the argument definitions.

use std::io::Write;
use std::path::PathBuf;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::args::Cli;
use crate::failure::{Attempt, Failure};
use crate::output;
use crate::ui::escape;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  sivcrypt completions bash >~/.local/share/bash-completion/completions/sivcrypt"
)]
pub struct CompletionsArgs {
    /// The shell to complete in
    shell: Shell,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sivcrypt manpages ~/.local/share/man/man1")]
pub struct ManpagesArgs {
    /// The folder, which is created if need be
    dir: PathBuf,
}

pub fn completions(args: CompletionsArgs) -> Result<(), Failure> {
    // Into memory first, since the generator panics on a write error.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "sivcrypt", &mut script);
    output::stdout()?.write_all(&script).or_cannot("write", output::STDOUT)
}

pub fn manpages(args: ManpagesArgs) -> Result<(), Failure> {
    std::fs::create_dir_all(&args.dir)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), &args.dir))
        .or_cannot("write the pages", escape(&args.dir))
}
