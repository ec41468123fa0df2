use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fs, thread};

use almanac_launch::{Error, Launcher, Options};
use almanac_testkit::eventually;

use crate::support::{at_home, names_in, processes, scripted};

/// The error of a launch, which must leave nothing running.
fn failure(launcher: Launcher<'_>) -> Error {
    let before = processes();
    let error = launcher.launch().unwrap_err();
    eventually("the group to be reaped", || (processes() == before).then_some(()));
    error
}

fn both_ways() -> [Options; 2] {
    [false, true].map(|pipe| Options::new().temp_profile(true).pipe(pipe))
}

#[test]
fn an_early_exit_gives_its_status_its_cause_and_the_end_of_its_output() {
    at_home(|home| {
        let script = r#"sleep 999 & seq 200000 >&2; printf 'No usable sandbox! \377\n' >&2; exit 7"#;
        for options in both_ways() {
            let error = failure(scripted(home, script, options));
            let Error::Exited { status, cause, stderr, .. } = &error else { panic!("{error}") };
            assert_eq!(status.code(), Some(7));
            assert!(cause.as_ref().unwrap().contains("sandbox cannot start"));
            assert!(
                stderr.ends_with("200000\nNo usable sandbox! \u{fffd}") && stderr.len() < 1000,
                "{stderr}"
            );
        }
        assert_eq!(names_in(home.join("tmp")), [""; 0]);
    });
}

#[test]
fn a_browser_that_forks_and_never_answers_is_ended_with_its_group() {
    at_home(|home| {
        for options in both_ways() {
            let launcher = scripted(home, "trap '' TERM; sleep 999 & sleep 999", options);
            let error = failure(launcher.timeout(Duration::from_secs(2)));
            assert!(
                matches!(error, Error::TimedOut { .. }) && error.to_string().contains("2000 ms: it "),
                "{error}"
            );
        }
        assert_eq!(names_in(home.join("tmp")), [""; 0]);
    });
}

#[test]
fn a_port_that_is_announced_but_does_not_answer_is_not_ready() {
    at_home(|home| {
        let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let address = silent.local_addr().unwrap();
        let script = format!("echo 'DevTools listening on ws://{address}/devtools/browser/x' >&2; sleep 999");
        let error = failure(scripted(home, &script, Options::new()).timeout(Duration::from_secs(2)));
        assert!(matches!(error, Error::TimedOut { .. }), "{error}");
    });
}

#[test]
fn a_known_refusal_is_named_without_waiting() {
    at_home(|home| {
        let script = "echo 'DevTools remote debugging requires a non-default data directory.' >&2; sleep 999";
        for options in both_ways() {
            let error = failure(scripted(home, script, options));
            assert!(matches!(&error, Error::Refused { cause, .. } if cause.contains("--profile")), "{error}");
        }
    });
}

#[test]
fn a_cancelled_launch_ends_its_browser() {
    at_home(|home| {
        let (flag, started) = (Arc::new(AtomicBool::new(false)), home.join("started"));
        let launcher =
            scripted(home, "touch ~/started; sleep 999", Options::new()).cancel_on(Arc::clone(&flag));
        thread::spawn(move || {
            eventually("the script", || fs::metadata(&started).ok());
            flag.store(true, Ordering::Relaxed);
        });
        assert!(matches!(failure(launcher), Error::Cancelled));
    });
}
