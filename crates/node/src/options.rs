//! The options that JavaScript passes. An unknown one is refused, since it is most often misspelt.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs;
use std::num::{NonZeroU16, NonZeroU32};
use std::str::FromStr;
use std::time::Duration;

use almanac_discovery::Engines;
use almanac_launch::Launcher;
use browser_almanac::Catalog;
use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::failure::Failure;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct List {
    pub cdp: Vec<String>,
    origin: Vec<String>,
    sources: Option<Vec<String>>,
    probe_ports: Option<Vec<NonZeroU16>>,
    #[serde(deserialize_with = "parsed")]
    pub engine: Engines,
    timeout: Option<NonZeroU32>,
    tabs: bool,
    explain: bool,
}

#[derive(Deserialize)]
pub struct Pick {
    pub profile: Option<String>,
    #[serde(default)]
    pub launch: bool,
    #[serde(default)]
    pub headless: bool,
    pub options: List,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Launch {
    browser: Option<String>,
    timeout: Option<NonZeroU32>,
    #[serde(default)]
    break_lock: bool,
    options: almanac_launch::Options,
}

#[derive(Deserialize)]
pub struct Stop {
    pub name: String,
}

impl List {
    pub fn options(&self) -> Result<almanac_discovery::Options, Failure> {
        let mut options = almanac_discovery::Options::new()
            .cdp(each("cdp", &self.cdp)?)
            .origins(each("origin", &self.origin)?)
            .engines(self.engine)
            .tabs(self.tabs)
            .explain(self.explain);
        if let Some(sources) = &self.sources {
            options = options.sources(each("sources", sources)?);
        }
        if let Some(ports) = &self.probe_ports {
            options = options.probe_ports(ports.iter().map(|port| port.get()));
        }
        if let Some(timeout) = self.timeout {
            options = options.timeout(Duration::from_millis(timeout.get().into()));
        }
        Ok(options)
    }
}

impl Launch {
    pub fn launcher(self, catalog: &Catalog) -> Launcher<'_> {
        let mut launcher = Launcher::new(catalog, self.options).break_lock(self.break_lock);
        if let Some(browser) = self.browser {
            launcher = launcher.browser(browser);
        }
        if let Some(timeout) = self.timeout {
            launcher = launcher.timeout(Duration::from_millis(timeout.get().into()));
        }
        launcher
    }
}

/// The catalog under the option `catalog`, and the other options.
pub fn read<T: DeserializeOwned>(json: &str) -> Result<(Cow<'static, Catalog>, T), Failure> {
    let mut options: Map<String, Value> = serde_json::from_str(json).map_err(Failure::invalid)?;
    let catalog = catalog(options.remove("catalog").unwrap_or_default())?;
    let options = serde_path_to_error::deserialize(Value::Object(options))
        .map_err(|error| Failure::invalid(error.to_string().trim_start_matches("options.")))?;
    Ok((catalog, options))
}

fn catalog(overlay: Value) -> Result<Cow<'static, Catalog>, Failure> {
    let refused =
        |source: &str, cause: &dyn Display| Failure::new("ERR_CATALOG", format!("{source}: {cause}"));
    let (source, overlay) = match &overlay {
        Value::Null => return Ok(Cow::Borrowed(Catalog::embedded())),
        Value::String(path) => {
            (path.as_str(), fs::read_to_string(path).map_err(|error| refused(path, &error))?)
        }
        object => ("catalog", object.to_string()),
    };
    Catalog::embedded().with_overlay(&overlay).map(Cow::Owned).map_err(|error| refused(source, &error))
}

fn parsed<'de, T: FromStr<Err: Display>, D: Deserializer<'de>>(text: D) -> Result<T, D::Error> {
    String::deserialize(text)?.parse().map_err(de::Error::custom)
}

fn each<T: FromStr<Err: Display>>(option: &str, texts: &[String]) -> Result<Vec<T>, Failure> {
    let invalid = |error| Failure::invalid(format!("{option}: {error}"));
    texts.iter().map(|text| text.parse().map_err(invalid)).collect()
}
