//! The rules that the matcher is built from.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Pref;

/// Where automation may never go.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ProtectedOrigins {
    /// Rules that a reader must understand, or else refuse to build a matcher.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requires: Vec<String>,
    /// Domains that are protected with all their subdomains.
    pub domains: Vec<String>,
    /// Single hosts that are protected.
    pub hosts: Vec<String>,
    /// The schemes that `domains` and `hosts` apply to.
    pub schemes: Vec<String>,
    /// Schemes that wrap another URL, which is judged in their place.
    pub inner_schemes: Vec<String>,
    /// Schemes that are protected with no exceptions.
    pub any_schemes: Vec<String>,
    /// Schemes that are protected but for `schemeExceptions`.
    pub protected_schemes: Vec<String>,
    /// The `scheme://host` pages that stay usable.
    pub scheme_exceptions: Vec<String>,
    /// The scheme that `about:NAME` stands for.
    pub about_scheme: String,
    /// CDP target types that are protected whatever their URL.
    pub target_types: Vec<String>,
    /// URLs that take the origin of whoever opened them.
    pub inheriting: Vec<String>,
    /// How a failed navigation is judged.
    pub error_page: ErrorPage,
    /// The verdict on a URL that does not parse: `protected`.
    pub unparseable: String,
    /// The error text for a URL that does not parse.
    pub unparseable_refusal: String,
    /// The error text for anything protected.
    pub refusal: String,
    /// How other extensions' frames in an ordinary page are treated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extension_frames: Option<ExtensionFrames>,
}

/// How a failed navigation is judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ErrorPage {
    /// The document URL of the browser's error page.
    pub url: String,
    /// Where its verdict comes from: `previous`, the document before it.
    pub target: String,
    /// How much of the failed URL may be shown: `origin`.
    pub redact: String,
}

/// How other extensions' frames in an ordinary page are treated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ExtensionFrames {
    /// The schemes of extension pages.
    pub schemes: Vec<String>,
    /// The CDP methods that such a frame restricts, as lists under `screenshot`, `input` and `capture`.
    #[serde(default)]
    pub methods: Value,
    /// The error texts, under those names and `attach`.
    #[serde(default)]
    pub refusals: Value,
}

impl ExtensionFrames {
    /// The CDP methods of one group: `screenshot`, `input` or `capture`.
    pub fn methods_of(&self, group: &str) -> impl Iterator<Item = &str> {
        self.methods[group].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    /// The error text for a group of methods, or for `attach`.
    pub fn refusal_for(&self, group: &str) -> Option<&str> {
        self.refusals[group].as_str()
    }
}

/// Settings that close the ways into a protected page which request interception never sees.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct GuardSettings {
    /// Features to turn off: the back/forward cache restores a page without a request.
    pub disabled_features: Vec<String>,
    /// Prefs in `Default/Preferences`: a prefetch or prerender loads a page unseen.
    pub prefs: Vec<Pref>,
}
