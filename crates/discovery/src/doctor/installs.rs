//! Browsers and apps that are installed.

use browser_almanac::Engine;

use super::exam::{Exam, sentence};
use super::{Finding, FindingCode, Status, Subject, SubjectKind, processes};
use crate::installed::WSL_ORIGIN;
use crate::{DebugSupport, Installed, SkipCode, Skipped, Source, Via};

pub(super) fn examine(exam: &Exam<'_>) -> Vec<Subject> {
    let listed = exam.list.installed().map(|install| {
        let findings =
            obstacle(exam, install).or_else(|| held_own_profile(exam, install)).into_iter().collect();
        Subject {
            version: install.version.clone(),
            path: Some(install.path.clone()),
            ..Subject::new(SubjectKind::INSTALLED, &install.id, &install.name, Status::LAUNCHABLE, findings)
        }
    });
    let old = exam.skipped.iter().filter(|it| it.source == Source::INSTALLED && it.code == SkipCode::TOO_OLD);
    let old = old.filter_map(|skipped| {
        let browser = exam.browser(skipped.browser.as_deref())?;
        let subject = Subject::blocked(SubjectKind::INSTALLED, &browser.id, &browser.name, too_old(skipped));
        Some(Subject { path: skipped.path.clone(), ..subject })
    });
    listed.chain(old).collect()
}

pub(super) fn too_old(skipped: &Skipped) -> Finding {
    Finding::error(FindingCode::TOO_OLD, sentence(&skipped.reason)).mend("Update it.")
}

fn obstacle(exam: &Exam<'_>, install: &Installed) -> Option<Finding> {
    if let Some(policy) = &install.policy {
        Some(exam.policy(policy))
    } else if install.origin.as_deref() == Some(WSL_ORIGIN) {
        Some(across_wsl(exam, install))
    } else if install.debug_support == DebugSupport::DISABLED {
        let finding = Finding::error(FindingCode::APP_REFUSES, "This app refuses to be debugged.");
        Some(finding.mend("Use its web version in a browser.").by(exam.launch(None)))
    } else if install.debug_support == DebugSupport::UNKNOWN {
        let finding =
            Finding::note(FindingCode::SUPPORT_UNKNOWN, "Nothing shows that this app is built on Electron.");
        Some(finding.mend("Try it.").by(exam.launch(Some(&install.executable))))
    } else {
        None
    }
}

fn across_wsl(exam: &Exam<'_>, install: &Installed) -> Finding {
    let discovery = &exam.catalog.discovery;
    let cause = "It is a Windows program. Its port opens on Windows' loopback, which WSL 2 does not reach by default.";
    let mend =
        "Install a Linux browser, or set networkingMode=mirrored in .wslconfig and start this one by hand.";
    let finding = Finding::error(FindingCode::WSL, cause).mend(mend);
    match (discovery.probe_ports.first(), &install.user_data_dir) {
        (Some(port), Some(dir)) if install.engine == Engine::CHROMIUM => finding.by([
            install.executable.clone(),
            format!("{}={port}", discovery.process.port_flag),
            format!("{}={dir} Debugging", discovery.process.user_data_dir_flag),
        ]),
        _ => finding,
    }
}

/// A plain launch uses seven's profile named after the browser, and fails if that has no endpoint but is held.
fn held_own_profile(exam: &Exam<'_>, install: &Installed) -> Option<Finding> {
    let paths = exam.catalog.paths(exam.machine.host());
    let root = match (&install.via, &install.package) {
        (Some(via), Some(snap)) if *via == Via::SNAP => paths.snap_seven_profiles(snap),
        _ => paths.seven_profiles(),
    };
    let dir = exam.machine.os().join(&root, [&install.id]);
    let holder = exam.processes.iter().find(|it| exam.is_same_dir(it.user_data_dir.as_deref(), &dir))?;
    if exam.list.endpoints().any(|it| exam.is_same_dir(it.user_data_dir.as_deref(), &dir)) {
        return None;
    }
    let cause = format_args!("Process {} holds {dir}, the profile that it is launched on.", holder.pid);
    let finding = Finding::warning(FindingCode::HELD_PROFILE, cause);
    Some(
        finding
            .mend("Close that browser, or use another profile.")
            .by(processes::on_a_new_profile(exam, Some(&install.id))),
    )
}
