//! Starting a browser.

use serde::{Deserialize, Serialize};

/// How a browser is started.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Launch {
    /// The flags of every launch; `{profile}` is the user-data dir.
    pub chromium_args: Vec<String>,
    /// The flag that hides the window.
    pub headless: String,
    /// The flag that turns features off, with its `=`.
    pub disable_features_flag: String,
    /// How an Electron app is started.
    pub electron: ElectronLaunch,
}

/// How an Electron app is started.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ElectronLaunch {
    /// The flag that opens its port; `{port}` is the number.
    pub port_flag: String,
    /// The first port to try.
    pub min_port: u16,
    /// Ports that are left to browsers.
    pub reserved_ports: Vec<u16>,
}
