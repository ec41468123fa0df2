//! This repository's generators, checks and benchmarks.

mod generate;
mod lint;
mod packages;
mod schemas;
mod setup;
mod shell;
mod test;
mod toolchain;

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
    /// Set up what is missing, then run the linters and every test
    Test {
        /// Run only these suites
        suites: Vec<test::Suite>,
    },
    /// Build the wasm core and the addon into npm/
    BuildNpm {
        /// Build quickly, without optimising
        #[arg(long)]
        debug: bool,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Gen { check } => generate::run(check),
        Task::Test { suites } => test::suites(&suites),
        Task::BuildNpm { debug } => packages::build_npm(!debug),
    }
}
