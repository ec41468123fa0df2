//! Advice for a tool that takes its own snapshots and makes its own clicks.
//!
//! These rules cannot bind a client that may run script in the page.
//!
//! ```
//! use browser_almanac::Catalog;
//! use browser_almanac::site_rules::{Click, Field, SiteRules};
//!
//! let rules = SiteRules::new(Catalog::embedded())?;
//! assert!(rules.sign_in("https://accounts.google.com/signin"));
//! assert!(rules.secret_field(&Field::default().name("apiKey")));
//!
//! let click = Click::new("Next").form("post", "https://elsewhere.example/");
//! assert!(rules.consequential(&click, |origin| origin == "https://shop.example"));
//! # Ok::<(), browser_almanac::CatalogError>(())
//! ```

mod element;
mod shapes;
#[cfg(feature = "test-data")]
pub mod vectors;
mod words;

use url::{ParseError, Url};

pub use self::element::{Click, Field};
use self::words::Words;
use crate::model::SecretField;
use crate::protected::{Place, SiteSet, sign_in_sites, site_rules_of};
use crate::{Catalog, CatalogError};

/// Stands for the page when a form's action is relative.
const OWN_PAGE: &str = "https://own-page.invalid/";

/// Sign-in providers, secret fields and consequential clicks, from a catalog's `siteRules`.
#[derive(Clone, Debug)]
pub struct SiteRules {
    providers: SiteSet<()>,
    secret: SecretField,
    secret_names: Words,
    consequential_names: Words,
}

impl SiteRules {
    /// Fails if `catalog` has no `siteRules`, or lists a provider that could never match.
    pub fn new(catalog: &Catalog) -> Result<Self, CatalogError> {
        let data = site_rules_of(catalog)?;
        let mut providers = SiteSet::new();
        sign_in_sites(data)?.into_iter().for_each(|site| providers.insert(site, ()));
        Ok(Self {
            providers,
            secret: data.secret_field.clone(),
            secret_names: Words::new(&data.secret_field.names),
            consequential_names: Words::new(&data.consequential),
        })
    }

    /// Whether `url` is a dedicated identity provider's, where control should pass to the person.
    pub fn sign_in(&self, url: &str) -> bool {
        Url::parse(url).is_ok_and(|url| {
            let host = url.host_str().unwrap_or_default().trim_end_matches('.');
            self.providers.find(Place { scheme: url.scheme(), host, port: None }).is_some()
        })
    }

    /// Whether the field's value must never be serialised.
    pub fn secret_field(&self, field: &Field) -> bool {
        let secret = &self.secret;
        let listed = |list: &[String], text: &str| list.iter().any(|item| item.eq_ignore_ascii_case(text));
        let is_secret_token = |token: &str| {
            let begins =
                |prefix: &String| token.get(..prefix.len()).is_some_and(|it| it.eq_ignore_ascii_case(prefix));
            listed(&secret.autocomplete, token) || secret.autocomplete_prefixes.iter().any(begins)
        };
        field.kind.as_deref().is_some_and(|kind| listed(&secret.types, kind.trim()))
            || field.autocomplete.iter().flat_map(|tokens| tokens.split_whitespace()).any(is_secret_token)
            || field.name.iter().chain(&field.id).any(|name| self.secret_names.found_in(name))
            || field.value.as_deref().is_some_and(|value| shapes::is_secret(value, secret.token_min_length))
    }

    /// Whether the click needs a person's yes.
    ///
    /// `allowed` is asked about the origin that a form posts to, such as `https://shop.example`.
    /// A form that posts back to its own page's origin, by a relative action or none, needs no yes.
    pub fn consequential(&self, click: &Click, allowed: impl FnOnce(&str) -> bool) -> bool {
        let posts = click.method.as_deref().is_some_and(|method| method.trim().eq_ignore_ascii_case("post"));
        self.consequential_names.found_in(&click.name)
            || (posts && !may_post_to(click.action.as_deref().unwrap_or_default(), allowed))
    }
}

fn may_post_to(action: &str, allowed: impl FnOnce(&str) -> bool) -> bool {
    match Url::parse(action) {
        Ok(url) => matches!(url.scheme(), "http" | "https") && allowed(&url.origin().ascii_serialization()),
        Err(ParseError::RelativeUrlWithoutBase) => {
            let resolved = Url::parse(OWN_PAGE).and_then(|page| page.join(action));
            resolved.is_ok_and(|url| url.as_str().starts_with(OWN_PAGE))
        }
        Err(_) => false,
    }
}
