//! What is known of a CDP target.

use serde::{Deserialize, Serialize};

crate::vocabulary! {
    /// What opened a target. Any value but `unprotected` counts as protected.
    Opener {
        /// A protected document.
        PROTECTED = "protected",
        /// An ordinary document.
        UNPROTECTED = "unprotected",
        /// A document that could not be judged.
        UNKNOWN = "unknown",
    }
}

/// What is known of a CDP target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Target {
    /// The URL that CDP reports for it.
    pub url: String,
    /// Its CDP type, such as `page`.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// What opened it, if anything did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opener: Option<Opener>,
    /// Whether its last document was protected.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub previous: bool,
    /// The URL of its main frame's document.
    #[serde(rename = "documentURL", skip_serializing_if = "Option::is_none")]
    pub document_url: Option<String>,
    /// The URL that its main frame failed to load.
    #[serde(rename = "unreachableURL", skip_serializing_if = "Option::is_none")]
    pub unreachable_url: Option<String>,
    /// Whether a navigation is under way.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub navigating: bool,
}

impl Target {
    /// A target of which only the URL is known.
    pub fn new(url: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            kind: None,
            opener: None,
            previous: false,
            document_url: None,
            unreachable_url: None,
            navigating: false,
        }
    }

    /// Sets its CDP type.
    pub fn kind(self, kind: impl Into<String>) -> Self {
        Self { kind: Some(kind.into()), ..self }
    }

    /// Sets what opened it.
    pub fn opener(self, opener: Opener) -> Self {
        Self { opener: Some(opener), ..self }
    }

    /// Sets whether its last document was protected.
    pub fn previous(self, previous: bool) -> Self {
        Self { previous, ..self }
    }

    /// Sets the URL of its main frame's document.
    pub fn document_url(self, url: impl Into<String>) -> Self {
        Self { document_url: Some(url.into()), ..self }
    }

    /// Sets the URL that its main frame failed to load.
    pub fn unreachable_url(self, url: impl Into<String>) -> Self {
        Self { unreachable_url: Some(url.into()), ..self }
    }

    /// Sets whether a navigation is under way.
    pub fn navigating(self, navigating: bool) -> Self {
        Self { navigating, ..self }
    }
}
