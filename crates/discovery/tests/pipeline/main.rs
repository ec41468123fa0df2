//! Discovery through the public API.

mod capture;
mod library;
mod properties;
mod scale;

use almanac_discovery::BrowserList;
use almanac_discovery::replay::{Case, default_home};
use browser_almanac::{Catalog, Os};
use serde_json::Value;

/// A case with the keys of `machine`, whose tabs and reasons are listed.
fn case_of(mut machine: Value) -> Case {
    machine["description"] = "".into();
    machine["needs"] = ["tabs", "explain"].as_slice().into();
    serde_json::from_value(machine).unwrap()
}

fn list_of(machine: Value) -> BrowserList {
    case_of(machine).list(Catalog::embedded(), Os::Linux, default_home(Os::Linux)).unwrap()
}
