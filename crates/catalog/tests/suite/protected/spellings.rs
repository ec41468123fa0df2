//! Seeded spellings of URLs near the protected ones.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

const HOSTS: &[&str] = &[
    "sliccy.ai",
    "vault.sliccy.ai",
    "xn--a.sliccy.ai",
    "notsliccy.ai",
    "sliccy.ai.example.test",
    "example.test",
    "www.example.test",
    "127.0.0.1",
    "0x7f.1",
    "settings",
    "newtab",
    "blank",
];

pub const PATTERN_HOSTS: &[&str] =
    &["example.test", "www.example.test", "test", "notsliccy.ai", "sliccy.ai", "ai"];

pub fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    })
}

/// One of `usual` most of the time, or else one of `odd`.
fn mostly(
    usual: &'static [&'static str],
    odd: &'static [&'static str],
) -> impl Strategy<Value = &'static str> {
    prop_oneof![3 => select(usual), 1 => select(odd)]
}

fn respell(character: char, style: u8) -> String {
    match (style, character) {
        (0, _) => character.to_ascii_uppercase().into(),
        (1, _) => format!("%{:02x}", character as u8),
        (2, '.') => '\u{3002}'.into(),
        (2, _) => char::from_u32(character as u32 + 0xfee0).unwrap().into(),
        (3, _) => format!("{character}\u{ad}"),
        (4, _) => format!("\t{character}"),
        _ => character.into(),
    }
}

fn host() -> impl Strategy<Value = String> {
    (select(HOSTS), prop::collection::vec(0..40u8, 24))
        .prop_map(|(host, styles)| host.chars().zip(styles).map(|(it, style)| respell(it, style)).collect())
}

pub fn url() -> impl Strategy<Value = String> {
    (
        mostly(&[""], &[" ", "\u{1}", "blob:", "view-source:", "filesystem:", "View-Source: blob:"]),
        mostly(&["https:", "http:"], &["wss:", "HT\nTP:", "chrome:", "about:", "devtools:", "file:", "ftp:"]),
        mostly(&["//"], &["", "/", "\\\\", "///", "/\\", "//\t/"]),
        mostly(&[""], &["me@", "sliccy.ai@", "sliccy.ai\\@", "settings\\@", "a:b@c@", "sliccy.ai#@", "."]),
        host(),
        mostly(&[""], &[".", ":443", ":8080", ".:08080", ":", ":99999", " ", "%00", "\\.example.test"]),
        mostly(&["/", "/temporary/a?b#c"], &["", "?@sliccy.ai", "#@sliccy.ai", "\\@sliccy.ai", " \n"]),
    )
        .prop_map(|(wrapper, scheme, slashes, user, host, port, path)| {
            [wrapper, scheme, slashes, user, &host, port, path].concat()
        })
}

pub fn pattern() -> impl Strategy<Value = String> {
    let forms = select(
        &["HOST", "*.HOST", "https://HOST", "http://HOST:8080", "http://HOST:*", "https://HOST:*"][..],
    );
    (select(PATTERN_HOSTS), forms).prop_map(|(host, form)| form.replace("HOST", host))
}
