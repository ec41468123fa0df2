//! Browsers that run, but cannot be attached to.

use browser_almanac::Engine;

use super::exam::{Exam, port_of, sentence};
use super::{Finding, FindingCode, Subject, SubjectKind, installs};
use crate::{BrowserProcess, SkipCode, Skipped};

pub(super) fn examine(exam: &Exam<'_>) -> Vec<Subject> {
    exam.processes.iter().filter_map(|process| subject(exam, process)).collect()
}

fn subject(exam: &Exam<'_>, process: &BrowserProcess) -> Option<Subject> {
    let browser = exam.browser(process.browser.as_deref());
    let dir = exam.dir_of(process);
    let skipped = exam.skipped.iter().rfind(|it| it.pid == Some(process.pid));
    let is_wanted = exam.options.engines.includes(browser.map_or(&Engine::CHROMIUM, |it| &it.engine))
        && skipped.is_none_or(|it| it.code != SkipCode::OTHER_ENGINE);
    if !is_wanted || is_listed(exam, process, dir.as_deref(), skipped) {
        return None;
    }
    let program = process.executable.as_deref().map(|path| exam.machine.os().file_name(path));
    let name = browser.map(|it| it.name.as_str()).or(program).unwrap_or_default();
    let finding = cause(exam, process, dir.as_deref(), skipped);
    let subject = Subject::blocked(SubjectKind::PROCESS, format_args!("pid:{}", process.pid), name, finding);
    Some(Subject { path: dir, pid: Some(process.pid), ..subject })
}

/// In approval mode there is no flag, so only the dir ties a process to its endpoint.
fn is_listed(
    exam: &Exam<'_>,
    process: &BrowserProcess,
    dir: Option<&str>,
    skipped: Option<&Skipped>,
) -> bool {
    exam.list.endpoints().any(|endpoint| {
        endpoint.pid == Some(process.pid)
            || dir.is_some_and(|dir| exam.is_same_dir(endpoint.user_data_dir.as_deref(), dir))
            || (skipped.is_none() && process.port.is_some() && process.port == port_of(&endpoint.cdp))
    })
}

fn cause(exam: &Exam<'_>, process: &BrowserProcess, dir: Option<&str>, skipped: Option<&Skipped>) -> Finding {
    let browser = process.browser.as_deref();
    if let Some(policy) = exam.install_of(browser).and_then(|install| install.policy.as_ref()) {
        return exam.policy(policy);
    }
    let Some(skipped) = skipped else { return held_profile(exam, process.pid, browser, dir) };
    let relaunch = exam.launch_on(browser.or(process.executable.as_deref()), dir);
    let code = &skipped.code;
    if *code == SkipCode::TOO_OLD {
        installs::too_old(skipped)
    } else if *code == SkipCode::PIPE_ONLY {
        Finding::error(FindingCode::PIPE_ONLY, sentence(&skipped.reason))
            .mend("Go through that program, or launch another browser with a port.")
            .by(on_a_new_profile(exam, browser))
    } else if *code == SkipCode::DEFAULT_DIR {
        Finding::error(FindingCode::DEFAULT_DIR, sentence(&skipped.reason))
            .mend("Launch it on a profile of its own.")
            .by(exam.launch(browser))
    } else if *code == SkipCode::MALFORMED && process.port.is_none() {
        let flag = &exam.catalog.discovery.process.port_flag;
        Finding::error(FindingCode::BAD_FLAG, sentence(&skipped.reason))
            .mend(format_args!("Close it, and start it with {flag}=PORT, with no space, or launch it."))
            .by(relaunch)
    } else if let Some(taken) = port_taken(exam, process, skipped) {
        taken.mend("Close it and launch it again, on a free port.").by(relaunch)
    } else {
        let cause = format_args!("It was given a debugging flag, but cannot be reached: {}.", skipped.reason);
        Finding::error(FindingCode::NO_ANSWER, cause)
            .mend(
                "If it has only just started, wait. Otherwise close it and launch it again, which shows why.",
            )
            .by(relaunch)
    }
}

fn port_taken(exam: &Exam<'_>, process: &BrowserProcess, skipped: &Skipped) -> Option<Finding> {
    let port = port_of(skipped.address.as_ref()?)?;
    let other = exam.listening_on(port).find(|it| it.pid.is_some_and(|pid| pid != process.pid));
    let is_taken = other.is_some() || [SkipCode::PORT_TAKEN, SkipCode::NOT_A_BROWSER].contains(&skipped.code);
    let cause = format_args!("It was given port {port}, but {} has that.", exam.owner(other));
    is_taken.then_some(Finding::error(FindingCode::PORT_TAKEN, cause))
}

/// A second launch on a held profile only opens a window in the first, with no port.
pub(super) fn held_profile(exam: &Exam<'_>, pid: u32, browser: Option<&str>, dir: Option<&str>) -> Finding {
    let profile = dir.unwrap_or("its profile");
    let cause = format_args!("Process {pid} holds {profile} and has no debugging port.");
    let finding = Finding::error(FindingCode::HELD_PROFILE, cause);
    match dir.filter(|dir| !exam.is_everyday_profile(dir)) {
        Some(dir) => finding
            .mend("Close that browser, then launch it again with debugging.")
            .by(exam.launch_on(browser, Some(dir))),
        None => finding
            .mend("Leave it open, and launch a second one on a profile of its own.")
            .by(exam.launch(browser)),
    }
}

/// The command that launches a browser whichever profiles are held.
pub(super) fn on_a_new_profile(exam: &Exam<'_>, browser: Option<&str>) -> Vec<String> {
    let mut command = exam.launch(browser);
    command.push("--temp-profile".to_owned());
    command
}
