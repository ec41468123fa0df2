//! The first line is a pattern and the rest a URL. A pattern's canonical form reads back the same,
//! and neither protecting nor allowing it lets through what the catalog refuses.
#![no_main]

use std::sync::LazyLock;

use browser_almanac::Catalog;
use browser_almanac::protected::{Layer, Matcher, Pattern};

static PLAIN: LazyLock<Matcher> = LazyLock::new(|| Matcher::builder(Catalog::embedded()).build().unwrap());

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (pattern, url) = text.split_once('\n').unwrap_or((text, text));
    let verdicts = |it: &Matcher| {
        [it.url(url), it.request(url), it.cookie_domain(url), it.storage_key(url)].map(|it| it.is_allowed())
    };
    let before = verdicts(&PLAIN);
    let pattern = match pattern.parse::<Pattern>() {
        Ok(pattern) => pattern,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    assert_eq!(pattern.to_string().parse::<Pattern>().unwrap().to_string(), pattern.to_string());

    let layer = Layer::new("fuzz", [pattern.clone()]);
    assert!(layer.covers(&layer));
    let builder = || Matcher::builder(Catalog::embedded());
    for stricter in [builder().protect([pattern]), builder().allow(layer)] {
        let after = verdicts(&stricter.build().unwrap());
        assert!(before.iter().zip(after).all(|(before, after)| *before || !after));
    }
});
