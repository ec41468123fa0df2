//! An overlay is refused, or gives a catalog that reads back the same and that everything can use.
#![no_main]

use browser_almanac::plan::{Options, Program, Request};
use browser_almanac::protected::Matcher;
use browser_almanac::{Catalog, Host, Os};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let catalog = match Catalog::embedded().with_overlay(text) {
        Ok(catalog) => catalog,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    assert_eq!(Catalog::parse(catalog.json()).unwrap().json(), catalog.json());
    catalog.seven_origin("https://app.acme.example/", &[]);
    if let Ok(matcher) = Matcher::builder(&catalog).protect_sign_in(true).build() {
        assert!(matcher.url("https://[").is_refused(), "what cannot be parsed is always refused");
    }
    for os in Os::ALL {
        let host = Host::new(os, "/home/me");
        for browser in catalog.all_browsers() {
            catalog.paths(&host).user_data_dirs(browser);
        }
        drop(catalog.plan(&Request::new(
            &host,
            Program::new("chrome").executable("/bin/chrome"),
            Options::new(),
        )));
    }
});
