//! Matchers and site rules on other catalogs than the built-in one.

use browser_almanac::Catalog;
use browser_almanac::protected::{Matcher, Target};
use browser_almanac::site_rules::{Click, SiteRules};
use serde_json::{Value, json};

use super::{builder, layer, patterns};

fn overlaid(overlay: Value) -> Catalog {
    Catalog::embedded().with_overlay(&overlay.to_string()).unwrap()
}

fn build(rules: Value) -> Result<Matcher, String> {
    Matcher::builder(&overlaid(json!({"protectedOrigins": rules}))).build().map_err(|error| error.to_string())
}

#[test]
fn an_overlay_retargets_the_hosts_and_every_refusal() {
    let catalog = overlaid(json!({"protectedOrigins": {
        "domains": ["Acme.TEST."],
        "hosts": ["keys.bücher.test"],
        "refusal": "acme: no: it is ours",
        "unparseableRefusal": "acme: no: unreadable",
    }}));
    let matcher = Matcher::builder(&catalog).allow(layer("job", &["sliccy.ai"])).build().unwrap();
    let text = |url| matcher.url(url).refusal().map(|refusal| refusal.text());
    assert_eq!(text("https://sliccy.ai/"), None);
    assert_eq!(text("https://app.acme.test/"), Some("acme: no: it is ours"));
    assert_eq!(text("https://keys.xn--bcher-kva.test:1/"), Some("acme: no: it is ours"));
    assert_eq!(text("https://a.keys.bücher.test/"), Some("acme: no: outside the allow-list \"job\""));
    assert_eq!(text("https://"), Some("acme: no: unreadable"));
}

#[test]
fn a_rule_that_could_never_match_is_refused_by_its_path() {
    for (rules, fault) in [
        (json!({"domains": ["a.test", "*.b.test"]}), "$.protectedOrigins.domains[1]"),
        (json!({"hosts": ["https://a.test"]}), "$.protectedOrigins.hosts[0]"),
        (json!({"protectedSchemes": ["acme://"]}), "$.protectedOrigins.protectedSchemes[0]"),
    ] {
        let error = build(rules).unwrap_err();
        assert!(error.starts_with(fault) && error.contains("can never match"), "{error}");
    }
}

#[test]
fn a_required_rule_must_be_understood() {
    assert!(build(json!({"requires": ["domains", "extensionFrames"]})).is_ok());
    assert!(build(json!({"requires": ["pathRules"]})).unwrap_err().contains("\"pathRules\""));
}

#[test]
fn values_of_the_future_fail_closed() {
    let matcher = build(json!({"unparseable": "ask", "errorPage": {"target": "ask"}})).unwrap();
    let failed = "https://sliccy.ai/";
    let error_page =
        Target::new(failed).document_url("chrome-error://chromewebdata/").unreachable_url(failed);
    assert!(matcher.target(&error_page).is_protected());
    assert!(matcher.url("https://").is_protected());
}

#[test]
fn a_whole_web_scheme_can_be_protected() {
    let matcher = build(json!({"anySchemes": ["HTTP"]})).unwrap();
    assert!(matcher.url("http://example.test/").is_protected());
    assert!(matcher.request("ws://example.test/").is_protected());
    assert!(matcher.url("https://example.test/").is_allowed());
}

#[test]
fn what_needs_missing_site_rules_fails_and_the_rest_works() {
    let catalog = overlaid(json!({"siteRules": null}));
    let error = Matcher::builder(&catalog).protect_sign_in(true).build().unwrap_err();
    assert!(error.to_string().starts_with("$.siteRules: missing"), "{error}");
    assert!(SiteRules::new(&catalog).is_err());
    assert!(Matcher::builder(&catalog).build().unwrap().url("https://sliccy.ai/").is_protected());
}

#[test]
fn word_lists_take_phrases_and_other_languages() {
    let catalog =
        overlaid(json!({"siteRules": {"consequential": {"parts": ["Löschen", "sign up"], "words": ["go"]}}}));
    let rules = SiteRules::new(&catalog).unwrap();
    let names = ["KONTO LÖSCHEN", "Sign-up", "Go!", "Good", "Buy"];
    assert_eq!(
        names.map(|name| rules.consequential(&Click::new(name), |_| true)),
        [true, true, true, false, false]
    );
}

#[test]
fn the_sites_say_what_is_protected_and_allowed() {
    let matcher = builder()
        .protect(patterns(&["http://localhost:3000"]))
        .allow(layer("job", &["https://a.test"]))
        .build()
        .unwrap();
    let site = |scheme, host, subdomains, port: Option<u16>| json!({"scheme": scheme, "host": host, "itself": true, "subdomains": subdomains, "port": port});
    let protected = json!(matcher.protected_sites());
    for expected in [site("http", "sliccy.ai", true, None), site("http", "[::1]", false, Some(3000))] {
        assert!(protected.as_array().unwrap().contains(&expected), "{expected} in {protected}");
    }
    let layers: Vec<_> = matcher.layers().map(|layer| (layer.name(), json!(layer.sites()))).collect();
    assert_eq!(layers, [("job", json!([site("https", "a.test", false, Some(443))]))]);
}
