//! The checks that a schema cannot state, on the catalog itself and on overlays.

use browser_almanac::{Catalog, CatalogError};
use serde_json::{Value, json};

fn faults(overlay: &Value) -> Vec<String> {
    match Catalog::embedded().with_strict_overlay(&overlay.to_string()) {
        Ok(_) => Vec::new(),
        Err(CatalogError::Invalid(faults)) => faults.iter().map(ToString::to_string).collect(),
        Err(other) => panic!("{other}"),
    }
}

#[track_caller]
fn assert_one_fault(overlay: Value, path: &str, words: &str) {
    let faults = faults(&overlay);
    let [fault] = faults.as_slice() else { panic!("expected one fault, got {faults:#?}") };
    assert!(fault.starts_with(&format!("{path}: ")) && fault.contains(words), "{fault}");
}

fn acme(changes: Value) -> Value {
    let mut browser = json!({
        "id": "acme", "name": "Acme", "channel": "stable", "engine": "chromium", "chromiumVersion": false,
        "macos": {"bundleId": "com.acme.browser", "app": "Acme.app", "executable": "Acme"},
    });
    browser.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    json!({"browsers": [browser]})
}

#[test]
fn the_catalog_passes_its_own_lints() {
    assert_eq!(faults(&json!({})), [""; 0]);
}

#[test]
fn the_catalog_has_at_least_35_browsers_and_keeps_its_order() {
    let ids: Vec<_> = Catalog::embedded().all_browsers().map(|browser| browser.id.as_str()).collect();
    assert!(ids.len() >= 35, "{ids:?}");
    assert_eq!((ids[0], ids[18]), ("chrome", "chromium"));
}

#[test]
fn the_recipe_in_the_docs_is_a_valid_browser() {
    let docs =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/browsers.md")).unwrap();
    let recipe = docs.split("```json").nth(1).unwrap().split("```").next().unwrap();
    let browser: Value = serde_json::from_str(recipe).unwrap();
    assert_eq!(faults(&json!({"browsers": [browser]})), [""; 0]);
}

#[test]
fn an_id_is_a_slug_and_is_unique_across_engines() {
    assert_one_fault(acme(json!({"id": "Acme Browser"})), "$.browsers[0].id", "lower-case");
    assert_one_fault(acme(json!({"id": "zen"})), "$.gecko.browsers[5].id", "both have the id \"zen\"");
}

#[test]
fn each_list_holds_one_engine() {
    assert_one_fault(acme(json!({"engine": "gecko"})), "$.browsers[0].engine", "must be \"chromium\"");
}

#[test]
fn a_windows_root_must_be_known() {
    let overlay =
        json!({"browsers": [{"id": "edge", "windows": {"roots": ["PROGRAMFILES", "PROGRAMDATA"]}}]});
    assert_one_fault(overlay, "$.browsers[0].windows.roots[1]", "use APPDATA, LOCALAPPDATA");
}

#[test]
fn two_browsers_cannot_share_a_command() {
    let overlay = acme(json!({"linux": {"bins": ["chromium"], "configDir": ["acme"]}}));
    assert_one_fault(overlay, "$.browsers[0].linux.bins", "chromium and acme both have the command");
}

#[test]
fn a_path_is_written_as_segments() {
    for dir in [json!(["acme/profiles"]), json!(["acme\\profiles"]), json!([".."]), json!([""]), json!([])] {
        assert_one_fault(json!({"profiles": {"root": dir}}), "$.profiles.root", "one name for each folder");
    }
}

#[test]
fn a_desktop_id_has_no_suffix() {
    let overlay = acme(json!({"linux": {"desktopIds": ["acme.desktop"], "configDir": ["acme"]}}));
    assert_one_fault(overlay, "$.browsers[0].linux.desktopIds", "bare name");
}

#[test]
fn references_to_browsers_must_resolve() {
    assert_one_fault(json!({"rank": {"chromeId": "crome"}}), "$.rank.chromeId", "\"crome\"");
    let mut caches = json!(Catalog::embedded().installed.tool_caches);
    caches[0]["builds"][0]["browser"] = "crome".into();
    let path = "$.installed.toolCaches[0].builds[0].browser";
    assert_one_fault(json!({"installed": {"toolCaches": caches}}), path, "\"crome\"");
}

#[test]
fn a_policy_is_replaced_by_a_known_one() {
    let policies = json!([{"name": "Old", "forbids": true, "replacedBy": "New"}]);
    let path = "$.installed.debuggingPolicies[0].replacedBy";
    assert_one_fault(json!({"installed": {"debuggingPolicies": policies}}), path, "another policy");
}

#[test]
fn patterns_compile_and_are_anchored() {
    let host = |pattern| json!({"seven": {"originHostPattern": pattern}});
    assert_one_fault(host("^(app\\.example$"), "$.seven.originHostPattern", "not a valid regex");
    assert_one_fault(host("([a-z]+)\\.example\\.com"), "$.seven.originHostPattern", "needs ^ and $");
    let major = json!({"discovery": {"chromeMajorPattern": "Chrome/\\d+"}});
    assert_one_fault(major, "$.discovery.chromeMajorPattern", "needs a group");
}

#[test]
fn every_fault_is_reported_at_once() {
    let overlay = json!({"rank": {"chromeId": "none"}, "discovery": {"probePorts": [0]}});
    assert_eq!(faults(&overlay).len(), 2);
}

#[test]
fn what_the_matcher_or_the_launcher_would_refuse_is_a_fault() {
    let wildcard = json!({"protectedOrigins": {"domains": ["*.acme.test"]}});
    assert_one_fault(wildcard, "$.protectedOrigins.domains[0]", "can never match");
    let no_profile = json!({"launch": {"chromiumArgs": ["--remote-debugging-port=0"]}});
    assert_one_fault(no_profile, "$.launch.chromiumArgs", "--user-data-dir={profile}");
}
