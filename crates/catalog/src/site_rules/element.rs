//! What is known of a form field or a click.

use serde::{Deserialize, Serialize};

/// A form field's attributes and value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Field {
    /// Its `type` attribute.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// Its `autocomplete` attribute.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub autocomplete: Option<String>,
    /// Its `name` attribute.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Its `id` attribute.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// What it holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
}

impl Field {
    /// Sets its `type` attribute.
    pub fn kind(self, kind: impl Into<String>) -> Self {
        Self { kind: Some(kind.into()), ..self }
    }

    /// Sets its `autocomplete` attribute.
    pub fn autocomplete(self, autocomplete: impl Into<String>) -> Self {
        Self { autocomplete: Some(autocomplete.into()), ..self }
    }

    /// Sets its `name` attribute.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Sets its `id` attribute.
    pub fn id(self, id: impl Into<String>) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    /// Sets what it holds.
    pub fn value(self, value: impl Into<String>) -> Self {
        Self { value: Some(value.into()), ..self }
    }
}

/// A click on a button or a link.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Click {
    /// The element's accessible name.
    pub name: String,
    /// The method of the form that it submits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    /// The URL that the form goes to, best as the page resolved it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<String>,
}

impl Click {
    /// A click on an element with this accessible name.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), method: None, action: None }
    }

    /// Sets the form that it submits.
    pub fn form(self, method: impl Into<String>, action: impl Into<String>) -> Self {
        Self { method: Some(method.into()), action: Some(action.into()), ..self }
    }
}
