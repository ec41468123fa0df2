//! `almanac policies`

use std::path::PathBuf;
use std::process::ExitCode;

use almanac_launch::Policies;
use anyhow::Result;
use browser_almanac::Catalog;

use super::launch::{failure, typed_path};
use crate::context::{read_input, usage};
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// Whose policy folder to write to [default: the browser that `launch` would start]
    #[arg(long, value_name = "ID")]
    browser: Option<String>,

    /// Write to this folder instead
    #[arg(long, value_name = "DIR", value_parser = typed_path::<PathBuf>)]
    dir: Option<PathBuf>,

    /// Lay the policies in this JSON file over the catalog's; null removes one
    #[arg(long, value_name = "FILE", value_parser = typed_path::<PathBuf>)]
    merge: Option<PathBuf>,

    /// Write them as almanac.json, and print that file's path
    #[arg(long)]
    write: bool,
}

pub fn run(args: Args, catalog: &'static Catalog) -> Result<ExitCode> {
    let mut policies = Policies::unattended(catalog);
    if let Some(path) = &args.merge {
        let merged = policies.merge(&read_input(path)?);
        policies = merged.map_err(|error| usage(format_args!("{}: {error}", path.display())))?;
    }
    if let Some(id) = &args.browser {
        Policies::reader(catalog, id).map_err(failure)?;
    }
    if !args.write {
        output::json(&policies)?;
        return Ok(ExitCode::SUCCESS);
    }
    let dir =
        args.dir.map_or_else(|| Policies::dir(catalog, args.browser.as_deref()), Ok).map_err(failure)?;
    let path = policies.write(&dir).map_err(failure)?;
    for (name, file) in policies.overridden_in(&dir) {
        output::warning(format_args!("{} sets {name} otherwise, and wins by its later name", file.display()));
    }
    output::line(output::plain(&path.to_string_lossy()))?;
    Ok(ExitCode::SUCCESS)
}
