//! `protected.json` and `site-rules.json`.

use std::collections::HashSet;

use browser_almanac::protected::vectors::{ProtectedVectors, VerdictVector};
use browser_almanac::protected::{Matcher, Pattern, Reason, Verdict};
use browser_almanac::site_rules::SiteRules;
use browser_almanac::site_rules::vectors::SiteRulesVectors;
use browser_almanac::{Catalog, raw};
use serde_json::Value;

use super::{builder, layer, patterns};

fn matcher(setup: &Option<String>) -> Matcher {
    let setup =
        setup.as_ref().map(|name| ProtectedVectors::embedded().setups[name].clone()).unwrap_or_default();
    let builder = builder()
        .origins(setup.origins.iter().map(|origin| origin.parse().unwrap()))
        .protect(patterns(&setup.protect))
        .protect_sign_in(setup.protect_sign_in);
    setup
        .layers
        .iter()
        .fold(builder, |builder, it| builder.allow(layer(&it.name, &it.allow)))
        .build()
        .unwrap()
}

fn agrees(verdict: Verdict, protected: bool, reason: &Option<String>, layer: &Option<String>) -> bool {
    let why = (verdict.reason().map(Reason::code), verdict.refusal().and_then(|refusal| refusal.layer()));
    verdict.is_refused() == protected && (reason.is_none() || why == (reason.as_deref(), layer.as_deref()))
}

#[track_caller]
fn assert_all<T: std::fmt::Debug>(vectors: &[T], passes: impl Fn(&T) -> bool) {
    assert!(!vectors.is_empty());
    let failed: Vec<_> = vectors.iter().filter(|it| !passes(it)).map(|it| format!("{it:?}")).collect();
    assert!(failed.is_empty(), "{}", failed.join("\n"));
}

#[track_caller]
fn assert_verdicts(vectors: &[VerdictVector], judge: for<'m> fn(&'m Matcher, &str) -> Verdict<'m>) {
    assert_all(vectors, |it| {
        agrees(judge(&matcher(&it.setup), &it.input), it.protected, &it.reason, &it.layer)
    });
    let harmless = vectors.iter().filter(|it| !it.protected).count();
    assert!(harmless * 4 >= vectors.len(), "a matcher that refuses everything must fail by a wide margin");
}

#[test]
fn urls() {
    assert!(ProtectedVectors::embedded().url.len() >= 300);
    assert_verdicts(&ProtectedVectors::embedded().url, Matcher::url);
}

#[test]
fn requests() {
    assert_verdicts(&ProtectedVectors::embedded().request, Matcher::request);
}

#[test]
fn cookie_domains() {
    assert_verdicts(&ProtectedVectors::embedded().cookie_domain, Matcher::cookie_domain);
}

#[test]
fn storage_keys() {
    assert_verdicts(&ProtectedVectors::embedded().storage_key, Matcher::storage_key);
}

#[test]
fn targets() {
    assert_all(&ProtectedVectors::embedded().target, |it| {
        agrees(matcher(&it.setup).target(&it.input), it.protected, &it.reason, &it.layer)
    });
}

#[test]
fn predicates() {
    let vectors = ProtectedVectors::embedded();
    assert_all(&vectors.unparseable, |it| matcher(&it.setup).unparseable(&it.input) == it.expected);
    assert_all(&vectors.extension_frame, |it| matcher(&it.setup).extension_frame(&it.input) == it.expected);
}

#[test]
fn patterns_load_or_name_their_mend() {
    assert_all(&ProtectedVectors::embedded().patterns, |it| match it.input.parse::<Pattern>() {
        Ok(pattern) => Some(pattern.to_string()) == it.canonical,
        Err(error) => {
            let names = |mend| error.to_string().ends_with(&format!("write it like {mend}"));
            it.canonical.is_none() && it.mend.as_ref().is_none_or(names)
        }
    });
}

#[test]
fn covers() {
    assert_all(&ProtectedVectors::embedded().covers, |it| {
        layer("outer", &it.outer).covers(&layer("inner", &it.inner)) == it.expected
    });
}

#[test]
fn site_rules() {
    let (rules, vectors) = (SiteRules::new(Catalog::embedded()).unwrap(), SiteRulesVectors::embedded());
    assert_all(&vectors.sign_in, |it| rules.sign_in(&it.input) == it.expected);
    assert_all(&vectors.secret_field, |it| rules.secret_field(&it.input) == it.expected);
    assert_all(&vectors.consequential, |it| {
        rules.consequential(&it.input, |origin| it.allowed.iter().any(|allowed| allowed == origin))
            == it.expected
    });
}

#[test]
fn the_files_fit_their_schemas_and_lose_nothing_in_their_types() {
    for (text, schema, typed) in [
        (raw::PROTECTED, raw::schema::PROTECTED, serde_json::to_string(ProtectedVectors::embedded())),
        (raw::SITE_RULES, raw::schema::SITE_RULES, serde_json::to_string(SiteRulesVectors::embedded())),
    ] {
        let file: Value = serde_json::from_str(text).unwrap();
        jsonschema::validate(&serde_json::from_str(schema).unwrap(), &file).unwrap();
        // A misspelt key would be dropped by the type, and its vector would test something else.
        let written = file.to_string().replace(r#","previous":false"#, "");
        assert_eq!(
            serde_json::from_str::<Value>(&typed.unwrap()).unwrap(),
            written.parse::<Value>().unwrap()
        );
        for vectors in file.as_object().unwrap().values().filter_map(Value::as_array) {
            let mut seen = HashSet::new();
            for vector in vectors {
                assert!(seen.insert((&vector["setup"], &vector["about"])), "repeated: {vector}");
            }
        }
    }
}
