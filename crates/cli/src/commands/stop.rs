//! `almanac stop`

use std::process::ExitCode;

use anyhow::{Result, bail};
use browser_almanac::Catalog;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _catalog: &'static Catalog) -> Result<ExitCode> {
    bail!("`almanac stop` is not built yet")
}
