//! May automation touch this? The answer for URLs, requests, cookies, storage and CDP targets.
//!
//! ```
//! use browser_almanac::Catalog;
//! use browser_almanac::protected::{Layer, Matcher};
//!
//! let matcher = Matcher::builder(Catalog::embedded())
//!     .protect(["bank.example".parse()?])
//!     .allow(Layer::new("job", ["example.com".parse()?]))
//!     .build()?;
//!
//! assert!(matcher.url("https://docs.example.com/").is_allowed());
//! assert!(matcher.url("view-source:https://www.bank.example/").is_protected());
//! assert_eq!(matcher.url("https://example.org/").refusal().unwrap().layer(), Some("job"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builder;
mod layer;
mod matcher;
mod pattern;
mod plain;
mod resolve;
mod sites;
mod target;
#[cfg(feature = "test-data")]
pub mod vectors;
mod verdict;

pub use self::{
    builder::MatcherBuilder,
    layer::Layer,
    matcher::Matcher,
    pattern::{Pattern, PatternError},
    resolve::MAX_URL_BYTES,
    sites::Site,
    target::{Opener, Target},
    verdict::{Reason, Refusal, Verdict},
};
pub(crate) use self::{
    builder::{sign_in_sites, site_rules_of},
    sites::{Place, SiteSet},
};
