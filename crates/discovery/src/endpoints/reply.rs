//! What a port says about itself and its tabs.

use std::borrow::Cow;

use browser_almanac::protected::{Matcher, Target};
use browser_almanac::{Catalog, Origin};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Tab;
use crate::machine::{HttpError, Response};
use crate::profile::{is_socket_path, signs};

/// What answered `/json/version`.
pub(crate) enum Reply {
    Version(Version),
    /// Firefox's remote agent.
    Gecko,
    /// What a browser in approval mode gives.
    EmptyNotFound,
    /// Some other HTTP answer, described.
    NoVersion(String),
    Failed(HttpError),
}

pub(crate) struct Version {
    pub product: Option<String>,
    pub user_agent: Option<String>,
    pub socket_path: Option<String>,
}

impl Reply {
    pub fn read(catalog: &Catalog, response: &Response) -> Self {
        match response.status {
            200 => Version::read(&response.body)
                .map_or_else(|| Self::NoVersion("its answer is not a version".to_owned()), Self::Version),
            404 if response.server.as_ref() == Some(&signs(catalog).gecko.server) => Self::Gecko,
            404 if response.body.is_empty() => Self::EmptyNotFound,
            status @ 300..400 => {
                Self::NoVersion(format!("it redirects (HTTP {status}), which is not followed"))
            }
            status => Self::NoVersion(format!("it answers HTTP {status}")),
        }
    }
}

impl Version {
    fn read(body: &[u8]) -> Option<Self> {
        let reply: Value = serde_json::from_slice(body).ok()?;
        let text = |key: &str| reply[key].as_str().filter(|text| !text.is_empty());
        let version = Self {
            product: text("Browser").map(str::to_owned),
            user_agent: text("User-Agent").map(str::to_owned),
            socket_path: text("webSocketDebuggerUrl").and_then(socket_path).map(str::to_owned),
        };
        (version.product.is_some() || version.socket_path.is_some()).then_some(version)
    }

    /// Whether its WebSocket is a whole browser's, and not a page's or a Node inspector's.
    pub fn is_browser(&self, catalog: &Catalog) -> bool {
        let rest =
            self.socket_path.as_ref().and_then(|it| it.strip_prefix(&signs(catalog).chromium.browser_path));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

/// The path of a WebSocket URL, whose host may be empty or nonsense.
pub(crate) fn socket_path(url: &str) -> Option<&str> {
    let rest = url.split(['?', '#']).next()?.split_once("://")?.1;
    Some(rest.find('/').map_or("/", |start| &rest[start..])).filter(|path| is_socket_path(path))
}

/// The pages of one browser.
#[derive(Default)]
pub(crate) struct Tabs {
    pub seven: Vec<Tab>,
    pub others: Vec<Tab>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ListedTarget<'a> {
    #[serde(borrow)]
    id: Cow<'a, str>,
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    url: Cow<'a, str>,
    title: Option<&'a RawValue>,
}

impl Tabs {
    /// Reads `/json/list`. Only a `matcher` lets other tabs than seven's through.
    pub fn read(
        catalog: &Catalog,
        origins: &[Origin],
        matcher: Option<&Matcher>,
        response: &Response,
    ) -> Result<Self, String> {
        if response.status != 200 {
            return Err(format!("it answers HTTP {}", response.status));
        }
        // Each target and title is read alone, so that an odd one costs no other.
        let targets: Vec<&RawValue> =
            serde_json::from_slice(&response.body).map_err(|_| "its answer is not a list")?;
        let targets = targets.iter().filter_map(|it| serde_json::from_str::<ListedTarget>(it.get()).ok());
        let mut tabs = Self::default();
        for ListedTarget { id, kind, url, title } in targets.filter(|target| target.kind == "page") {
            if let Some(origin) = catalog.seven_origin(&url, origins) {
                tabs.seven.push(Tab { id: id.into(), url: origin.to_string(), title: origin.to_string() });
            } else if matcher.is_some_and(|it| it.target(&Target::new(&*url).kind(kind)).is_allowed()) {
                let title =
                    title.and_then(|title| serde_json::from_str(title.get()).ok()).unwrap_or_default();
                tabs.others.push(Tab { id: id.into(), url: url.into(), title });
            }
        }
        Ok(tabs)
    }
}
