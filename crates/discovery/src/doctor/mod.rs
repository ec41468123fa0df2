//! Why each browser can or cannot be attached to or launched, and what would mend it.
//!
//! ```
//! use almanac_discovery::doctor::{FindingCode, diagnose};
//! use almanac_discovery::{Options, replay::Case};
//! use browser_almanac::{Catalog, Os};
//!
//! let case = Case::parse(r#"{
//!     "description": "Chromium on a pipe",
//!     "needs": ["process"],
//!     "processes": [{"pid": 40, "command": "/usr/bin/chromium --remote-debugging-pipe"}]
//! }"#)?;
//! let catalog = Catalog::embedded();
//! let report = diagnose(catalog, &case.machine(catalog, Os::Linux, "/home/me")?, &Options::new());
//! assert_eq!(report.subjects[0].findings[0].code, FindingCode::PIPE_ONLY);
//! # Ok::<(), almanac_discovery::replay::ReplayError>(())
//! ```

mod endpoints;
mod exam;
mod installs;
mod leftovers;
mod processes;
mod report;
#[cfg(test)]
mod tests;

use browser_almanac::Catalog;

use self::exam::Exam;
pub use self::report::{Finding, FindingCode, Report, Severity, Status, Subject, SubjectKind};
use crate::{Machine, Options, SkipCode, Source};

const REPORT_SCHEMA: u32 = 1;

/// Examines what [`discover`](crate::discover) finds with `options`, what it passes over, and the
/// browsers that run without debugging. It changes nothing and opens no WebSocket.
pub fn diagnose(catalog: &Catalog, machine: &dyn Machine, options: &Options) -> Report {
    let exam = Exam::new(catalog, machine, options);
    let subjects: Vec<_> = [endpoints::examine, processes::examine, installs::examine, leftovers::examine]
        .iter()
        .flat_map(|examine| examine(&exam))
        .collect();
    let ready = subjects.iter().any(|it| [Status::ATTACHABLE, Status::LAUNCHABLE].contains(&it.status));
    let findings = of_the_machine(&exam, ready);
    Report { schema: REPORT_SCHEMA, ready, subjects, findings }
}

/// What concerns no one browser.
fn of_the_machine(exam: &Exam<'_>, ready: bool) -> Vec<Finding> {
    let mut findings = Vec::new();
    if !ready {
        let variable = exam.catalog.installed.executable_env.as_ref();
        let or_name = variable.map(|name| format!(", or name its executable in {name}")).unwrap_or_default();
        findings.push(
            Finding::error(FindingCode::NO_BROWSER, "No browser can be attached to or launched.")
                .mend(format_args!("Mend what is above, or install a browser{or_name}.")),
        );
    }
    for skipped in exam.skipped.iter().filter(|it| it.pid.is_none()) {
        if [SkipCode::UNREADABLE, SkipCode::MALFORMED].contains(&skipped.code) {
            let place = skipped.path.as_ref().map(|path| format!("{path}: ")).unwrap_or_default();
            findings
                .push(Finding::warning(FindingCode::UNREADABLE, format_args!("{place}{}.", skipped.reason)));
        }
    }
    if exam.listeners.is_none() && exam.list.endpoints().any(|it| it.source != Source::FLAG) {
        let cause = "Listening sockets cannot be read here, so ports that face the network go unnoticed.";
        findings.push(Finding::note(FindingCode::EXPOSURE_UNKNOWN, cause));
    }
    if exam.skipped.iter().any(|it| it.code == SkipCode::OTHER_ENGINE) {
        findings.push(
            Finding::note(FindingCode::OTHER_ENGINE, "Browsers of another engine were left out.")
                .mend("Examine every engine.")
                .by(["almanac", "doctor", "--engine", "all"]),
        );
    }
    if exam.lacks_display() && exam.list.installed().next().is_some() {
        findings.push(
            Finding::note(FindingCode::NO_DISPLAY, "There is no display, so no browser can open a window.")
                .mend("Set DISPLAY, or launch headless.")
                .by(exam.launch(None)),
        );
    }
    findings
}
