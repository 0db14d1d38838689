//! Completions and manual pages, generated from the argument definitions.

use sivcrypt_ops::{About, Failure, cannot, escape};

use crate::args::Cli;
use crate::args::manual::{CompletionsArgs, ManpagesArgs};
use crate::stdio;

pub fn completions(args: CompletionsArgs) -> Result<(), Failure> {
    // Into memory first, since the generator panics on a write error.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::parser(), "sivcrypt", &mut script);
    stdio::print(script)
}

pub fn manpages(args: ManpagesArgs) -> Result<(), Failure> {
    std::fs::create_dir_all(&args.dir)
        .and_then(|()| clap_mangen::generate_to(Cli::parser(), &args.dir))
        .map_err(cannot("write the pages"))
        .about(escape(&args.dir))
}
