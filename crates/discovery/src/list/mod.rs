//! The list: the shape of `almanac list --json`.

mod endpoint;
mod installed;
mod skipped;

use serde::{Deserialize, Serialize};

pub use self::{endpoint::*, installed::*, skipped::*};

browser_almanac::vocabulary! {
    /// Whether an entry is running or only installed.
    EntryKind {
        /// A running browser that can be attached to.
        ENDPOINT = "endpoint",
        /// A browser or app that can be launched.
        INSTALLED = "installed",
    }
}

browser_almanac::vocabulary! {
    /// How something was found.
    Source {
        /// A port file in a user-data dir.
        PORT_FILE = "devtools-active-port",
        /// An address that the caller gave.
        FLAG = "flag",
        /// The command line of a process.
        PROCESS = "process",
        /// One of the usual ports on loopback.
        PROBE = "probe",
        /// The scan for installed browsers.
        INSTALLED = "installed",
    }
}

/// The running and installed browsers of a machine. Readers ignore keys that they do not know.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct BrowserList {
    /// The format's number, 1.
    pub schema: u32,
    /// The oldest Chromium that is listed.
    pub min_chromium: u32,
    /// What was found, best first.
    pub entries: Vec<Entry>,
    /// The id of the entry to use when the person has named none.
    #[cfg_attr(feature = "schema", schemars(extend("x-nullable" = true)))]
    pub pick: Option<String>,
    /// What was passed over and why, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped: Option<Vec<Skipped>>,
}

impl BrowserList {
    /// The entry that `pick` names.
    pub fn picked(&self) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.is_eligible())
    }

    /// The running browsers, best first.
    pub fn endpoints(&self) -> impl Iterator<Item = &Endpoint> {
        self.entries.iter().filter_map(|entry| entry.endpoint.as_ref())
    }

    /// The installed browsers and apps, best first.
    pub fn installed(&self) -> impl Iterator<Item = &Installed> {
        self.entries.iter().filter_map(|entry| entry.installed.as_ref())
    }
}

/// One running or installed browser.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Entry {
    /// `cdp:HOST:PORT` (`bidi:HOST:PORT` for Firefox), or the installed browser's id.
    pub id: String,
    /// Which of `endpoint` and `installed` it has.
    pub kind: EntryKind,
    /// Its rank; lower is better.
    pub tier: u32,
    /// The name that people know.
    pub name: String,
    /// Its version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The facts of a running browser.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub endpoint: Option<Endpoint>,
    /// The facts of an installed one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub installed: Option<Installed>,
}

impl Entry {
    /// Whether it may be picked unasked: it is not six's, and its debugging is not disabled.
    pub fn is_eligible(&self) -> bool {
        !self.endpoint.as_ref().is_some_and(|endpoint| endpoint.six)
            && self.installed.as_ref().is_none_or(|it| it.debug_support != DebugSupport::DISABLED)
    }

    /// What to connect to or to run: the WebSocket URL, or the executable.
    pub fn target(&self) -> &str {
        match (&self.endpoint, &self.installed) {
            (Some(endpoint), _) => &endpoint.web_socket_debugger_url,
            (_, Some(installed)) => &installed.executable,
            _ => &self.id,
        }
    }
}
