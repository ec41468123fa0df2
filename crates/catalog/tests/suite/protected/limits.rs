//! Very long inputs and very many patterns.

use browser_almanac::protected::{MAX_URL_BYTES, Reason, Target};

use super::{builder, layer, patterns};

fn padded(start: &str, filler: &str, end: &str) -> String {
    let count = (MAX_URL_BYTES - start.len() - end.len()) / filler.len();
    [start, &filler.repeat(count), end].concat()
}

#[test]
fn a_url_at_the_limit_is_judged_and_one_past_it_is_protected() {
    let matcher = builder().build().unwrap();
    let mut url = padded("https://example.test/", "a", "");
    assert!(matcher.url(&url).is_allowed());
    url.push('a');
    let target = Target::new(&url);
    let verdicts =
        [matcher.url(&url), matcher.cookie_domain(&url), matcher.storage_key(&url), matcher.target(&target)];
    assert_eq!(verdicts.map(|it| it.reason()), [Some(Reason::TooLong); 4]);
    assert!(matcher.unparseable(&url));
}

/// Work that grew with the square of any of these would not end.
#[test]
fn long_inputs_of_every_shape_get_their_verdict() {
    let matcher = builder().build().unwrap();
    for (url, reason) in [
        (padded("https://", "a.", "sliccy.ai/"), Some(Reason::Host)),
        (padded("https://", "a.", "example.test/"), None),
        (padded("https://", "@", "sliccy.ai/"), Some(Reason::Host)),
        (padded("https://sliccy", "\u{ad}", ".ai/"), Some(Reason::Host)),
        (padded("https://", "\u{4e00}\u{4e8c}", ".test/"), Some(Reason::Unparseable)),
        (padded("", "blob:", "https://example.test/"), Some(Reason::Unparseable)),
    ] {
        assert_eq!(matcher.url(&url).reason(), reason, "{}", &url[..20]);
    }
    assert!(
        matcher.storage_key(&padded("https://example.test/", "^0", "^0https://sliccy.ai")).is_protected()
    );
}

#[test]
fn ten_thousand_patterns_each_count() {
    let numbered = |form: &str| (1..=10_000).map(|n| form.replace('N', &n.to_string())).collect::<Vec<_>>();
    let matcher = builder()
        .protect(patterns(&numbered("bankN.test")))
        .allow(layer("job", &numbered("http://localhost:N")))
        .build()
        .unwrap();
    assert!(numbered("https://www.bankN.test/").iter().all(|url| matcher.url(url).is_protected()));
    assert!(numbered("http://localhost:N/").iter().all(|url| matcher.url(url).is_allowed()));
    assert_eq!(matcher.url("https://bank10001.test/").reason(), Some(Reason::NotAllowed));
    assert_eq!(matcher.url("http://localhost:10001/").reason(), Some(Reason::NotAllowed));
}
