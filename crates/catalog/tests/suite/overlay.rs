//! Loading catalogs and overlays.

use browser_almanac::{Catalog, CatalogError, raw};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn overlaid(overlay: &Value) -> Result<Catalog, CatalogError> {
    Catalog::embedded().with_overlay(&overlay.to_string())
}

fn document(catalog: &Catalog) -> Value {
    serde_json::from_str(catalog.json()).unwrap()
}

fn strict_faults(overlay: &Value) -> Vec<String> {
    let error = Catalog::embedded().with_strict_overlay(&overlay.to_string()).unwrap_err();
    error.to_string().lines().map(str::to_owned).collect()
}

#[test]
fn the_embedded_catalog_is_a_strictly_valid_overlay_that_changes_nothing() {
    let again = Catalog::embedded().with_strict_overlay(raw::CATALOG).unwrap();
    assert_eq!(document(&again), document(Catalog::embedded()));
    assert_eq!(*again, **Catalog::embedded());
    assert_eq!(again.unknown_keys(), [""; 0]);
}

#[test]
fn objects_merge_and_arrays_replace() {
    let catalog = overlaid(&json!({"protectedOrigins": {"domains": ["example.com"]}})).unwrap();
    assert_eq!(catalog.protected_origins.domains, ["example.com"]);
    assert_eq!(catalog.protected_origins.hosts, ["vault.sliccy.ai"]);
}

#[test]
fn browsers_merge_by_id_and_new_ones_go_last() {
    let new = json!({
        "id": "acme", "name": "Acme", "channel": "weekly", "engine": "chromium", "chromiumVersion": false,
        "macos": {"bundleId": "test.acme", "app": "Acme.app", "executable": "Acme"}, "linux": null,
    });
    let catalog = overlaid(&json!({"browsers": [new, {"id": "edge", "linux": {"bins": ["e"]}}]})).unwrap();
    assert_eq!(catalog.priority("edge"), Some(1));
    assert_eq!(catalog.priority("acme"), Some(Catalog::embedded().browsers.len()));
    assert_eq!(catalog.browser("acme").unwrap().channel.as_str(), "weekly");
    let edge = catalog.browser("edge").unwrap().linux.as_ref().unwrap();
    assert_eq!(
        (&edge.bins[..], &edge.config_dir[..]),
        (&["e".to_owned()][..], &["microsoft-edge".to_owned()][..])
    );
}

#[test]
fn null_removes_an_optional_key_but_not_a_required_one() {
    let catalog = overlaid(&json!({"browsers": [{"id": "edge", "windows": null}]})).unwrap();
    assert!(catalog.browser("edge").unwrap().windows.is_none());
    let error = overlaid(&json!({"protectedOrigins": {"refusal": null}})).unwrap_err();
    assert_eq!(error.to_string(), "$.protectedOrigins: missing field `refusal`");
}

#[test]
fn unknown_keys_are_kept_and_listed() {
    let catalog = overlaid(&json!({"protectedOrigins": {"extensionFrames": {"novel": 1}}})).unwrap();
    assert_eq!(catalog.unknown_keys(), ["$.protectedOrigins.extensionFrames.novel"]);
    assert_eq!(document(&catalog)["protectedOrigins"]["extensionFrames"]["novel"], 1);
}

#[test]
fn faults_are_named_by_their_path_in_the_overlay() {
    for (overlay, start) in [
        (json!({"browsers": [{"id": "chromium", "name": 1}]}), "$.browsers[0].name: invalid type"),
        (json!({"browsers": [{"id": "edge"}, {"name": "x"}]}), "$.browsers[1]: add an \"id\""),
        (
            json!({"seven": {"originHostPattern": "("}}),
            "$.seven.originHostPattern: \"(\" is not a valid regex",
        ),
        (json!({"discovery": {"probePorts": [1, 70000]}}), "$.discovery.probePorts[1]: invalid value"),
        (json!({"schema": 2}), "$.schema: schema 2 is not supported"),
        (json!([]), "$: expected an object"),
    ] {
        let error = overlaid(&overlay).unwrap_err().to_string();
        assert!(error.starts_with(start), "{error}");
    }
}

#[test]
fn strict_checking_reports_every_fault_with_a_mend() {
    let faults = strict_faults(&json!({
        "protectedOrigins": {"domain": ["a.test"], "refusl": null},
        "browsers": [{"id": "arc", "windows": null, "macos": {"bundleID": "x"}, "name": 3}],
    }));
    assert_eq!(faults.len(), 4, "{faults:#?}");
    for expected in [
        "$.protectedOrigins.domain: unknown key; did you mean \"domains\"?",
        "$.protectedOrigins.refusl: unknown key; did you mean \"refusal\"?",
        "$.browsers[0].macos.bundleID: unknown key; did you mean \"bundleId\"?",
        "$.browsers[0].name: 3 is not of type \"string\"",
    ] {
        assert!(faults.iter().any(|fault| fault == expected), "no {expected} in {faults:#?}");
    }
}

#[test]
fn a_file_from_a_windows_editor_reads_as_the_clean_one() {
    let saved = "\u{feff}{\r\n  \"$schema\": \"x\",\r\n  \"minChromiumMajor\": 120\r\n}\r\n";
    assert_eq!(Catalog::embedded().with_strict_overlay(saved).unwrap().min_chromium_major, 120);
}

#[test]
fn a_repeated_key_is_refused_because_its_first_value_would_be_lost() {
    let twice = "{\"protectedOrigins\": {\"domains\": [\"a.test\"]},\n\"protectedOrigins\": {}}";
    let error = Catalog::embedded().with_overlay(twice).unwrap_err().to_string();
    assert!(error.contains("\"protectedOrigins\" is repeated") && error.contains("line 2"), "{error}");
}

fn any_json() -> impl Strategy<Value = Value> {
    let word =
        prop::sample::select(vec!["browsers", "id", "edge", "linux", "bins", "seven", "schema", "a.b[", ""]);
    let leaf =
        prop_oneof![Just(Value::Null), (0..3).prop_map(Value::from), word.clone().prop_map(Value::from)];
    leaf.prop_recursive(4, 24, 3, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((word.clone(), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn an_overlay_is_refused_with_a_path_or_is_idempotent(overlay in any_json()) {
        match overlaid(&overlay) {
            Ok(once) => prop_assert_eq!(document(&once.with_overlay(&overlay.to_string()).unwrap()), document(&once)),
            Err(error) => prop_assert!(error.to_string().starts_with('$'), "{}", error),
        }
    }
}
