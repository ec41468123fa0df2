//! What a list cannot show. The scan's own rules are the `installed-*` cases of the corpus.

use browser_almanac::{Catalog, Engine, Host, Os};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::Via;
use crate::replay::{Case, default_home};

const WINDOWS_ROOTS: &str = include_str!("../../../../corpus/installed-windows-roots/case.json");

fn described(os: Os, mut case: Value, program: &str) -> io::Result<Installed> {
    case["description"] = "".into();
    case["needs"] = json!([]);
    let (catalog, case) = (Catalog::embedded(), Case::parse(&case.to_string()).unwrap());
    describe_executable(catalog, &case.machine(catalog, os, default_home(os)).unwrap(), program)
}

fn runnable() -> Value {
    json!({"executable": true})
}

#[test]
fn a_program_is_a_command_or_a_path_from_here() {
    let files = json!({"/usr/bin/snap": runnable(), "/w/out/app": runnable(), "/w/out/application.ini": "[App]\nVersion=9.0"});
    let case = json!({"cwd": "/w", "files": files, "links": {"/snap/bin/chromium": "/usr/bin/snap"}});
    let snap = described(Os::Linux, case.clone(), "chromium").unwrap();
    assert_eq!((snap.id.as_str(), snap.via), ("chromium", Some(Via::SNAP)));
    let own = described(Os::Linux, case, "./out/app").unwrap();
    assert_eq!((own.id.as_str(), own.executable.as_str()), ("custom", "/w/out/app"));
    assert_eq!((own.engine, own.version.as_deref()), (Engine::GECKO, Some("9.0")));
}

#[test]
fn what_cannot_be_run_is_an_error() {
    let kind = |program| described(Os::Linux, json!({"files": {"/a/text": ""}}), program).unwrap_err().kind();
    assert_eq!(kind("/a/gone"), io::ErrorKind::NotFound);
    assert_eq!([kind("/a/text"), kind("/a")], [io::ErrorKind::InvalidInput; 2]);
}

#[test]
fn scripts_that_start_each_other_end() {
    let script = |next| json!({"text": format!("#!/bin/sh\nexec {next} \"$@\"\n"), "executable": true});
    let case = json!({"files": {"/bin/a": script("/bin/b"), "/bin/b": script("/bin/a")}});
    assert_eq!(described(Os::Linux, case, "/bin/a").unwrap().id, "custom");
}

#[test]
fn a_bundle_or_its_executable_gives_one_install_and_the_users_policy_wins() {
    let plist = |body| format!("<plist><dict>{body}</dict></plist>");
    let case = json!({"files": {
        "/opt/Web.app/Contents/Info.plist": plist("<key>CFBundleIdentifier</key><string>com.google.Chrome</string>"),
        "/opt/Web.app/Contents/MacOS/Google Chrome": runnable(),
        "/Library/Managed Preferences/com.google.Chrome.plist": plist("<key>RemoteDebuggingAllowed</key><true/>"),
        "/Library/Managed Preferences/user/com.google.Chrome.plist": plist("<key>RemoteDebuggingAllowed</key><false/>"),
    }});
    let by_bundle = described(Os::Darwin, case.clone(), "/opt/Web.app/").unwrap();
    assert_eq!(described(Os::Darwin, case, &by_bundle.executable).unwrap(), by_bundle);
    assert_eq!((by_bundle.id.as_str(), by_bundle.path.as_str()), ("chrome", "/opt/Web.app"));
    assert!(by_bundle.policy.unwrap().location.contains("/user/"));
}

#[test]
fn firefox_takes_its_policy_from_the_system_or_else_from_its_own_folder() {
    let json = |is_on| json!({"policies": {"DisableDeveloperTools": is_on}}).to_string();
    let location = |os, case, path| described(os, case, path).unwrap().policy.map(|it| it.location);

    let (exe, own) = ("/opt/ff/firefox", "/opt/ff/distribution/policies.json");
    let linux = |version: &str, system: &str| {
        let ini = format!("[App]\nVersion={version}");
        let files =
            json!({exe: runnable(), "/opt/ff/application.ini": ini, own: json(true), system: json(false)});
        location(Os::Linux, json!({"files": files}), exe)
    };
    assert_eq!(linux("153.0", "/unread").as_deref(), Some(own));
    assert_eq!(linux("153.0", "/etc/firefox/policies/policies.json"), None);
    assert_eq!(linux("140.0", "/unread"), None);

    let (exe, key) = (r"C:\Mozilla Firefox\firefox.exe", r"HKLM\SOFTWARE\Policies\Mozilla\Firefox");
    let files = json!({exe: runnable(), r"C:\Mozilla Firefox\distribution\policies.json": json(false)});
    let case = json!({"files": files, "registry": {key: {"DisableDeveloperTools": 1}}});
    assert_eq!(location(Os::Windows, case, exe).as_deref(), Some(key));

    let (own, managed) = (
        "/Firefox.app/Contents/Resources/distribution/policies.json",
        "/Library/Managed Preferences/org.mozilla.firefox.plist",
    );
    for (switch, expected) in [("true", managed), ("false", own)] {
        let keys =
            format!("<key>EnterprisePoliciesEnabled</key><{switch}/><key>DisableDeveloperTools</key><true/>");
        let plist = format!("<plist><dict>{keys}</dict></plist>");
        let files =
            json!({"/Firefox.app/Contents/MacOS/firefox": runnable(), own: json(true), managed: plist});
        assert_eq!(location(Os::Darwin, json!({"files": files}), "/Firefox.app").as_deref(), Some(expected));
    }
}

#[test]
fn a_path_alone_identifies_a_browser_only_where_it_is_sure() {
    for (os, path, expected) in [
        (Os::Linux, "/opt/google/chrome-beta/chrome", Some("chrome-beta")),
        (Os::Linux, "/snap/chromium/3235/usr/lib/chromium-browser/chrome", Some("chromium")),
        (
            Os::Linux,
            "/h/.cache/ms-playwright/chromium-1200/chrome-linux64/chrome",
            Some("chrome-for-testing"),
        ),
        (Os::Linux, "/usr/lib/chromium/chrome_crashpad_handler", None),
        (Os::Linux, "/tmp/chrome", None),
        (Os::Darwin, "/Applications/Opera GX.app/Contents/MacOS/Opera", Some("opera-gx")),
        (Os::Windows, "d:/x/IMPUT/helium/application/CHROME.EXE", Some("helium")),
        (Os::Windows, r"D:\portable\msedge.exe", Some("edge")),
        (Os::Windows, r"D:\portable\chrome.exe", None),
        (Os::Windows, r"D:\portable\browser.exe", None),
    ] {
        let found = identify(Catalog::embedded(), &Host::new(os, "/h"), path);
        assert_eq!(found.map(|it| it.id.as_str()), expected, "{path}");
    }
}

proptest! {
    #![proptest_config(formats::seeded())]

    #[test]
    fn a_damaged_executable_costs_at_most_its_version(
        damage in prop::collection::vec((any::<prop::sample::Index>(), "[08f]"), 1..12),
    ) {
        let path = r"C:\Program Files\Google\Chrome\Application\chrome.exe";
        let mut case: Value = serde_json::from_str(WINDOWS_ROOTS).unwrap();
        let mut hex = case["files"][path]["hex"].as_str().unwrap().to_owned();
        for (place, digit) in damage {
            let at = place.index(hex.len());
            hex.replace_range(at..=at, &digit);
        }
        case["files"][path]["hex"] = hex.into();
        prop_assert_eq!(described(Os::Windows, case, path).unwrap().id, "chrome");
    }
}
