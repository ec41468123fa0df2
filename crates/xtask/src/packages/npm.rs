//! The npm package: what is built into it, and its tarball.

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::examples;
use crate::shell::{command, root, run, target_dir};
use crate::toolchain::{WASM, cargo_for, cross_dir};

const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };

/// Builds the wasm core, this platform's addon and the declarations into npm/.
pub fn build(release: bool) -> Result<()> {
    let (profile, folder) = if release { ("release", "release") } else { ("dev", "debug") };
    let npm = root().join("npm");

    run(cargo_for(WASM)?.args([
        "build",
        "--locked",
        "--package=almanac-wasm",
        "--target",
        WASM,
        "--profile",
        profile,
    ]))?;
    run(command("cargo", "run --quiet --locked --package=almanac-wasm-glue --")
        .arg(cross_dir().join(WASM).join(folder).join("almanac_wasm.wasm"))
        .arg(npm.join("core")))?;

    // With the command's features, a quick build reuses most of what was built for the command.
    let beside = (!release).then_some("--package=almanac-cli");
    run(command("cargo", "build --locked --lib --package=almanac-node --profile").arg(profile).args(beside))?;
    let library = target_dir().join(folder).join(format!("{DLL_PREFIX}almanac_node{DLL_SUFFIX}"));
    empty(&npm.join("native"))?;
    fs::copy(library, npm.join(format!("native/almanac.{}.node", node_platform())))?;

    empty(&npm.join("types/built"))?;
    run(command("node", "node_modules/typescript/bin/tsc --project tsconfig.build.json").current_dir(npm))
        .context("cannot write the declarations; has `npm ci` been run in npm/?")
}

/// Installs the tarball, runs the example, and type-checks a program that uses every subpath.
pub fn check(scratch: &Path) -> Result<()> {
    let (npm, project) = (root().join("npm"), scratch.join("npm-user"));
    fs::create_dir(&project)?;
    // This is the `prepack` script, without its optimising.
    build(false)?;
    run(command(NPM, "pack --ignore-scripts --loglevel=error --pack-destination")
        .arg(&project)
        .current_dir(&npm))?;
    fs::write(project.join("package.json"), r#"{"private": true, "type": "module"}"#)?;
    // The name fails the install unless npm and the crates are of one version.
    let tarball = format!("./browser-almanac-{}.tgz", env!("CARGO_PKG_VERSION"));
    run(command(NPM, "install --no-audit --no-fund --prefer-offline").arg(tarball).current_dir(&project))?;

    fs::copy(examples::path("list.mjs"), project.join("list.mjs"))?;
    examples::expect(examples::isolated("node", &project).arg("list.mjs"), &["Chromium"])?;
    let verify = project.join("node_modules/.bin/almanac-verify");
    examples::expect(examples::isolated(verify, &project).arg("--help"), &["--guard"])?;

    fs::copy(npm.join("test/installed/user.mts"), project.join("user.mts"))?;
    let options = "--strict --module nodenext --target es2023 --types node user.mts --typeRoots";
    run(command(npm.join("node_modules/.bin/tsc"), options)
        .arg(npm.join("node_modules/@types"))
        .current_dir(&project))?;
    examples::expect(examples::isolated("node", &project).arg("user.mjs"), &["every subpath works"])
}

/// `${process.platform}-${process.arch}`.
fn node_platform() -> String {
    let nodes_name = |name| match name {
        "macos" => "darwin",
        "windows" => "win32",
        "x86_64" => "x64",
        "aarch64" => "arm64",
        "x86" => "ia32",
        same => same,
    };
    format!("{}-{}", nodes_name(OS), nodes_name(ARCH))
}

fn empty(dir: &Path) -> Result<()> {
    if dir.exists() {
        fs::remove_dir_all(dir)?;
    }
    Ok(fs::create_dir_all(dir)?)
}
