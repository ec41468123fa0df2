//! `protected.json`: the answers that every implementation of the matcher must give.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::Target;
use crate::raw;

/// The answers that every implementation of the matcher must give on the built-in catalog.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ProtectedVectors {
    /// The format's number, 1.
    pub schema: u32,
    /// The matchers that vectors may name.
    pub setups: BTreeMap<String, MatcherSetup>,
    /// Verdicts on a document's URL.
    pub url: Vec<VerdictVector>,
    /// Verdicts on a request's URL.
    pub request: Vec<VerdictVector>,
    /// Verdicts on a cookie's domain.
    pub cookie_domain: Vec<VerdictVector>,
    /// Verdicts on a storage key.
    pub storage_key: Vec<VerdictVector>,
    /// Verdicts on a CDP target.
    pub target: Vec<TargetVector>,
    /// Whether text cannot be read as a URL.
    pub unparseable: Vec<PredicateVector>,
    /// Whether a URL belongs to another extension.
    pub extension_frame: Vec<PredicateVector>,
    /// Patterns that load, and patterns that are refused.
    pub patterns: Vec<PatternVector>,
    /// Whether one allow-list stays within another.
    pub covers: Vec<CoversVector>,
}

impl ProtectedVectors {
    /// The vectors of this release, parsed on first use.
    pub fn embedded() -> &'static Self {
        static EMBEDDED: LazyLock<ProtectedVectors> =
            LazyLock::new(|| serde_json::from_str(raw::PROTECTED).expect("the vectors have the right shape"));
        &EMBEDDED
    }
}

/// What a matcher is built from, beside the catalog.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct MatcherSetup {
    /// The extra origins.
    pub origins: Vec<String>,
    /// The protect patterns.
    pub protect: Vec<String>,
    /// Whether sign-in providers are protected.
    pub protect_sign_in: bool,
    /// The allow-lists, in order.
    pub layers: Vec<LayerSetup>,
}

/// A named allow-list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LayerSetup {
    /// The name that its refusals carry.
    pub name: String,
    /// Its patterns.
    pub allow: Vec<String>,
}

/// The verdict on a text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct VerdictVector {
    /// What it is for.
    pub about: String,
    /// Its matcher, from `setups`. Without one, the catalog alone decides.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setup: Option<String>,
    /// The text to judge.
    pub input: String,
    /// Whether it is refused, for any reason.
    pub protected: bool,
    /// The reason's code. It is left out where URL parsers refuse for different reasons.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The layer that refuses it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layer: Option<String>,
}

/// The verdict on a CDP target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TargetVector {
    /// What it is for.
    pub about: String,
    /// Its matcher, from `setups`. Without one, the catalog alone decides.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setup: Option<String>,
    /// The target to judge.
    pub input: Target,
    /// Whether it is refused, for any reason.
    pub protected: bool,
    /// The reason's code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The layer that refuses it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layer: Option<String>,
}

/// A yes or a no about a text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PredicateVector {
    /// What it is for.
    pub about: String,
    /// Its matcher, from `setups`. Without one, the catalog alone decides.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setup: Option<String>,
    /// The text to ask about.
    pub input: String,
    /// The answer.
    pub expected: bool,
}

/// A pattern as someone might write it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PatternVector {
    /// What it is for.
    pub about: String,
    /// The text to load.
    pub input: String,
    /// Its canonical form. Without one, it must be refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub canonical: Option<String>,
    /// The pattern that the error must end with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mend: Option<String>,
}

/// Two allow-lists.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CoversVector {
    /// What it is for.
    pub about: String,
    /// The patterns that set the bounds.
    pub outer: Vec<String>,
    /// The patterns that should stay within them.
    pub inner: Vec<String>,
    /// Whether they do.
    pub expected: bool,
}
