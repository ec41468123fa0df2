//! `almanac capture`

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use almanac_discovery::capture;
use almanac_discovery::machine::SystemMachine;
use anyhow::{Context, Result};
use browser_almanac::Catalog;

use super::list::DiscoveryOptions;
use super::replay::{CASE_FILE, EXPECTED_FILE};
use crate::context::usage;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write case.json and expected.json in
    dir: PathBuf,

    #[command(flatten)]
    discovery: DiscoveryOptions,
}

pub fn run(args: Args, catalog: &'static Catalog) -> Result<ExitCode> {
    let options = args.discovery.options()?;
    let paths = [CASE_FILE, EXPECTED_FILE].map(|name| args.dir.join(name));
    if let Some(taken) = paths.iter().find(|path| path.symlink_metadata().is_ok()) {
        return Err(usage(format_args!("{} already exists; name another folder", taken.display())));
    }
    let dir = args.dir.display();
    fs::create_dir_all(&args.dir).map_err(|error| usage(format_args!("cannot make {dir}: {error}")))?;

    let capture = capture(catalog, &SystemMachine::new(), &options)?;
    for (path, json) in paths.iter().zip([serde_json::to_value(&capture.case)?, capture.expected]) {
        fs::write(path, format!("{json:#}\n")).with_context(|| format!("cannot write {}", path.display()))?;
    }
    if !capture.is_faithful {
        output::warning(
            "the case does not replay to this machine's list; send `almanac list --explain` with it",
        );
    }
    if !std::ptr::eq(catalog, Catalog::embedded()) {
        output::note("the case replays only with the same --catalog; send that file with it");
    }
    let message = format!("Wrote {CASE_FILE} and {EXPECTED_FILE} in {dir}. Read them before you share them.");
    output::line(output::plain(&message))?;
    Ok(ExitCode::SUCCESS)
}
