//! Compares a list with the expected one.

use browser_almanac::Os;
use serde_json::Value;

use crate::BrowserList;

/// The fields of schema 1 that must match even where the expected list leaves them out. Any other
/// field counts only if the expected list has it.
fn required_fields(parent: &str) -> &'static [&'static str] {
    match parent {
        "entries" => &["id", "kind", "tier", "name", "version", "endpoint", "installed"],
        "endpoint" => &[
            "cdp",
            "webSocketDebuggerUrl",
            "name",
            "version",
            "product",
            "userAgent",
            "source",
            "browser",
            "userDataDir",
            "profile",
            "wsOnly",
            "six",
            "sevenOpen",
            "sevenTabs",
            "tabs",
        ],
        "sevenTabs" | "tabs" => &["id", "url", "title"],
        "installed" => &[
            "id",
            "name",
            "engine",
            "channel",
            "version",
            "path",
            "executable",
            "bundleId",
            "via",
            "package",
            "userDataDir",
            "debugSupport",
            "debugBuild",
        ],
        "" => &["entries"],
        _ => &[],
    }
}

const PATH_FIELDS: [&str; 3] = ["userDataDir", "path", "executable"];

pub(super) fn differences(
    os: Os,
    mut expected: Value,
    auto: Option<&Option<String>>,
    list: &BrowserList,
) -> Vec<String> {
    expected["pick"] = auto.unwrap_or(&list.pick).clone().into();
    let actual = serde_json::to_value(list).expect("a list is JSON");
    let mut comparison = Comparison { os, differences: Vec::new() };
    comparison.values("$", "", Some(&expected), Some(&actual));
    comparison.differences
}

struct Comparison {
    os: Os,
    differences: Vec<String>,
}

impl Comparison {
    /// `key` is the name of the field that holds these values, or the list that they are in.
    fn values(&mut self, path: &str, key: &str, expected: Option<&Value>, actual: Option<&Value>) {
        match (expected, actual) {
            (Some(Value::Object(expected)), Some(Value::Object(actual))) => {
                let unmentioned =
                    required_fields(key).iter().copied().filter(|it| !expected.contains_key(*it));
                for field in expected.keys().map(String::as_str).chain(unmentioned) {
                    self.values(&format!("{path}.{field}"), field, expected.get(field), actual.get(field));
                }
            }
            (Some(Value::Array(expected)), Some(Value::Array(actual))) => {
                for index in 0..expected.len().max(actual.len()) {
                    self.values(&format!("{path}[{index}]"), key, expected.get(index), actual.get(index));
                }
            }
            (Some(Value::String(expected)), Some(Value::String(actual)))
                if self.os == Os::Windows
                    && PATH_FIELDS.contains(&key)
                    && expected.replace('/', "\\") == actual.replace('/', "\\") => {}
            // `null` is how an expected list says that an added field is absent.
            (Some(Value::Null), None) => {}
            _ if expected == actual => {}
            _ => {
                self.differences.push(format!("{path}: expected {}, found {}", show(expected), show(actual)))
            }
        }
    }
}

fn show(value: Option<&Value>) -> String {
    match value {
        None => "nothing".to_owned(),
        Some(Value::Object(object)) if object.contains_key("id") => {
            format!("the one with id {}", object["id"])
        }
        Some(value) => value.to_string(),
    }
}
