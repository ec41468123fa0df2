//! The processes of a captured case, each with only the flags that discovery reads.

use browser_almanac::{Catalog, Engine};

use super::recorder::Record;
use crate::machine::{CommandLine, Process};
use crate::process::{Role, reader, role};
use crate::profile::signs;
use crate::replay::Case;
use crate::replay::case::CaseProcess;
use crate::{BrowserProcess, Machine, installed};

pub(super) fn add(case: &mut Case, catalog: &Catalog, machine: &dyn Machine, record: &Record) {
    case.processes = record.rows.iter().filter_map(|row| reduce(catalog, machine, row)).collect();
    // The holders of locks.
    for pid in record.running.iter().copied() {
        if case.processes.iter().all(|process| process.pid != Some(pid)) {
            let is_browser = |exe: &String| installed::identify(catalog, machine.host(), exe).is_some();
            let exe = machine.process_exe(pid).ok().filter(is_browser);
            case.processes.push(CaseProcess { pid: Some(pid), exe, ..Default::default() });
        }
    }
}

fn reduce(catalog: &Catalog, machine: &dyn Machine, row: &Process) -> Option<CaseProcess> {
    let (signs, rules) = (signs(catalog), &catalog.discovery.process);
    let role = Some(role(catalog, machine, row)).filter(|role| matches!(role, Role::Main | Role::Child))?;
    let process = BrowserProcess::read(catalog, machine, row);
    let browser = process.browser.as_ref().and_then(|id| catalog.browser(id));
    let program = process.executable.unwrap_or_default();
    // In a joined line, what follows an unknown program's first word may be its arguments.
    let may_hold_arguments = browser.is_none() && matches!(row.command, CommandLine::Joined(_));
    let program = if may_hold_arguments { program.split(' ').next().unwrap_or_default() } else { &program };

    let is_gecko = browser.is_some_and(|it| it.engine == Engine::GECKO);
    let dir_flag = if is_gecko { &signs.gecko.profile_flag } else { &rules.user_data_dir_flag };
    let port_flag = reader(catalog, row).flag(&rules.port_flag).map(|_| &rules.port_flag);
    let argv = [
        Some("program".to_owned()),
        (role == Role::Child).then(|| format!("{}=child", signs.chromium.child_flag)),
        process.user_data_dir.map(|dir| format!("{dir_flag}={dir}")),
        process.pipe.then(|| signs.chromium.pipe_flag.clone()),
        port_flag.map(|flag| process.port.map_or_else(|| flag.clone(), |port| format!("{flag}={port}"))),
    ];
    let (argv, exe) = (argv.into_iter().flatten().collect(), Some(program.to_owned()));
    Some(CaseProcess { pid: Some(row.pid), argv, exe, ..Default::default() })
}
