//! What every command starts from: the catalog, and the files that the person names.

use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use anyhow::Result;
use browser_almanac::{Catalog, CatalogError};

use crate::output;

/// Bad input from the person, which exits with status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(String);

/// Marks `cause` as bad input.
pub fn usage(cause: impl fmt::Display) -> anyhow::Error {
    UsageError(cause.to_string()).into()
}

/// Reads a text file that the person named.
pub fn read_input(path: &Path) -> Result<String> {
    fs::read_to_string(path).map_err(|error| usage(format_args!("cannot read {}: {error}", path.display())))
}

/// The built-in catalog under the overlay of `--catalog` or `ALMANAC_CATALOG`.
pub fn load_catalog(overlay: Option<PathBuf>) -> Result<&'static Catalog> {
    let from_env = || env::var_os("ALMANAC_CATALOG").filter(|path| !path.is_empty()).map(PathBuf::from);
    let Some(path) = overlay.or_else(from_env) else { return Ok(Catalog::embedded()) };
    let catalog =
        Catalog::embedded().with_overlay(&read_input(&path)?).map_err(|error| refused(&path, &error))?;
    // A misspelling here would leave an origin unprotected.
    for key in catalog.unknown_keys().iter().filter(|key| key.to_lowercase().starts_with("$.protect")) {
        let file = path.display();
        output::warning(format_args!(
            "{file}: {key} is unknown and protects nothing; run `almanac catalog validate` on it"
        ));
    }
    Ok(Box::leak(Box::new(catalog)))
}

/// The error for an overlay that was refused, with the file's name on each fault.
pub fn refused(path: &Path, error: &CatalogError) -> anyhow::Error {
    let faults: Vec<_> =
        error.to_string().lines().map(|fault| format!("{}: {fault}", path.display())).collect();
    usage(faults.join("\n"))
}

/// The error for a catalog from which no matcher can be built.
pub fn unenforceable(error: CatalogError) -> anyhow::Error {
    usage(format_args!("the catalog cannot be enforced: {error}"))
}
