//! The README's examples, which live in examples/.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use almanac_testkit::in_namespace;
use anyhow::{Context, Result, ensure};

use crate::shell::{root, stdout};

pub fn path(name: &str) -> PathBuf {
    root().join("examples").join(name)
}

/// Fails unless the README shows each example as it is.
pub fn check_readme() -> Result<()> {
    let readme = fs::read_to_string(root().join("README.md")).context("cannot read README.md")?;
    for name in ["list.sh", "list.rs", "list.mjs", "list.go"] {
        let example = fs::read_to_string(path(name))?;
        ensure!(readme.contains(&example), "README.md must hold examples/{name}, unchanged");
    }
    Ok(())
}

/// A command that starts in `dir`, with that as its home, and meets no running browser.
pub fn isolated(program: impl AsRef<OsStr>, dir: &Path) -> Command {
    let mut command = in_namespace(program);
    command
        .current_dir(dir)
        .env_clear()
        .env("HOME", dir)
        .env("PATH", env::var_os("PATH").unwrap_or_default());
    command
}

/// Fails unless `example` prints each of `expected`.
pub fn expect(example: &mut Command, expected: &[&str]) -> Result<()> {
    let printed = stdout(example)?;
    for text in expected {
        ensure!(printed.contains(text), "{example:?} did not print {text:?}:\n{printed}");
    }
    Ok(())
}
