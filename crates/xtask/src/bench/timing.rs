//! The time and memory of whole processes.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

/// The median wall time of each command, in milliseconds.
///
/// The commands take turns, so that a change in the machine's load falls on all alike.
pub fn medians<const N: usize>(mut commands: [Command; N], rounds: usize) -> Result<[f64; N]> {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (command, times) in commands.iter_mut().zip(&mut times) {
            let start = Instant::now();
            let status = command.stdout(Stdio::null()).status()?;
            times.push(start.elapsed().as_secs_f64() * 1e3);
            ensure!(status.success(), "{command:?} failed: {status}");
        }
    }
    Ok(times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[rounds / 2]
    }))
}

/// The peak resident memory of a command, in megabytes.
///
/// GNU time starts it, because a child of this process would count this process's memory too.
pub fn peak_megabytes(command: &Command) -> Result<f64> {
    let mut time = Command::new("time");
    time.args(["--format", "%M"]).arg(command.get_program()).args(command.get_args());
    time.current_dir(command.get_current_dir().unwrap_or(".".as_ref()));
    let printed = String::from_utf8(time.stdout(Stdio::null()).output()?.stderr)?;
    let kibibytes: f64 = printed.lines().last().context("time printed nothing")?.parse()?;
    Ok(kibibytes * 1024.0 / 1e6)
}
