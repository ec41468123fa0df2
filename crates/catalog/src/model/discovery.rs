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
