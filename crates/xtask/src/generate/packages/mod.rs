//! The data and types of the npm package and the Go module.

use anyhow::Result;

use super::{Output, Sources};

pub fn generate(sources: &Sources, output: &mut Output) -> Result<()> {
    output.owns("npm/data");
    for (path, text) in sources.files() {
        output.file(format!("npm/data/{path}"), text);
    }
    Ok(())
}
