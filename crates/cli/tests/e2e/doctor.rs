//! `almanac doctor`, on real browsers.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{fs, thread};

use almanac_testkit::{chromium, eventually, isolated};
use browser_almanac::raw::schema;
use serde_json::{Value, json};

use crate::support::{Home, Run, assert_fits};

/// A headless Chromium, which is ended on drop.
struct Browser(Child);

impl Browser {
    fn start(home: &Home, dir: &Path, flags: &[&str]) -> Self {
        Self::spawn(home, &mut Self::command(dir, flags))
    }

    fn command(dir: &Path, flags: &[&str]) -> Command {
        let mut command = chromium();
        command.arg("--headless").arg(format!("--user-data-dir={}", dir.display())).args(flags);
        command
    }

    fn spawn(home: &Home, command: &mut Command) -> Self {
        command.env("HOME", home.path()).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Self(command.spawn().unwrap())
    }

    fn id(&self) -> String {
        format!("pid:{}", self.0.id())
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

fn report(home: &Home, args: &[&str]) -> Value {
    let report = home.run(&[&["doctor", "--json", "--timeout", "20000"], args].concat()).json();
    assert_fits(schema::DOCTOR, &report);
    report
}

fn subject(report: &Value, id: &str) -> Option<Value> {
    report["subjects"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["id"].as_str().unwrap().starts_with(id))
        .cloned()
}

/// Waits until the subject whose id starts with `id` has a finding with `code`.
fn await_finding(home: &Home, id: &str, code: &str) -> (Value, Value) {
    eventually(&format!("{code} on {id}"), || {
        let subject = subject(&report(home, &[]), id)?;
        let finding = subject["findings"].as_array().unwrap().iter().find(|it| it["code"] == code)?.clone();
        Some((subject, finding))
    })
}

fn seven_profile(home: &Home, name: &str) -> PathBuf {
    home.path().join(".config/slicc/seven-profiles").join(name)
}

/// Another program on `address`, which answers every request with a page.
fn serve_a_page(address: &str) {
    let listener = TcpListener::bind(address).unwrap();
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let _ = client.read(&mut [0; 4096]);
            let _ = client.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi");
        }
    });
}

#[test]
fn installed_browsers_are_launchable_and_firefox_is_shown_only_if_asked() {
    isolated(|| {
        let home = Home::new();
        let plain = report(&home, &[]);
        let installed = subject(&plain, "chromium").unwrap();
        assert_eq!((&installed["status"], &installed["findings"]), (&json!("launchable"), &json!([])));
        let printed = Run::of(chromium().arg("--version")).stdout;
        assert!(printed.contains(&format!(" {} ", installed["version"].as_str().unwrap())), "{printed}");
        assert_eq!(subject(&plain, "firefox"), None);
        assert_eq!(plain["findings"][0]["command"], json!(["almanac", "doctor", "--engine", "all"]));

        let firefox = subject(&report(&home, &["--engine", "all"]), "firefox-esr").unwrap();
        let printed = Run::of(Command::new("firefox-esr").arg("--version").env("HOME", home.path())).stdout;
        assert!(printed.contains(firefox["version"].as_str().unwrap()), "{printed}");
        assert!(home.run(&["doctor"]).succeeds().stdout.contains("launchable  Chromium "));
    });
}

#[test]
fn a_live_browser_is_attachable_and_leaves_a_stale_port_file() {
    isolated(|| {
        let home = Home::new();
        let browser = Browser::start(&home, &seven_profile(&home, "work"), &["--remote-debugging-port=0"]);
        let (live, all) = eventually("an endpoint", || {
            let report = report(&home, &[]);
            Some((subject(&report, "cdp:127.0.0.1:")?, report))
        });
        assert_eq!((&live["status"], &live["findings"]), (&json!("attachable"), &json!([])));
        assert_eq!(subject(&all, "pid:"), None, "no helper is taken for a browser: {all:#}");

        drop(browser);
        let (profile, finding) = await_finding(&home, "profile:work", "stale-port-file");
        assert_eq!(profile["status"], "stale");
        assert_eq!(finding["command"], json!(["almanac", "launch", "--headless", "--profile", "work"]));
        assert!(seven_profile(&home, "work").join("DevToolsActivePort").exists());
    });
}

#[test]
fn a_held_profile_names_its_holder_and_its_command_mends_it() {
    isolated(|| {
        let home = Home::new();
        let dir = home.path().join("it's $(mine) é");
        let mut browser = Browser::start(&home, &dir, &[]);
        let (process, _) = await_finding(&home, &browser.id(), "held-profile");
        assert_eq!((&process["status"], &process["path"]), (&json!("blocked"), &json!(dir)));
        let printed = home.run(&["doctor"]).succeeds().stdout;
        assert_eq!(browser.0.try_wait().unwrap(), None, "doctor ends nothing");

        drop(browser);
        let line = printed.lines().find_map(|line| line.trim().strip_prefix("$ almanac ")).unwrap();
        let words = shlex::split(line).unwrap();
        let args =
            words.iter().map(String::as_str).chain(["--"]).chain(almanac_testkit::QUIET_CHROMIUM_FLAGS);
        home.run(&args.collect::<Vec<_>>()).succeeds();
        assert_eq!(subject(&report(&home, &[]), "cdp:").unwrap()["path"], json!(dir));
    });
}

#[test]
fn a_browser_on_a_pipe_cannot_be_attached_to() {
    isolated(|| {
        let home = Home::new();
        let piped = Browser::command(&home.path().join("p"), &["--remote-debugging-pipe"]);
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"exec "$@" 3<&0 4>&1"#, "sh"]).arg(piped.get_program()).args(piped.get_args());
        let browser = Browser::spawn(&home, &mut shell);
        assert_eq!(await_finding(&home, &browser.id(), "pipe-only").0["status"], "blocked");
    });
}

#[test]
fn another_program_on_the_port_is_named() {
    isolated(|| {
        let home = Home::new();
        let holder = format!("(pid {})", std::process::id());
        ["127.0.0.1:9222", "127.0.0.1:9400", "127.0.0.1:9401", "[::1]:9401"]
            .into_iter()
            .for_each(serve_a_page);
        let _moved = Browser::start(&home, &home.path().join("a"), &["--remote-debugging-port=9400"]);
        let shut_out = Browser::start(&home, &home.path().join("b"), &["--remote-debugging-port=9401"]);
        for (id, status) in [
            ("port:127.0.0.1:9222", "blocked"),
            ("cdp:[::1]:9400", "attachable"),
            (&shut_out.id(), "blocked"),
        ] {
            let (subject, finding) = await_finding(&home, id, "port-taken");
            assert_eq!(subject["status"], status);
            assert!(finding["cause"].as_str().unwrap().contains(&holder), "{finding}");
        }
    });
}

#[test]
fn a_port_that_is_forwarded_beyond_loopback_is_warned_of() {
    isolated(|| {
        // An address for documentation, which exists only in this test's own namespace.
        let add = ["-c", r#"PATH="$PATH:/usr/sbin:/sbin" ip address add 192.0.2.1/32 dev lo"#];
        Run::of(Command::new("sh").args(add)).succeeds();
        let home = Home::new();
        let _forwarder = TcpListener::bind("192.0.2.1:9400").unwrap();
        let _browser = Browser::start(&home, &home.path().join("p"), &["--remote-debugging-port=9400"]);
        let (_, finding) = await_finding(&home, "cdp:127.0.0.1:9400", "exposed-port");
        assert_eq!(finding["severity"], "warning");
        assert!(finding["cause"].as_str().unwrap().contains("192.0.2.1:9400"), "{finding}");
    });
}

#[test]
fn approval_mode_is_explained() {
    isolated(|| {
        let home = Home::new();
        let state = json!({"devtools": {"remote_debugging": {"user-enabled": true}}});
        let file = home.write(".config/chromium/Local State", state.to_string());
        let _browser = Browser::start(&home, file.parent().unwrap(), &[]);
        assert_eq!(await_finding(&home, "cdp:", "approval-mode").0["status"], "attachable");
        assert_eq!(subject(&report(&home, &[]), "pid:"), None);
    });
}

#[test]
fn a_policy_is_named_with_its_file() {
    isolated(|| {
        // The mount is private to this test's namespace.
        Run::of(Command::new("mount").args(["-t", "tmpfs", "none", "/etc/chromium"])).succeeds();
        let file = "/etc/chromium/policies/managed/no debugging.json";
        fs::create_dir_all(Path::new(file).parent().unwrap()).unwrap();
        fs::write(file, "\u{feff}{\r\n  \"RemoteDebuggingAllowed\": false, // for now\r\n}\r\n").unwrap();
        let home = Home::new();
        let browser = Browser::start(&home, &home.path().join("p"), &["--remote-debugging-port=9400"]);
        for id in ["chromium", &browser.id()] {
            let (subject, finding) = await_finding(&home, id, "policy");
            assert_eq!(subject["status"], "blocked");
            assert_eq!(finding["command"], json!(["sudoedit", file]));
        }
    });
}

#[test]
fn a_policy_of_firefox_is_named_with_its_file() {
    isolated(|| {
        let home = Home::new();
        let real = fs::canonicalize(almanac_testkit::program("firefox-esr")).unwrap();
        let folder = real.with_file_name("distribution");
        // The mount is private to this test's namespace.
        Run::of(Command::new("mount").args(["-t", "tmpfs", "none"]).arg(&folder)).succeeds();
        let file = folder.join("policies.json");
        fs::write(&file, r#"{"policies": {"DisableDeveloperTools": true}}"#).unwrap();
        let firefox = subject(&report(&home, &["--engine", "gecko"]), "firefox-esr").unwrap();
        assert_eq!(firefox["status"], "blocked");
        assert_eq!(firefox["findings"][0]["command"], json!(["sudoedit", file]));
    });
}

#[test]
fn a_foreign_lock_is_reported_as_text_and_left_alone() {
    isolated(|| {
        let home = Home::new();
        let lock = seven_profile(&home, "shared").join("SingletonLock");
        fs::create_dir_all(lock.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink("else\u{1b}[2Jwhere-77", &lock).unwrap();
        assert_eq!(await_finding(&home, "profile:shared", "foreign-lock").1["command"], json!(["rm", lock]));
        let printed = home.run(&["doctor"]).succeeds().stdout;
        assert!(printed.contains(r"else\u{1b}[2Jwhere") && !printed.contains('\u{1b}'), "{printed}");
        assert!(lock.is_symlink());
    });
}

#[test]
fn it_fails_when_nothing_can_be_used() {
    isolated(|| {
        let home = Home::new();
        let mut command = home.command(&["doctor", "--cdp", "9555"]);
        let run = Run::of(command.env("PATH", home.path()).env("XDG_DATA_DIRS", home.path())).fails(1, &[]);
        assert!(
            run.stdout.contains("(port:127.0.0.1:9555)") && run.stdout.contains("No browser can be"),
            "{run:#?}"
        );
    });
}

#[test]
fn a_mend_keeps_the_profiles_engine_and_the_overlay() {
    isolated(|| {
        let home = Home::new();
        home.write("acme.json", r#"{"profiles": {"root": ["acme"]}}"#);
        home.write(".config/acme/fox/WebDriverBiDiServer.json", r#"{"ws_port": 9401}"#);
        let profile =
            subject(&report(&home, &["--engine=all", "--catalog=acme.json"]), "profile:fox").unwrap();
        let command = "almanac --catalog=acme.json launch --headless --browser firefox-esr --profile fox";
        assert_eq!(profile["findings"][0]["command"], json!(command.split(' ').collect::<Vec<_>>()));
    });
}
