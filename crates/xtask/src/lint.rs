//! Formatters, linters, type checks for other targets, and the drift check.

use anyhow::{Result, ensure};

use crate::shell::{command, root, run, stdout, target_dir};
use crate::toolchain::{MACOS, WINDOWS, cargo_for, check_for_wasi};
use crate::{generate, setup};

pub fn all() -> Result<()> {
    setup::node_modules()?;
    generate::run(true)?;
    rust()?;
    javascript()?;
    go()
}

fn rust() -> Result<()> {
    run(&mut command("cargo", "fmt --all --check"))?;
    run(&mut command("cargo", "clippy --locked --workspace --all-targets --all-features -- -D warnings"))?;
    run(command("cargo", "fmt --check").current_dir(root().join("fuzz")))?;
    run(command("cargo", "clippy --manifest-path fuzz/Cargo.toml --target-dir")
        .arg(target_dir())
        .args(["--", "-D", "warnings"]))?;
    run(&mut command("cargo", "clippy -p browser-almanac --no-default-features -- -D warnings"))?;
    run(
        command("cargo", "doc --workspace --lib --all-features --no-deps").env("RUSTDOCFLAGS", "-D warnings")
    )?;
    for target in [WINDOWS, MACOS] {
        let packages = ["-p", "almanac-cli", "-p", "almanac-node"];
        run(cargo_for(target)?
            .args(["clippy", "--target", target])
            .args(packages)
            .args(["--", "-D", "warnings"]))?;
    }
    run(check_for_wasi()?.args(["-p", "browser-almanac", "--all-features"]))
}

fn javascript() -> Result<()> {
    let tools = root().join("npm/node_modules/.bin");
    run(&mut command(tools.join("biome"), "check --error-on-warnings"))?;
    run(&mut command(tools.join("tsc"), "-p npm"))
}

fn go() -> Result<()> {
    let unformatted = stdout(&mut command("gofmt", "-l go examples"))?;
    ensure!(unformatted.is_empty(), "run `gofmt -w` on:\n{unformatted}");
    let module = root().join("go");
    run(command("go", "vet ./...").current_dir(&module))?;
    run(command(setup::staticcheck()?, "./...").current_dir(&module))
}
