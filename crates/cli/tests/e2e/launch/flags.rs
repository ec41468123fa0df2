//! `almanac flags`, and the refusals that it shares with `launch`.

use std::fs;
use std::process::Command;

use almanac_testkit::isolated;
use serde_json::json;

use super::support::script;
use crate::support::{Home, Run};

#[test]
fn the_printed_line_runs_the_planned_command_and_nothing_is_written() {
    let home = Home::new();
    script(&home, "my browser", r#"printf '%s\n' "$TZ" "$0" "$@""#);
    let args =
        ["--browser=./my browser", "--time-zone=UTC", "--proxy=p.test:1", "data:,$(x) 'y'", "--", "--a=b c"];
    let plan = home.run(&[&["flags", "--json"], &args[..]].concat()).succeeds().json();
    assert_eq!(plan.as_object().unwrap().keys().collect::<Vec<_>>(), ["command", "env"]);
    assert_eq!(plan["env"], json!({"TZ": "UTC"}));

    let line = home.run(&[&["flags"], &args[..]].concat()).succeeds().stdout;
    let ran = Run::of(Command::new("sh").args(["-c", &line])).succeeds().stdout;
    let ran: Vec<_> = ran.lines().collect();
    assert_eq!((ran[0], json!(ran[1..])), ("UTC", plan["command"].clone()));
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 1);
}

#[test]
fn explain_gives_each_reason() {
    let home = Home::new();
    let text = home.run(&["flags", "--browser=chromium", "--explain"]).succeeds().stdout;
    let plan = home.run(&["flags", "--browser=chromium", "--explain", "--json"]).succeeds().json();
    let reasons = plan["reasons"].as_object().unwrap();
    assert!(reasons.len() > 15);
    assert!(
        reasons.iter().all(|(name, reason)| text.contains(name) && text.contains(reason.as_str().unwrap()))
    );
}

#[test]
fn chrome_path_comes_first_and_is_never_passed_over() {
    let home = Home::new();
    let path = script(&home, "mine", "exit 1");
    let plan = Run::of(home.command(&["flags", "--json"]).env("CHROME_PATH", &path)).succeeds().json();
    assert_eq!(plan["command"][0], json!(path));
    Run::of(home.command(&["flags"]).env("CHROME_PATH", "/no/such")).fails(1, &["CHROME_PATH=/no/such"]);
}

#[test]
fn a_tilde_that_the_shell_left_means_the_home() {
    let home = Home::new();
    let path = script(&home, "mine", "exit 1");
    let plan = home.run(&["flags", "--json", "--browser=~/mine", "--user-data-dir=~/data"]).succeeds().json();
    let command = plan["command"].as_array().unwrap();
    assert_eq!(command[0], json!(path));
    assert!(command.contains(&json!(format!("--user-data-dir={}/data", home.path().display()))), "{plan}");
}

#[test]
fn bad_input_is_named_before_anything_starts() {
    let home = Home::new();
    for (args, words) in [
        (&["--", "--remote-debugging-port=9222"][..], ["--remote-debugging-port", "--pipe"]),
        (&["--locale", "de_DE"], ["de_DE", "de-DE"]),
        (&["--require-proxy"], ["--require-proxy", "--proxy URL"]),
        (&["--temp-profile", "--profile=a"], ["--temp-profile", "only one"]),
        (&["--user-data-dir="], ["user-data dir", "absolute"]),
        (&["--browser=netscape"], ["netscape", "chromium"]),
        (&["--timeout=0"], ["--timeout", "1.."]),
    ] {
        for command in ["flags", "launch"] {
            home.run(&[&[command], args].concat()).fails(2, &words);
        }
    }
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 0);
}

#[test]
fn a_dying_browsers_output_stays_text() {
    isolated(|| {
        let home = Home::new();
        script(&home, "browser", r"printf 'bad \033[2J luck\n' >&2; exit 3");
        let run = home.run(&["launch", "--browser=./browser"]).fails(1, &["exit status: 3", "bad ", " luck"]);
        assert!(!run.stderr.contains('\u{1b}') && run.stdout.is_empty());
    });
}
