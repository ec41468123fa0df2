//! `almanac policies`, and launching under a policy.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};

use super::screen::on_each_screen;
use super::support::{Cdp, script};
use crate::support::{Home, Run};

/// The name, value and status in each row of the page, once it has rows.
const POLICY_ROWS: &str = "(() => {
    const all = (root) => [...root.querySelectorAll('*')].flatMap((it) => [it, ...(it.shadowRoot ? all(it.shadowRoot) : [])]);
    const text = (row, part) => row.shadowRoot.querySelector(`.policy.row .${part}`).textContent.trim();
    const rows = all(document).filter((it) => it.localName === 'policy-row' && text(it, 'value'));
    return rows.length ? Object.fromEntries(rows.map((row) => [text(row, 'name'), [text(row, 'value'), text(row, 'messages')]])) : null;
})()";

#[test]
fn policies_are_printed_unless_written_and_the_callers_win() {
    let home = Home::new();
    home.write("mine.json", "\u{feff}{ // Ours\r\n\"SyncDisabled\": false, \"BrowserSignin\": null, \"URLBlocklist\": [\"a.test\"],\r\n}");
    let args = ["policies", "--merge=mine.json", "--dir=etc/managed"];
    let printed = home.run(&args).succeeds().json();
    assert_eq!(
        (&printed["SyncDisabled"], &printed["PasswordManagerEnabled"]),
        (&json!(false), &json!(false))
    );
    assert!(printed.get("BrowserSignin").is_none() && printed["URLBlocklist"] == json!(["a.test"]));
    assert!(!home.path().join("etc").exists());

    home.write("etc/managed/zz.bak", r#"{"TranslateEnabled": true, "SyncDisabled": false}"#);
    let run = home.run(&[&args[..], &["--write"]].concat()).succeeds();
    assert!(run.stderr.contains("zz.bak sets TranslateEnabled") && !run.stderr.contains("SyncDisabled"));
    let path = home.path().join(run.stdout.trim());
    assert_eq!(serde_json::from_slice::<Value>(&fs::read(&path).unwrap()).unwrap(), printed);
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o644);
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 2);
}

#[test]
fn bad_policies_are_refused_by_name() {
    let home = Home::new();
    home.write("list.json", "[]");
    home.write("cut.json", "{\"a\":");
    home.write("text.json", r#"{"SyncDisabled": "false"}"#);
    home.run(&["policies", "--merge=text.json"]).fails(2, &["text.json", "SyncDisabled", "like true"]);
    home.run(&["policies", "--merge=list.json"]).fails(2, &["list.json", "object"]);
    home.run(&["policies", "--merge=cut.json"]).fails(2, &["cut.json", "line 1"]);
    home.run(&["policies", "--browser=firefox"]).fails(2, &["firefox", "chromium"]);
    home.run(&["policies", "--browser=opera", "--write"]).fails(2, &["Opera", "--dir"]);
}

#[test]
fn chromium_obeys_what_is_written_and_a_ban_on_debugging_is_named() {
    on_each_screen(|home, screen| {
        Run::of(Command::new("mount").args(["-t", "tmpfs", "policies", "/etc/chromium"])).succeeds();
        let path = home.run(&["policies", "--browser=chromium", "--write"]).succeeds().stdout;
        assert_eq!(path, "/etc/chromium/policies/managed/almanac.json\n");

        let mut cdp = Cdp::connect(&screen.launch(home, &[]).succeeds().stdout);
        cdp.call(json!({"method": "Target.createTarget", "params": {"url": "chrome://policy/"}}));
        let shown = cdp.evaluate("chrome://policy/", POLICY_ROWS);
        for (name, value) in home.run(&["policies"]).json().as_object().unwrap() {
            assert_eq!(shown[name][0], value.to_string(), "{name} in {shown}");
            // Chromium 156 deprecates the autofill policies, which older versions need.
            assert!(shown[name][1] == "OK" || shown[name][1] == "Deprecated", "{name} in {shown}");
        }
        home.run(&["stop", "chromium"]).succeeds();

        home.write("ban.json", r#"{"RemoteDebuggingAllowed": false}"#);
        home.run(&["policies", "--browser=chromium", "--merge=ban.json", "--write"]).succeeds();
        screen.launch(home, &[]).fails(1, &["RemoteDebuggingAllowed", path.trim()]);
        // A browser that the catalog does not know says so itself.
        script(home, "other", r#"true; chromium --disable-background-networking "$@""#);
        home.run(&["launch", "--headless", "--browser=./other", "--timeout=120000"])
            .fails(1, &["policy forbids"]);
    });
}
