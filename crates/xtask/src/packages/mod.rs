//! Building the packages, and trying them outside the checkout.

use anyhow::{Result, bail};

pub fn build_npm(_release: bool) -> Result<()> {
    bail!("not built yet")
}

pub fn check() -> Result<()> {
    bail!("not built yet")
}
