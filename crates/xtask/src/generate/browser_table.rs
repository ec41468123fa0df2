//! The table of browsers in the docs.

use anyhow::Result;

use super::{Output, Sources};

pub fn generate(_sources: &Sources, _output: &mut Output) -> Result<()> {
    Ok(())
}
