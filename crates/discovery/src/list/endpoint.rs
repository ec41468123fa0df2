//! Running browsers.

use std::ops::Not;

use browser_almanac::Engine;
use serde::{Deserialize, Serialize};

use super::Source;

/// A running browser that can be attached to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Endpoint {
    /// `http://HOST:PORT` or `https://HOST:PORT`.
    pub cdp: String,
    /// The URL to attach to. Its query may hold a token.
    pub web_socket_debugger_url: String,
    /// The name that people know.
    pub name: String,
    /// Its version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// What it calls itself, such as `Chrome/140.0.7339.80`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub product: Option<String>,
    /// Its User-Agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user_agent: Option<String>,
    /// The best of the sources that found it.
    pub source: Source,
    /// The id of the browser whose default user-data dir it runs on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub browser: Option<String>,
    /// Its user-data dir.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user_data_dir: Option<String>,
    /// The name of seven's profile that it runs on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    /// It serves only a WebSocket, as in approval mode, so its version and tabs are unknown.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub ws_only: bool,
    /// It runs on one of six's profiles, and is never picked unasked.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub six: bool,
    /// Whether it has a seven tab.
    pub seven_open: bool,
    /// Its seven tabs, each with only its origin as `url` and `title`.
    pub seven_tabs: Vec<Tab>,
    /// Its pages that are neither seven's nor protected, if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tabs: Option<Vec<Tab>>,
    /// The id of its process.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pid: Option<u32>,
    /// The catalog id of the browser whose executable that process runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executable_id: Option<String>,
    /// `gecko` for a browser that speaks WebDriver BiDi. Absent for one that speaks CDP.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub engine: Option<Engine>,
}

/// A page in a running browser.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Tab {
    /// Its target id.
    pub id: String,
    /// Its address.
    pub url: String,
    /// Its title.
    pub title: String,
}
