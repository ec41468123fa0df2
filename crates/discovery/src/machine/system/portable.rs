//! Processes and their sockets on macOS and Windows.

use std::io;
use std::path::Path;

use listeners::{Protocol, SocketState};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::text;
use crate::machine::{CommandLine, Listener, Process};

pub fn hostname() -> Option<String> {
    System::host_name().ok()
}

pub fn list(wanted: &str) -> io::Result<Vec<Process>> {
    let system = read(ProcessesToUpdate::All, nothing().with_cmd(UpdateKind::Always))?;
    let rows = system.processes().iter().filter_map(|(pid, process)| {
        let args: Vec<_> = process.cmd().iter().map(text).collect();
        let is_wanted = args.iter().any(|arg| arg.contains(wanted));
        is_wanted.then(|| Process::new(pid.as_u32(), CommandLine::Args(args)))
    });
    Ok(rows.collect())
}

pub fn is_running(pid: u32) -> bool {
    let pid = Pid::from_u32(pid);
    read(ProcessesToUpdate::Some(&[pid]), nothing()).is_ok_and(|system| system.process(pid).is_some())
}

pub fn exe(pid: u32) -> io::Result<String> {
    path_of(pid, nothing().with_exe(UpdateKind::Always), sysinfo::Process::exe)
}

pub fn cwd(pid: u32) -> io::Result<String> {
    path_of(pid, nothing().with_cwd(UpdateKind::Always), sysinfo::Process::cwd)
}

pub fn listeners(among: Option<&[u32]>) -> io::Result<Vec<Listener>> {
    let sockets = listeners::get_all().map_err(|error| io::Error::other(error.to_string()))?;
    let is_wanted = |pid: &u32| among.is_none_or(|pids| pids.contains(pid));
    let mut listening: Vec<_> = (sockets.into_iter())
        .filter(|it| it.protocol == Protocol::TCP && it.state == SocketState::Listen)
        .map(|it| Listener::new(it.socket, Some(it.process.pid).filter(is_wanted)))
        .collect();
    listening.sort_unstable_by_key(|it| (it.address, it.pid));
    Ok(listening)
}

fn path_of(
    pid: u32,
    kind: ProcessRefreshKind,
    get: fn(&sysinfo::Process) -> Option<&Path>,
) -> io::Result<String> {
    let pid = Pid::from_u32(pid);
    let system = read(ProcessesToUpdate::Some(&[pid]), kind)?;
    system.process(pid).and_then(get).map(text).ok_or(io::ErrorKind::NotFound.into())
}

fn read(processes: ProcessesToUpdate<'_>, kind: ProcessRefreshKind) -> io::Result<System> {
    let mut system = System::new().map_err(|error| io::Error::other(error.to_string()))?;
    system.refresh_processes_specifics(processes, true, kind);
    Ok(system)
}

fn nothing() -> ProcessRefreshKind {
    ProcessRefreshKind::nothing().without_tasks()
}
