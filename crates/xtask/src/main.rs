//! This repository's generators, checks and benchmarks.

mod generate;
mod schemas;
mod shell;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Write the schemas, and each language's copy of the data and types
    Gen {
        /// Write nothing, and fail if a generated file is stale or left over
        #[arg(long)]
        check: bool,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Gen { check } => generate::run(check),
    }
}
