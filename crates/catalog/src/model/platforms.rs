//! Each operating system's base folders.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Segments;

/// A folder: the variable if it is set and not empty, else the absolute path, else the path under home.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Location {
    /// The variable that names it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub env: Option<String>,
    /// Its path under the home folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub home: Option<Segments>,
    /// Its fixed path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub absolute: Option<String>,
}

/// Each operating system's base folders.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Platforms {
    /// macOS.
    pub macos: MacosPlatform,
    /// Linux.
    pub linux: LinuxPlatform,
    /// Windows.
    pub windows: WindowsPlatform,
}

/// The base folders of macOS.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct MacosPlatform {
    /// Where programs keep their data.
    pub config: Location,
}

/// The base folders of Linux.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct LinuxPlatform {
    /// Where programs keep their data. Its variable counts only if absolute.
    pub config: Location,
}

/// The base folders and registry keys of Windows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct WindowsPlatform {
    /// Where programs keep their roaming data.
    pub config: Location,
    /// The folders that browsers' paths start from, by name.
    pub roots: BTreeMap<String, Location>,
    /// Where browsers register.
    pub registry: WindowsRegistry,
}

/// Where browsers register on Windows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct WindowsRegistry {
    /// The hives to read, in order.
    pub hives: Vec<String>,
    /// The keys that hold one subkey for each browser.
    pub start_menu_internet: Vec<String>,
    /// The subkey whose default value starts that browser.
    pub open_command: String,
    /// The key that maps executable names to paths.
    pub app_paths: String,
    /// The names to look up there.
    pub app_path_names: Vec<String>,
}
