//! The `almanac` command: arguments and printing.

mod commands;
mod context;
mod output;
mod shell;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::context::UsageError;

/// Find, launch and guard browsers.
#[derive(Parser)]
#[command(name = "almanac", version)]
struct Cli {
    /// Lay this JSON file over the built-in catalog [env: ALMANAC_CATALOG]
    #[arg(long, global = true, value_name = "FILE")]
    catalog: Option<PathBuf>,

    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    cli.command.run(cli.catalog).unwrap_or_else(|error| {
        if error.is::<output::Closed>() {
            return ExitCode::SUCCESS;
        }
        output::error(format_args!("{error:#}"));
        ExitCode::from(if error.is::<UsageError>() { 2 } else { 1 })
    })
}
