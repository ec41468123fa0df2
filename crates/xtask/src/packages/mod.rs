//! Building the packages, and trying them outside the checkout.

mod cargo;
mod examples;
mod go;
mod npm;
mod release;

use anyhow::Result;

pub use self::npm::build as build_npm;

/// Installs each packed artifact outside the checkout, and runs the README's example for it.
pub fn check() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let scratch = scratch.path();
    release::lint_workflows()?;
    let release = release::rehearse(scratch)?;
    go::check(scratch, &release)?;
    cargo::check_command(scratch, &release)?;
    cargo::check_crates(scratch)?;
    npm::check(scratch)?;
    examples::check_readme()
}
