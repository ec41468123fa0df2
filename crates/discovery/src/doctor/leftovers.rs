//! Profiles and ports that no running browser accounts for.

use std::collections::BTreeSet;

use super::exam::{Exam, port_of, sentence};
use super::{Finding, FindingCode, Status, Subject, SubjectKind, installs, processes};
use crate::profile::signs;
use crate::{LockState, SkipCode, Skipped, Source, pick_installed_gecko, profile_lock};

pub(super) fn examine(exam: &Exam<'_>) -> Vec<Subject> {
    let mut subjects: Vec<_> = profile_dirs(exam).iter().filter_map(|dir| profile(exam, dir)).collect();
    // A process that was given a port already answers for it.
    let mut seen: BTreeSet<_> =
        exam.skipped.iter().filter(|it| it.pid.is_some()).filter_map(|it| it.address.as_ref()).collect();
    subjects.extend(exam.skipped.iter().filter_map(|skipped| {
        let (address, finding) = (skipped.address.as_ref()?, port(exam, skipped)?);
        let id = format_args!("port:{address}");
        seen.insert(address).then_some(Subject::blocked(SubjectKind::PORT, id, "Port", finding))
    }));
    subjects
}

fn profile_dirs(exam: &Exam<'_>) -> BTreeSet<String> {
    let mut dirs: BTreeSet<_> =
        exam.skipped.iter().filter(|it| is_stale(it)).filter_map(|it| it.user_data_dir.clone()).collect();
    if exam.options.uses(&Source::PORT_FILE) {
        dirs.extend(exam.dirs.default_dirs().chain(exam.dirs.app_profiles(&mut Vec::new())));
        dirs.extend(exam.options.user_data_dirs.iter().cloned());
    }
    dirs
}

fn is_stale(skipped: &Skipped) -> bool {
    skipped.code == SkipCode::STALE_PORT_FILE && skipped.source == Source::PORT_FILE
}

fn profile(exam: &Exam<'_>, dir: &str) -> Option<Subject> {
    if exam.list.endpoints().any(|it| exam.is_same_dir(it.user_data_dir.as_deref(), dir)) {
        return None;
    }
    let stale =
        exam.skipped.iter().find(|it| is_stale(it) && exam.is_same_dir(it.user_data_dir.as_deref(), dir));
    let stale = stale.map(|skipped| {
        // Deleting it would cost approval mode its port.
        Finding::note(FindingCode::STALE_PORT_FILE, sentence(&skipped.reason))
            .mend("The file does no harm, and needs no deleting. Launch a browser to have a live one.")
            .by(exam.launch_on(gecko_writer(exam, skipped).as_deref(), Some(dir)))
    });
    let findings: Vec<_> = lock(exam, dir).into_iter().chain(stale).collect();
    let id = format_args!("profile:{}", exam.machine.os().file_name(dir));
    let subject = Subject::new(SubjectKind::PROFILE, id, "Profile", Status::STALE, findings);
    (!subject.findings.is_empty()).then(|| Subject { path: Some(dir.to_owned()), ..subject })
}

/// A browser for the profile, if its port file is Firefox's. The default one would be a Chromium.
fn gecko_writer(exam: &Exam<'_>, stale: &Skipped) -> Option<String> {
    let name = exam.machine.os().file_name(stale.path.as_ref()?);
    (name == signs(exam.catalog).gecko.port_file).then_some(())?;
    let installed = pick_installed_gecko(exam.catalog, exam.machine).ok().map(|entry| entry.id);
    installed.or_else(|| Some(exam.catalog.gecko.browsers.first()?.id.clone()))
}

fn lock(exam: &Exam<'_>, dir: &str) -> Option<Finding> {
    let lock = profile_lock(exam.catalog, exam.machine, dir)?;
    match lock.state {
        LockState::Dead => None,
        LockState::Held => {
            // A pid may have been reused, so the holder must also name the dir.
            let is_reported = exam.processes.iter().any(|it| it.pid == lock.pid);
            let holds = !is_reported && exam.machine.processes(dir).ok()?.iter().any(|it| it.pid == lock.pid);
            holds.then(|| processes::held_profile(exam, lock.pid, None, Some(dir)))
        }
        LockState::OtherHost => {
            let cause =
                format_args!("Its lock names process {} on another computer, {}.", lock.pid, lock.host);
            let mend =
                "If no browser there has it open, as after a rename or a new container, remove the lock.";
            Some(Finding::error(FindingCode::FOREIGN_LOCK, cause).mend(mend).by(["rm", &lock.path]))
        }
    }
}

fn port(exam: &Exam<'_>, skipped: &Skipped) -> Option<Finding> {
    let Skipped { source, code, reason, .. } = skipped;
    let is_usual = *source == Source::PROBE && [SkipCode::CLOSED, SkipCode::UNREACHABLE].contains(code);
    if *code == SkipCode::TOO_OLD {
        Some(installs::too_old(skipped))
    } else if *code == SkipCode::NOT_A_BROWSER {
        let address = skipped.address.as_ref()?;
        let is_local = address.parse::<std::net::SocketAddr>().is_ok_and(|it| it.ip().is_loopback());
        let listener = exam.listening_on(port_of(address)?).find(|_| is_local);
        let cause = format_args!("The port belongs to {}, and {reason}.", exam.owner(listener));
        let mend = "Leave the port to it, and launch a browser on a free one.";
        Some(Finding::error(FindingCode::PORT_TAKEN, cause).mend(mend).by(exam.launch(None)))
    } else if !is_usual && [SkipCode::CLOSED, SkipCode::UNREACHABLE, SkipCode::TIMEOUT].contains(code) {
        let mend = "Check the address and that its browser runs, or launch one here.";
        Some(Finding::error(FindingCode::NO_ANSWER, sentence(reason)).mend(mend).by(exam.launch(None)))
    } else {
        None
    }
}
