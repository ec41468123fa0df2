//! Building the packages, and trying them outside the checkout.

mod cargo;
mod examples;
mod go;
mod npm;
mod release;

use anyhow::{Result, ensure};

pub use self::npm::build as build_npm;

/// Installs each packed artifact outside the checkout, and runs the README's example for it.
///
/// Every part runs even after one fails, since a second run would cost minutes.
pub fn check() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let scratch = scratch.path();
    let mut failures = String::new();
    let mut note = |part: &str, outcome: Result<()>| {
        if let Err(error) = outcome {
            eprintln!("{part} failed: {error:#}");
            failures += &format!("\n    {part}: {error:#}");
        }
    };
    note("the README", examples::check_readme());
    note("the npm tarball", npm::check(scratch));
    note("the workflows", release::lint_workflows());
    match release::rehearse(scratch) {
        Ok(release) => {
            note("the Go module", go::check(scratch, &release));
            note("the command", cargo::check_command(scratch, &release));
        }
        Err(error) => note("the release", Err(error)),
    }
    note("the crates", cargo::check_crates(scratch));
    ensure!(failures.is_empty(), "some parts failed:{failures}");
    Ok(())
}
