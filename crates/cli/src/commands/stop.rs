//! `almanac stop`

use std::process::ExitCode;

use anyhow::Result;
use browser_almanac::Catalog;

use super::launch::{failure, typed_path};
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// Its id in `almanac list`, its profile's name or folder, its WebSocket URL, or its pid
    #[arg(value_name = "ID|PROFILE", value_parser = typed_path::<String>)]
    name: String,
}

pub fn run(args: Args, catalog: &'static Catalog) -> Result<ExitCode> {
    let stopped = almanac_launch::stop(catalog, &args.name).map_err(failure)?;
    let how = if stopped.signalled { "ended, by a signal," } else { "closed" };
    output::note(format_args!("{how} {} (process {})", stopped.browser, stopped.pid));
    Ok(ExitCode::SUCCESS)
}
