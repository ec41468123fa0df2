//! The crates and the command.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::Result;

use super::examples;
use super::release::{Release, VERSION};
use crate::shell::{command, root, run, target_dir};

const PUBLISHED: [&str; 5] =
    ["browser-almanac", "almanac-discovery", "almanac-launch", "almanac-guard", "almanac-cli"];

/// `cargo install --git`, from the release's tag.
pub fn check_command(scratch: &Path, release: &Release) -> Result<()> {
    let prefix = scratch.join("command-user");
    run(cargo_in(scratch, "install --quiet --locked --debug almanac-cli")
        .args(["--git", &release.url, "--tag", &format!("v{VERSION}"), "--root"])
        .arg(&prefix))?;
    let bin = prefix.join("bin");
    examples::expect(examples::isolated(bin.join("almanac"), &prefix).arg("--version"), &[VERSION])?;
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([bin].into_iter().chain(env::split_paths(&path)))?;
    let mut example = examples::isolated("sh", &prefix);
    examples::expect(example.arg("-e").arg(examples::path("list.sh")).env("PATH", path), &["Chromium"])
}

/// `cargo package`, then a workspace of the unpacked crates and the example.
pub fn check_crates(scratch: &Path) -> Result<()> {
    let packages = PUBLISHED.map(|name| format!("--package={name}"));
    run(command("cargo", "package --quiet --locked --allow-dirty --no-verify").args(packages))?;

    let project = scratch.join("crate-user");
    fs::create_dir_all(project.join("src"))?;
    fs::create_dir(project.join("unpacked"))?;
    let version = env!("CARGO_PKG_VERSION");
    let mut manifest = format!(
        r#"[package]
name = "almanac-example"
edition = "2024"

[dependencies]
almanac-discovery = {{ version = "{version}", features = ["system"] }}
browser-almanac = "{version}"

[workspace]
members = ["unpacked/*"]

[profile.dev]
debug = false

[patch.crates-io]
"#
    );
    for name in PUBLISHED {
        // A crate's files all bear one old date, by which cargo would take the last build for fresh.
        let archive = target_dir().join(format!("package/{name}-{version}.crate"));
        run(command("tar", "-xzmf").arg(archive).current_dir(project.join("unpacked")))?;
        if name != "almanac-cli" {
            manifest += &format!("{name} = {{ path = \"unpacked/{name}-{version}\" }}\n");
        }
    }
    fs::write(project.join("Cargo.toml"), manifest)?;
    fs::copy(root().join("Cargo.lock"), project.join("Cargo.lock"))?;
    fs::write(project.join("src/main.rs"), fs::read(examples::path("list.rs"))?)?;
    run(&mut cargo_in(&project, "build --quiet --workspace"))?;
    let example = target_dir().join("debug/almanac-example");
    examples::expect(&mut examples::isolated(example, &project), &["Chromium"])
}

/// A cargo outside the checkout that reuses the dependencies in the usual target folder. This
/// repository's crates come from another path, so they are built anew, and only once.
fn cargo_in(dir: &Path, arguments: &str) -> Command {
    let mut cargo = command("cargo", arguments);
    cargo.env("CARGO_TARGET_DIR", target_dir()).env("CARGO_INCREMENTAL", "0").current_dir(dir);
    cargo
}
