//! `cargo xtask test`: set up what is missing, then run every test.

use std::fs;
use std::path::{Path, PathBuf};

use almanac_testkit::in_namespace;
use anyhow::{Result, ensure};

use crate::shell::{command, root, run, target_dir};
use crate::{lint, packages, setup};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Suite {
    /// Formatters, linters and the drift check
    Lint,
    /// The crates and the command
    Rust,
    /// The Go module
    Go,
    /// The npm package, the guard with real clients, and the conformance kit
    Node,
    /// Each packed artifact, installed outside the checkout
    Packages,
}

/// Runs every suite even after one fails, so that one run shows all that is wrong.
pub fn suites(chosen: &[Suite]) -> Result<()> {
    setup::system_packages()?;
    setup::node_modules()?;
    let mut failures = String::new();
    for suite in <Suite as clap::ValueEnum>::value_variants() {
        if (chosen.is_empty() || chosen.contains(suite))
            && let Err(error) = suite.run()
        {
            failures += &format!("\n  {suite:?}: {error:#}");
        }
    }
    ensure!(failures.is_empty(), "some suites failed:{failures}");
    Ok(())
}

impl Suite {
    fn run(self) -> Result<()> {
        match self {
            Self::Lint => lint::all(),
            Self::Rust => {
                run(&mut command("cargo", "test --locked --workspace --all-features --no-fail-fast"))
            }
            Self::Go => run(command("go", "test ./...").current_dir(root().join("go"))),
            Self::Node => node(),
            Self::Packages => packages::check(),
        }
    }
}

fn node() -> Result<()> {
    run(&mut command("cargo", "build --locked"))?;
    packages::build_npm(false)?;
    let npm = root().join("npm");
    // The namespace has no network, so Go's modules are fetched before it.
    run(command("go", "mod download").current_dir(root().join("go")))?;
    run(in_namespace("node")
        .args(["--test", "--test-concurrency=1", "--test-reporter=spec"])
        .args(test_files(&npm.join("test"))?)
        .env("ALMANAC_BIN", target_dir().join("debug/almanac"))
        .current_dir(npm))
}

fn test_files(dir: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(test_files(&path)?);
        } else if path.to_string_lossy().ends_with(".test.mjs") {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
