//! A `--cdp` value is refused, or gives an address that discovery can try.
#![no_main]

use almanac_discovery::CdpAddress;
use almanac_discovery::replay::{Case, default_home};
use browser_almanac::{Catalog, Os};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let address = match text.parse::<CdpAddress>() {
        Ok(address) => address,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    assert!(address.port() != 0 && !address.host().is_empty());
    assert!(!address.to_string().contains(char::is_control));

    let case = json!({"description": "", "needs": ["flag"], "cdp": [text]});
    let list =
        Case::parse(&case.to_string()).unwrap().list(Catalog::embedded(), Os::Linux, default_home(Os::Linux));
    assert!(list.is_err() || list.is_ok_and(|list| list.entries.is_empty()), "nothing listens there");
});
