//! What holds for every input.

use browser_almanac::Catalog;
use browser_almanac::protected::{Matcher, Pattern, Target};
use browser_almanac::site_rules::{Click, Field, SiteRules};
use proptest::collection::vec;
use proptest::prelude::*;
use url::Url;

use super::spellings::{self, runner};
use super::{builder, layer, patterns};

fn any_text() -> impl Strategy<Value = String> {
    let pieces = [
        "https://", "blob:", "about:", "xn--", "*.", "^0", "[::1]", "eyJ", "ẞ", "%", ":", ".", "@", "\\",
        "aB",
    ];
    let piece = prop_oneof![
        prop::sample::select(pieces.to_vec()).prop_map(String::from),
        any::<char>().prop_map(String::from)
    ];
    prop_oneof![vec(piece, 0..10).prop_map(|pieces| pieces.concat()), spellings::url()]
}

#[test]
fn no_input_panics_and_what_is_unparseable_is_protected() {
    let matcher = builder().protect_sign_in(true).allow(layer("job", &["example.test"])).build().unwrap();
    let rules = SiteRules::new(Catalog::embedded()).unwrap();
    let property = |text: String| {
        let verdict = matcher.url(&text);
        prop_assert!(!matcher.unparseable(&text) || verdict.is_protected());
        prop_assert!(!matcher.extension_frame(&text) || verdict.is_protected());
        prop_assert!(verdict.is_allowed() || matcher.request(&text).is_refused());
        prop_assert_eq!(matcher.target(&Target::new(&text)), verdict);
        let _ = (matcher.cookie_domain(&text), matcher.storage_key(&text), rules.sign_in(&text));
        rules.secret_field(&Field::default().autocomplete(&text).name(&text).value(&text));
        rules.consequential(&Click::new(&text).form("post", &text), |_| false);
        Ok(())
    };
    runner(3_000).run(&any_text(), property).unwrap();
}

#[test]
fn a_url_and_its_canonical_form_get_one_verdict() {
    let matcher =
        builder().allow(layer("job", &["http://example.test:8080", "*.example.test"])).build().unwrap();
    let property = |text: String| {
        match Url::parse(&text) {
            Ok(url) => prop_assert_eq!(matcher.url(&text), matcher.url(url.as_str())),
            Err(_) => prop_assert!(matcher.unparseable(&text)),
        }
        Ok(())
    };
    runner(3_000).run(&spellings::url(), property).unwrap();
}

#[test]
fn the_short_cut_for_plain_urls_agrees_with_the_parser() {
    let matcher =
        builder().allow(layer("job", &["http://a:80", "https://a.a:*", "*.x", "1.0.0.8"])).build().unwrap();
    let start = prop::sample::select(
        &["https://", "http://", "ws://", "wss://", "blob:https://", "view-source:http://"][..],
    );
    let pieces = [
        "a",
        "a",
        ".",
        ".",
        "sliccy.ai",
        "x",
        "xn",
        "-",
        "0",
        "0x",
        ":",
        ":80",
        "65536",
        "1.0.0.",
        "8",
        "010",
        "/",
        "?",
        "@",
        " ",
    ];
    let plain = (start, vec(prop::sample::select(pieces.to_vec()), 0..7))
        .prop_map(|(start, pieces)| start.to_owned() + &pieces.concat());
    // A leading space changes nothing for the parser, and rules the short cut out.
    let property = |text: String| {
        prop_assert_eq!(matcher.url(&text), matcher.url(&format!(" {text}")));
        prop_assert_eq!(matcher.request(&text), matcher.request(&format!(" {text}")));
        Ok(())
    };
    runner(10_000).run(&plain, property).unwrap();
}

#[test]
fn a_pattern_matches_something_or_its_mend_does() {
    let damaged = (spellings::pattern(), any_text(), 0..3).prop_map(|(pattern, noise, side)| match side {
        0 => pattern,
        1 => pattern + &noise,
        _ => noise + &pattern,
    });
    let property = |text: String| {
        let pattern = text.parse::<Pattern>().unwrap_or_else(|error| {
            let message = error.to_string();
            message.rsplit_once("write it like ").unwrap().1.split(',').next().unwrap().parse().unwrap()
        });
        let canonical = pattern.to_string();
        prop_assert_eq!(&canonical.parse::<Pattern>().unwrap(), &pattern);
        let example = canonical.replace("*.", "a.").replace(":*", ":1");
        let example = if example.contains("://") { example } else { format!("https://{example}") };
        prop_assert!(builder().protect([pattern]).build().unwrap().url(&example).is_protected());
        Ok(())
    };
    runner(2_000).run(&prop_oneof![damaged, any_text()], property).unwrap();
}

#[test]
fn adding_a_layer_or_a_protect_pattern_never_allows_more() {
    let list = || vec(spellings::pattern(), 0..5);
    let property = |(first, added, urls): (Vec<Vec<String>>, Vec<String>, Vec<String>)| {
        let before = first.iter().fold(builder(), |builder, list| builder.allow(layer("first", list)));
        let narrowed =
            [before.clone().allow(layer("added", &added)), before.clone().protect(patterns(&added))];
        let before = before.build().unwrap();
        for after in narrowed.map(|builder| builder.build().unwrap()) {
            for url in &urls {
                let domain = url.rsplit("//").next().unwrap();
                prop_assert!(before.request(url).is_allowed() || after.request(url).is_refused());
                prop_assert!(before.storage_key(url).is_allowed() || after.storage_key(url).is_refused());
                prop_assert!(
                    before.cookie_domain(domain).is_allowed() || after.cookie_domain(domain).is_refused()
                );
                prop_assert!(!before.url(url).is_protected() || after.url(url).is_protected());
            }
        }
        Ok(())
    };
    runner(200).run(&(vec(list(), 0..3), list(), vec(spellings::url(), 10)), property).unwrap();
}

#[test]
fn covers_holds_exactly_when_no_url_escapes() {
    let bare =
        Catalog::embedded().with_overlay(r#"{"protectedOrigins": {"domains": [], "hosts": []}}"#).unwrap();
    // Each generated host, and an unlisted one under it, on a listed, a default and an unlisted port.
    let mut probes = Vec::new();
    for host in spellings::PATTERN_HOSTS {
        for start in ["http://", "https://", "http://unlisted.", "https://unlisted."] {
            probes.extend(["", ":8080", ":1"].map(|port| format!("{start}{host}{port}")));
        }
    }
    let property = |(outer, inner): (Vec<String>, Vec<String>)| {
        let (outer, inner) = (layer("outer", &outer), layer("inner", &inner));
        let covers = outer.covers(&inner);
        let [outer, inner] = [outer, inner].map(|it| Matcher::builder(&bare).allow(it).build().unwrap());
        let escapes = probes.iter().any(|url| inner.url(url).is_allowed() && outer.url(url).is_refused());
        prop_assert_eq!(covers, !escapes);
        Ok(())
    };
    runner(300).run(&(vec(spellings::pattern(), 0..10), vec(spellings::pattern(), 0..3)), property).unwrap();
}
