use browser_almanac::guard_vectors::{DebuggerLifetime, DebuggerStage, GuardVectors};
use browser_almanac::raw;
use serde_json::Value;

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// A misspelt key would be dropped by the types, and ignored by the runner.
#[test]
fn the_types_keep_every_key_of_the_files() {
    assert!(serde_json::to_value(GuardVectors::embedded()).unwrap() == json(raw::GUARD_VECTORS));
    assert!(serde_json::to_value(DebuggerStage::embedded()).unwrap() == json(raw::DEBUGGER_STAGE1));
}

#[test]
fn the_files_fit_their_schemas() {
    for (schema, file) in [
        (raw::schema::GUARD_VECTORS, raw::GUARD_VECTORS),
        (raw::schema::DEBUGGER_STAGE1, raw::DEBUGGER_STAGE1),
    ] {
        let validator = jsonschema::validator_for(&json(schema)).unwrap();
        let mut file = json(file);
        validator.validate(&file).unwrap();
        file["rows"][0]["steps"][0].as_object_mut().unwrap().remove("do");
        assert!(!validator.is_valid(&file));
    }
}

#[test]
fn a_row_is_found_by_its_id() {
    let vectors = GuardVectors::embedded();
    assert_eq!(vectors.row("navigation/command").unwrap().family, "navigation");
    assert!(vectors.row("navigation").is_none());
}

#[test]
fn stage_one_admits_seven_methods_and_nothing_unknown() {
    let stage = DebuggerStage::embedded();
    let admitted: Vec<_> = stage.methods.iter().filter(|entry| stage.admits(&entry.method)).collect();
    assert_eq!(
        admitted.iter().map(|entry| entry.method.trim_start_matches("Debugger.")).collect::<Vec<_>>(),
        [
            "enable",
            "disable",
            "resume",
            "getScriptSource",
            "evaluateOnCallFrame",
            "setInstrumentationBreakpoint",
            "removeBreakpoint"
        ]
    );
    assert_eq!(admitted[0].lifetime, DebuggerLifetime::PERSISTENT);
    assert!(!stage.admits("Debugger.somethingNew"));
}
