//! The matcher and the site rules.

mod catalogs;
mod chromium;
mod limits;
mod properties;
mod spellings;
mod vectors;

use browser_almanac::Catalog;
use browser_almanac::protected::{Layer, Matcher, MatcherBuilder, Pattern};

fn builder() -> MatcherBuilder<'static> {
    Matcher::builder(Catalog::embedded())
}

fn patterns(texts: &[impl AsRef<str>]) -> Vec<Pattern> {
    texts.iter().map(|text| text.as_ref().parse().unwrap()).collect()
}

fn layer(name: &str, texts: &[impl AsRef<str>]) -> Layer {
    Layer::new(name, patterns(texts))
}
