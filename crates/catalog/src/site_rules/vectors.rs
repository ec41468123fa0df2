//! `site-rules.json`: the answers that every implementation of the site rules must give.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::{Click, Field};
use crate::raw;

/// The answers that every implementation of the site rules must give on the built-in catalog.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SiteRulesVectors {
    /// The format's number, 1.
    pub schema: u32,
    /// Whether a URL is a sign-in provider's.
    pub sign_in: Vec<SignInVector>,
    /// Whether a field's value is secret.
    pub secret_field: Vec<SecretFieldVector>,
    /// Whether a click needs a person's yes.
    pub consequential: Vec<ConsequentialVector>,
}

impl SiteRulesVectors {
    /// The vectors of this release, parsed on first use.
    pub fn embedded() -> &'static Self {
        static EMBEDDED: LazyLock<SiteRulesVectors> = LazyLock::new(|| {
            serde_json::from_str(raw::SITE_RULES).expect("the vectors have the right shape")
        });
        &EMBEDDED
    }
}

/// A URL that is, or is not, a sign-in provider's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SignInVector {
    /// What it is for.
    pub about: String,
    /// The URL.
    pub input: String,
    /// The answer.
    pub expected: bool,
}

/// A field whose value is, or is not, secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SecretFieldVector {
    /// What it is for.
    pub about: String,
    /// The field.
    pub input: Field,
    /// The answer.
    pub expected: bool,
}

/// A click that needs, or does not need, a person's yes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ConsequentialVector {
    /// What it is for.
    pub about: String,
    /// The click.
    pub input: Click,
    /// The origins that a form may be posted to.
    pub allowed: Vec<String>,
    /// The answer.
    pub expected: bool,
}
