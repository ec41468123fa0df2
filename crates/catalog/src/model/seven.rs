//! The app that the tools serve.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Segments;

crate::vocabulary! {
    /// How a pref stores a set of sites.
    SiteListKind {
        /// An array of patterns.
        LIST = "list",
        /// An object from pattern to microseconds since 1601, as a string.
        CHROME_TIME_MAP = "chrome-time-map",
    }
}

/// The web app that the tools serve: how its tabs are known, and what keeps them running in the background.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Seven {
    /// The scheme of its origins.
    pub origin_scheme: String,
    /// A regex for its hosts, whose group 1 is the first label.
    pub origin_host_pattern: String,
    /// First labels that are not the app.
    pub excluded_labels: Vec<String>,
    /// Beginnings of first labels that are not the app.
    pub excluded_label_prefixes: Vec<String>,
    /// Its sites, as a Chromium content-settings pattern.
    pub site_pattern: String,
    /// The flags that it needs.
    pub switches: Vec<String>,
    /// The Chromium features that it needs turned off.
    pub disabled_features: Vec<String>,
    /// What it needs in `Local State`.
    pub prefs: Vec<Pref>,
    /// The prefs in `Default/Preferences` that `sitePattern` is added to.
    pub discard_exceptions: Vec<DiscardException>,
    /// What to write in `Default/Preferences` so that no restore prompt shows.
    pub clean_exit: Vec<Pref>,
}

/// One browser preference.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Pref {
    /// Its keys, outermost first.
    pub path: Segments,
    /// What to store.
    pub value: Value,
    /// The generation of browser that reads it. Every form is written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub form: Option<String>,
}

/// A pref that lists sites whose tabs are never discarded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct DiscardException {
    /// Its keys, outermost first.
    pub path: Segments,
    /// How it stores the sites.
    #[serde(rename = "type")]
    pub kind: SiteListKind,
    /// The generation of browser that reads it. Every form is written.
    pub form: String,
}
