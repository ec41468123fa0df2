//! The data behind [`site_rules`](crate::site_rules).

use serde::{Deserialize, Serialize};

/// Advice for a tool that takes its own snapshots and makes its own clicks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SiteRulesData {
    /// Where control should pass to the person.
    pub sign_in: SignIn,
    /// The form fields whose value must never be serialised.
    pub secret_field: SecretField,
    /// The names of clicks that need a person's yes.
    pub consequential: WordList,
}

/// Dedicated identity providers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SignIn {
    /// Single hosts.
    pub hosts: Vec<String>,
    /// Domains whose every subdomain is a customer's sign-in page.
    pub tenant_domains: Vec<String>,
}

/// What makes a form field secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SecretField {
    /// Input types.
    pub types: Vec<String>,
    /// Tokens of the `autocomplete` attribute.
    pub autocomplete: Vec<String>,
    /// Beginnings of such tokens.
    pub autocomplete_prefixes: Vec<String>,
    /// What a `name` or an `id` holds when it suggests a secret.
    pub names: WordList,
    /// The shortest run of letters and digits that counts as a token.
    pub token_min_length: u32,
}

/// Words to look for in a name, without case. A name splits at camel case and at whatever is not a letter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct WordList {
    /// What counts anywhere, even inside a longer word.
    pub parts: Vec<String>,
    /// What counts only as a whole word, or as neighbouring words written together.
    pub words: Vec<String>,
    /// Harmless words that happen to hold one of `parts`.
    pub except: Vec<String>,
}
