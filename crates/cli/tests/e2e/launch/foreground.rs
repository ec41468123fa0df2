//! `launch --pipe` and `launch --temp-profile`, which stay with their browser.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use almanac_discovery::Machine;
use almanac_discovery::machine::SystemMachine;
use almanac_testkit::{QUIET_CHROMIUM_FLAGS, eventually, isolated};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::screen::on_each_screen;
use super::support::{is_running, launch_command, script};
use crate::support::Home;

fn start(home: &Home, args: &[&str]) -> (Child, impl Iterator<Item = Value> + use<>) {
    spawn(launch_command(home, &[&["--json", "--headless", "--no-window"], args].concat()))
}

/// The running command, and the JSON lines that it prints.
fn spawn(mut command: Command) -> (Child, impl Iterator<Item = Value>) {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    (child, lines.map(|line| serde_json::from_str(&line.unwrap()).unwrap()))
}

fn assert_gone(ready: &Value) {
    assert!(
        !is_running(&ready["pid"]) && !Path::new(ready["userDataDir"].as_str().unwrap()).exists(),
        "{ready}"
    );
}

#[test]
fn a_signal_ends_the_browser_and_removes_its_profile() {
    isolated(|| {
        for (signal, more) in
            [(Signal::TERM, "--pipe"), (Signal::INT, "--locale=de"), (Signal::HUP, "--locale=de")]
        {
            let home = Home::new();
            let (mut child, mut lines) = start(&home, &["--temp-profile", more]);
            let ready = lines.next().unwrap();
            assert!(is_running(&ready["pid"]));
            kill_process(Pid::from_child(&child), signal).unwrap();
            assert!(child.wait().unwrap().success());
            assert_gone(&ready);
        }
    });
}

#[test]
fn a_pipe_carries_json_lines_and_no_port_opens() {
    on_each_screen(|home, screen| {
        let (mut child, mut lines) =
            spawn(screen.launch_command(home, &["--json", "--temp-profile", "--pipe"]));
        let ready = lines.next().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(b"\r\n{\"id\": 1, \"method\": \"Browser.getVersion\"}\r\n").unwrap();
        assert_eq!(lines.next().unwrap()["result"]["product"], ready["product"]);
        assert_eq!(SystemMachine::new().listeners(None).unwrap(), []);
        assert!(!Path::new(ready["userDataDir"].as_str().unwrap()).join("DevToolsActivePort").exists());
        stdin.write_all(br#"{"id": 2, "method": "Browser.close"}"#).unwrap();
        drop(stdin);
        assert!(child.wait().unwrap().success());
        assert_gone(&ready);
    });
}

#[test]
fn a_crash_fails_the_command_with_the_last_output() {
    isolated(|| {
        let home = Home::new();
        let noise = r#"for n in $(seq 50); do echo "[$n] no bus"; done"#;
        let body = format!(
            r#"chromium "$@" & until [ -e crash ]; do sleep 0.1; done; kill -9 $!; echo out of luck; {noise}; exit 5"#
        );
        script(&home, "browser", &body);
        let mut command =
            home.command(&["launch", "--json", "--headless", "--temp-profile", "--browser=./browser"]);
        command.arg("--timeout=120000").arg("--").args(QUIET_CHROMIUM_FLAGS);
        let (child, mut lines) = spawn(command);
        let ready = lines.next().unwrap();
        home.write("crash", "");
        let output = child.wait_with_output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(stderr.contains("exit status: 5") && stderr.contains("out of luck"), "{stderr}");
        assert_eq!(output.status.code(), Some(1));
        assert_gone(&ready);
    });
}

#[test]
fn stop_reaches_a_browser_on_a_pipe() {
    isolated(|| {
        let home = Home::new();
        let (mut child, mut lines) = start(&home, &["--pipe", "--profile=piped"]);
        let ready = lines.next().unwrap();
        home.run(&["stop", "piped"]).succeeds();
        child.wait().unwrap();
        assert!(!is_running(&ready["pid"]));
    });
}

#[test]
fn stop_removes_a_temporary_profile_whose_command_was_killed() {
    isolated(|| {
        let home = Home::new();
        let (mut child, mut lines) = start(&home, &["--temp-profile"]);
        let ready = lines.next().unwrap();
        child.kill().unwrap();
        child.wait().unwrap();
        home.run(&["stop", "chromium"]).succeeds();
        assert_gone(&ready);
    });
}

#[test]
fn a_signal_during_the_start_ends_the_browser() {
    isolated(|| {
        let home = Home::new();
        script(&home, "browser", "echo $$ > pid.new; mv pid.new pid; exec sleep 999");
        let mut child = home.command(&["launch", "--browser=./browser", "--timeout=120000"]).spawn().unwrap();
        let pid = eventually("the script", || std::fs::read_to_string(home.path().join("pid")).ok());
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(1));
        assert!(!is_running(&serde_json::from_str(&pid).unwrap()));
    });
}
