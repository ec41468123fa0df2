//! `cargo xtask fuzz`: libFuzzer on the parsers that this project wrote.

use std::fs;

use anyhow::{Context, Result};

use crate::setup;
use crate::shell::{command, root, run, stdout, target_dir};

/// Runs each target, or all, until it finds a fault or its time is up.
pub fn targets(mut chosen: Vec<String>, seconds: u32) -> Result<()> {
    let cargo_fuzz = setup::cargo_fuzz()?;
    if chosen.is_empty() {
        chosen.extend(stdout(&mut command(&cargo_fuzz, "fuzz list"))?.lines().map(String::from));
    }
    for name in chosen {
        let corpus = target_dir().join("fuzz-corpus").join(&name);
        fs::create_dir_all(&corpus)?;
        // The parsers are safe Rust, so a sanitizer would only slow them, and need a nightly compiler.
        run(command(&cargo_fuzz, "fuzz run --sanitizer none --codegen-units 16 --target-dir")
            .arg(target_dir().join("fuzz"))
            .arg(&name)
            .args([corpus, root().join("fuzz/seeds").join(&name)])
            .args(["--", &format!("-max_total_time={seconds}"), "-timeout=10", "-verbosity=0"])
            .arg("-print_final_stats=1"))
        .with_context(|| format!("{name} failed; its input is in fuzz/artifacts/{name}"))?;
    }
    Ok(())
}
