//! No command line upsets the process scan. NULs separate real arguments.
#![no_main]

use almanac_discovery::replay::{Case, default_home};
use almanac_discovery::{Options, browser_processes, discover};
use browser_almanac::{Catalog, Os};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|line: &str| {
    let row = if line.contains('\0') {
        json!({"pid": 7, "cwd": "/srv", "argv": line.split('\0').collect::<Vec<_>>()})
    } else {
        json!({"pid": 7, "cwd": "/srv", "command": line})
    };
    let case = json!({"description": "", "needs": ["process"], "processes": [row]});
    let (catalog, os) =
        (Catalog::embedded(), if line.len().is_multiple_of(2) { Os::Linux } else { Os::Windows });
    // A case refuses a `{token}` that it does not know.
    let Ok(machine) = Case::parse(&case.to_string()).unwrap().machine(catalog, os, default_home(os)) else {
        return;
    };
    for process in browser_processes(catalog, &machine) {
        assert_ne!(process.user_data_dir.as_deref(), Some(""));
    }
    let options = Options::new().sources(["process".parse().unwrap()]).explain(true);
    assert!(discover(catalog, &machine, &options).entries.is_empty(), "nothing listens there");
});
