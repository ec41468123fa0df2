//! `almanac list`, as a whole process.

use std::net::TcpListener;
use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::timing::{medians, peak_megabytes};
use super::{almanac, stage};
use crate::shell::{command, root, stdout};

/// How long a new browser keeps the cores busy.
const SETTLING: Duration = Duration::from_secs(8);

pub fn beside_peers() -> Result<()> {
    (0..4).try_for_each(stage::real_endpoint)?;
    thread::sleep(SETTLING);
    stage::fill_processes(1_000)?;
    let commands = || {
        let mut node = command("node", "--input-type=module --eval");
        node.arg("import { Launcher } from 'chrome-launcher'; Launcher.getInstallations();");
        node.current_dir(root().join("npm"));
        [command(almanac(), "list --json"), command("ps", "-ax -o pid= -o command="), node]
    };
    expect_found(&mut commands()[0], 4, 0)?;
    let times = medians(commands(), 41)?;
    let names = ["almanac list --json", "ps -ax -o pid= -o command=", "chrome-launcher getInstallations()"];
    for ((name, command), time) in names.iter().zip(commands()).zip(times) {
        let (memory, ratio) = (peak_megabytes(&command)?, times[0] / time);
        println!("{name:<36}{time:>8.1} ms{memory:>7.1} MB   almanac takes {ratio:.2} of it");
    }
    Ok(())
}

pub fn at_scale() -> Result<()> {
    const TABS_EACH: usize = 50;
    let list = || command(almanac(), "list --json --tabs");
    let (mut serving, mut figures) = (0, Vec::new());
    for (processes, endpoints) in [(1_000, 10), (10_000, 100)] {
        (serving..endpoints).try_for_each(|_| stage::mock_endpoint(TABS_EACH))?;
        serving = endpoints;
        stage::fill_processes(processes)?;
        let tabs = endpoints * TABS_EACH;
        expect_found(&mut list(), endpoints, tabs)?;
        let ([time], memory) = (medians([list()], 21)?, peak_megabytes(&list())?);
        println!(
            "{processes:>6} processes{endpoints:>4} endpoints{tabs:>5} tabs{time:>8.1} ms{memory:>7.1} MB"
        );
        figures.push((time, memory));
    }
    let (time, memory) = (figures[1].0 / figures[0].0, figures[1].1 / figures[0].1);
    println!("ten times the input takes {time:.1} times the time and {memory:.1} times the memory");
    silent_ports(serving)
}

/// The live endpoints must all be found beside ports that accept a connection and say nothing.
fn silent_ports(live: usize) -> Result<()> {
    let listeners: Vec<_> = (0..100).map(|_| TcpListener::bind("127.0.0.1:0")).collect::<Result<_, _>>()?;
    let ports = listeners.iter().map(|listener| Ok(listener.local_addr()?.port().to_string()));
    let mut list = command("prlimit", "--nofile=256");
    list.arg(almanac()).args(["list", "--json", "--timeout", "1000", "--probe-ports"]);
    list.arg(ports.collect::<Result<Vec<_>>>()?.join(","));
    expect_found(&mut list, live, 0)?;
    let [time] = medians([list], 5)?;
    println!("with 100 silent ports too, and 256 descriptors: {time:.0} ms, {:.2} deadlines", time / 1e3);
    Ok(())
}

/// A list that is quick because it is short proves nothing.
fn expect_found(list: &mut Command, endpoints: usize, tabs: usize) -> Result<()> {
    let list: Value = serde_json::from_str(&stdout(list)?)?;
    let found: Vec<_> =
        list["entries"].as_array().into_iter().flatten().filter_map(|it| it.get("endpoint")).collect();
    let found_tabs: usize = found.iter().filter_map(|it| it["tabs"].as_array()).map(Vec::len).sum();
    ensure!(
        (found.len(), found_tabs) == (endpoints, tabs),
        "listed {} endpoints and {found_tabs} tabs, not {endpoints} and {tabs}",
        found.len()
    );
    Ok(())
}
