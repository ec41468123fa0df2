//! What the caller wants of a launch.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::model::Pref;

/// What the caller wants of a launch. The default is a visible window on a free port.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "LaunchOptions"))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
#[must_use]
pub struct Options {
    /// The name of one of seven's profiles, or `six`. The default is the browser's id.
    pub profile: Option<String>,
    /// A user-data dir, as an absolute path.
    pub user_data_dir: Option<String>,
    /// Use a new profile that is deleted afterwards.
    pub temp_profile: bool,
    /// Show no window.
    pub headless: bool,
    /// Open no first tab, which starts fastest.
    pub no_window: bool,
    /// Speak CDP on a pipe, and open no port.
    pub pipe: bool,
    /// The window's size, as `WIDTHxHEIGHT`.
    pub window: Option<String>,
    /// A language tag, such as `de-DE`.
    pub locale: Option<String>,
    /// An IANA time zone, such as `Europe/Berlin`.
    pub time_zone: Option<String>,
    /// An http, https, socks4 or socks5 proxy.
    pub proxy: Option<String>,
    /// Send loopback through the proxy too.
    pub proxy_loopback: bool,
    /// Refuse to start without a proxy.
    pub require_proxy: bool,
    /// Leave out seven's switches, features and prefs.
    pub no_seven_flags: bool,
    /// The pages to open.
    pub urls: Vec<String>,
    /// More flags, each as `--name` or `--name=value`.
    pub flags: Vec<String>,
    /// Chromium features that must be off. `flags` may not turn them on.
    pub disabled_features: Vec<String>,
    /// Prefs for a Chromium profile's `Default/Preferences`.
    pub preferences: Vec<Pref>,
    /// Prefs for a Chromium profile's `Local State`.
    pub local_state: Vec<Pref>,
    /// Prefs for a Gecko profile, by name.
    pub gecko_prefs: Map<String, Value>,
}

macro_rules! setters {
    (switches: $($switch:ident),+; texts: $($text:ident),+) => {
        $(
            #[doc = concat!("Sets [`", stringify!($switch), "`](field@Self::", stringify!($switch), ").")]
            pub fn $switch(self, $switch: bool) -> Self {
                Self { $switch, ..self }
            }
        )+
        $(
            #[doc = concat!("Sets [`", stringify!($text), "`](field@Self::", stringify!($text), ").")]
            pub fn $text(self, $text: impl Into<String>) -> Self {
                Self { $text: Some($text.into()), ..self }
            }
        )+
    };
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        switches: temp_profile, headless, no_window, pipe, proxy_loopback, require_proxy, no_seven_flags;
        texts: profile, user_data_dir, window, locale, time_zone, proxy
    }

    /// Adds a page to open.
    pub fn url(mut self, url: impl Into<String>) -> Self {
        self.urls.push(url.into());
        self
    }

    /// Adds flags.
    pub fn flags(mut self, flags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.flags.extend(flags.into_iter().map(Into::into));
        self
    }

    /// Turns a Chromium feature off, and refuses flags that would turn it on.
    pub fn disable_feature(mut self, feature: impl Into<String>) -> Self {
        self.disabled_features.push(feature.into());
        self
    }

    /// Sets a pref in `Default/Preferences`, by its keys, outermost first.
    pub fn preference(
        mut self,
        path: impl IntoIterator<Item = impl Into<String>>,
        value: impl Into<Value>,
    ) -> Self {
        self.preferences.push(pref(path, value.into()));
        self
    }

    /// Sets a pref in `Local State`, by its keys, outermost first.
    pub fn local_state(
        mut self,
        path: impl IntoIterator<Item = impl Into<String>>,
        value: impl Into<Value>,
    ) -> Self {
        self.local_state.push(pref(path, value.into()));
        self
    }

    /// Sets a Gecko pref to a boolean, an integer or text.
    pub fn gecko_pref(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.gecko_prefs.insert(name.into(), value.into());
        self
    }
}

fn pref(path: impl IntoIterator<Item = impl Into<String>>, value: Value) -> Pref {
    Pref { path: path.into_iter().map(Into::into).collect(), value, form: None }
}
