//! `almanac replay`, and the corpus as it lies in the repository.

use std::fs;

use browser_almanac::raw;
use serde_json::{Value, json};

use super::scene::corpus;
use crate::support::{Home, assert_fits};

/// A copy of one case, in the folder `case`.
fn copy_of(name: &str, change: impl Fn(String) -> String) -> Home {
    let home = Home::new();
    for file in ["case.json", "expected.json"] {
        home.write(
            &format!("case/{file}"),
            change(fs::read_to_string(corpus().join(name).join(file)).unwrap()),
        );
    }
    home
}

#[test]
fn every_case_passes_on_every_os_that_it_allows() {
    let run = Home::new().run(&["replay", corpus().to_str().unwrap()]).succeeds();
    assert!(run.stdout.ends_with(" passed, 0 failed, 0 skipped\n"), "{run:?}");
    for os in ["linux", "darwin", "windows"] {
        assert!(run.stdout.matches(&format!("({os})")).count() >= 40);
    }
}

#[test]
fn cases_and_expected_lists_fit_their_schemas() {
    let validator = |schema| jsonschema::validator_for(&serde_json::from_str(schema).unwrap()).unwrap();
    let schemas = [("case.json", raw::schema::CASE), ("expected.json", raw::schema::BROWSERS)];
    for (file, validator) in schemas.map(|(file, schema)| (file, validator(schema))) {
        for dir in fs::read_dir(corpus()).unwrap() {
            let path = dir.unwrap().path().join(file);
            let mut json: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
            if file == "expected.json" {
                // It may give only a part of each reason, and null for a field that must be absent.
                json.as_object_mut().unwrap().remove("skipped");
                remove_nulls(&mut json["entries"]);
            }
            if let Err(fault) = validator.validate(&json) {
                panic!("{}: {}: {fault}", path.display(), fault.instance_path());
            }
        }
    }
}

fn remove_nulls(json: &mut Value) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(remove_nulls),
        Value::Object(object) => {
            object.retain(|_, value| !value.is_null());
            object.values_mut().for_each(remove_nulls);
        }
        _ => {}
    }
}

#[test]
fn prints_one_case_for_another_os_and_home() {
    let home = copy_of("file-default-dir", |text| text);
    let list =
        home.run(&["replay", "case", "--os", "windows", "--home", r"D:\Zoë K", "--json"]).succeeds().json();
    assert_fits(raw::schema::BROWSERS, &list);
    assert_eq!(
        list["entries"][0]["endpoint"]["userDataDir"],
        r"D:\Zoë K\AppData\Local\Google\Chrome\User Data"
    );
}

#[test]
fn a_difference_fails_and_names_its_path() {
    let home = copy_of("file-default-dir", |text| text.replace(r#""tier": 2"#, r#""tier": 1"#));
    let run = home.run(&["replay", "case"]).fails(1, &[]);
    assert!(run.stdout.contains("$.entries[0].tier: expected 1, found 2"), "{run:?}");

    let home = copy_of("file-default-dir", |text| text.replace(r#""browser": "chrome","#, ""));
    let run = home.run(&["replay", "case"]).fails(1, &[]);
    assert!(run.stdout.contains("endpoint.browser: expected nothing"), "{run:?}");

    let home = copy_of("empty-machine", |text| text.replace(r#""auto": null"#, r#""auto": "edge""#));
    assert!(home.run(&["replay", "case"]).fails(1, &[]).stdout.contains("$.pick"));
}

#[test]
fn an_unknown_need_is_skipped_and_an_unknown_key_ignored() {
    let home = copy_of("file-default-dir", |text| text.replace("user-data-dirs", "telepathy"));
    let run = home.run(&["replay", "case"]).succeeds();
    assert!(
        run.stdout.contains("telepathy") && run.stdout.contains("0 passed, 0 failed, 1 skipped"),
        "{run:?}"
    );

    let home = copy_of("file-default-dir", |text| text.replace(r#""needs""#, r#""later": 1, "needs""#));
    assert!(home.run(&["replay", "case/case.json"]).succeeds().stdout.contains("3 passed"));
}

#[test]
fn reads_a_case_as_a_windows_editor_saves_it() {
    let home = copy_of("file-default-dir", |text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert!(home.run(&["replay", "case"]).succeeds().stdout.contains("3 passed"));
}

#[test]
fn a_malformed_case_exits_2_with_its_cause() {
    let home = Home::new();
    home.run(&["replay", "gone"]).fails(2, &["cannot read gone/case.json"]);
    home.write("case/expected.json", r#"{"entries": []}"#);
    for (key, value, cause) in [
        ("probePorts", json!([70000]), "probePorts[0]"),
        ("cdp", json!(["ftp://a"]), "its scheme is ftp"),
        ("files", json!({"{userData:nobody}/x": ""}), "{userData:nobody}"),
        ("processes", json!([{"command": "a"}]), "give `pid` or `self`"),
    ] {
        home.write("case/case.json", json!({"description": "", "needs": [], key: value}).to_string());
        home.run(&["replay", "case"]).fails(2, &[cause]);
    }
}
