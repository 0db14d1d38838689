use std::path::PathBuf;

use clap_complete::Shell;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  sivcrypt completions bash >~/.local/share/bash-completion/completions/sivcrypt"
)]
pub struct CompletionsArgs {
    /// The shell to complete in
    pub shell: Shell,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sivcrypt manpages ~/.local/share/man/man1")]
pub struct ManpagesArgs {
    /// The folder, which is created if need be
    pub dir: PathBuf,
}
