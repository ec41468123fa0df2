//! Finding and ranking.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// How what is found is ordered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Rank {
    /// The tier of each kind of entry.
    pub tiers: Tiers,
    /// The installed browser that ranks above the others.
    pub chrome_id: String,
}

/// The tier of each kind of entry; lower comes first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Tiers {
    /// An endpoint with a seven tab.
    pub seven_open: u32,
    /// Any other endpoint.
    pub endpoint: u32,
    /// The installed browser named by `chromeId`.
    pub chrome: u32,
    /// Any other installed browser.
    pub chromium: u32,
    /// An installed Electron app.
    pub electron: u32,
    /// An endpoint on one of six's profiles.
    pub six: u32,
}

/// How running browsers are found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Discovery {
    /// The file in a user-data dir that names the debugging port.
    pub active_port_file: String,
    /// The loopback ports that are tried unasked.
    pub probe_ports: Vec<u16>,
    /// Which source is credited when several find one endpoint; lower wins.
    pub source_rank: BTreeMap<String, u32>,
    /// A regex whose group 1 is the Chromium major version in a User-Agent.
    pub chrome_major_pattern: String,
    /// How endpoints are named.
    pub names: EndpointNames,
    /// How command lines are read.
    pub process: ProcessRules,
    /// The traces that a running browser leaves. Without it, those of the built-in catalog apply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signs: Option<Signs>,
}

/// How endpoints are named.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct EndpointNames {
    /// Text in a User-Agent that marks Electron.
    pub electron_user_agent: String,
    /// The name of an Electron endpoint.
    pub electron: String,
    /// Names for the product tokens of `/json/version`.
    pub products: BTreeMap<String, String>,
    /// The name when nothing else gives one.
    pub fallback: String,
}

/// How command lines are listed and read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ProcessRules {
    /// A command that prints each pid and command line, for readers with no native API.
    pub unix: Vec<String>,
    /// The same on Windows.
    pub windows: Vec<String>,
    /// The flag that opens a debugging port.
    pub port_flag: String,
    /// The flag that names the user-data dir.
    pub user_data_dir_flag: String,
    /// The marks that quote a value in a joined command line.
    pub value_quotes: Vec<String>,
    /// What ends an unquoted value, after whitespace.
    pub value_stop: String,
    /// Programs that only pass flags on to a browser.
    pub wrappers: Vec<String>,
    /// Endings that are dropped before a name is compared with `wrappers`.
    pub wrapper_suffixes: Vec<String>,
}

/// The traces that a running browser leaves, by engine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Signs {
    /// Those of Chromium and Electron.
    pub chromium: ChromiumSigns,
    /// Those of Firefox and its forks.
    pub gecko: GeckoSigns,
}

/// The traces of a running Chromium.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ChromiumSigns {
    /// The flag that marks a child process, unless its value is `mainType`.
    pub child_flag: String,
    /// The value of `childFlag` that means the browser itself.
    pub main_type: String,
    /// The flag that opens a debugging pipe.
    pub pipe_flag: String,
    /// The path that a browser's WebSocket is under.
    pub browser_path: String,
    /// For a product token, the one that stands in for it when the User-Agent holds that.
    pub headless_products: BTreeMap<String, String>,
    /// The link in a user-data dir whose target is `HOSTNAME-PID`.
    pub lock_link: String,
    /// The JSON file in a user-data dir that holds `approvalPref`.
    pub local_state: String,
    /// The keys of the pref that turns approval mode on, outermost first.
    pub approval_pref: Vec<String>,
}

/// The traces of a running Firefox.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct GeckoSigns {
    /// The name of an endpoint whose executable is unknown.
    pub name: String,
    /// The flag that marks a child process.
    pub child_flag: String,
    /// The flag that names the profile.
    pub profile_flag: String,
    /// The folder of profiles in a default user-data dir. On Linux they lie in that dir itself.
    pub profile_folder: String,
    /// The JSON file in a profile that names the debugging port.
    pub port_file: String,
    /// The link in a profile whose target is `ADDRESS:+PID`.
    pub lock_link: String,
    /// The file in a profile that is given the browser's version at each start.
    pub version_file: String,
    /// The key in that file whose value is `VERSION_BUILD`.
    pub version_key: String,
    /// The `Server` header of its debugging port.
    pub server: String,
    /// The path of its WebDriver BiDi WebSocket.
    pub session_path: String,
}
