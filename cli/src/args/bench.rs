const EXAMPLES: &str = "\
Examples:
  sivcrypt bench
  sivcrypt bench --all --quick --json
  SIVCRYPT_BACKEND=portable sivcrypt bench";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct BenchArgs {
    /// Measure every scheme at five message sizes, and its Internet Performance Index
    #[arg(long)]
    pub all: bool,

    /// Take shorter, noisier measurements
    #[arg(long)]
    pub quick: bool,

    /// Print the results as JSON
    #[arg(long)]
    pub json: bool,
}
