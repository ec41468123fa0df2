//! The addresses and servers of a captured case, without their secrets.

use std::collections::HashMap;

use browser_almanac::Catalog;
use serde_json::{Map, Value, json};
use url::Url;

use super::recorder::Record;
use crate::endpoints::reply::{Reply, Tabs, Version, socket_path};
use crate::machine::{HttpError, Response};
use crate::profile::signs;
use crate::replay::Case;
use crate::replay::case::{CaseFault, CaseReply};
use crate::{CdpAddress, Options, Source};

/// Stand-ins for the paths of WebSockets, as whoever knows one may attach to its browser.
pub(super) struct Aliases<'a> {
    browser_path: &'a str,
    numbers: HashMap<String, usize>,
}

impl<'a> Aliases<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        Self { browser_path: &signs(catalog).chromium.browser_path, numbers: HashMap::new() }
    }

    pub fn of(&mut self, path: &str) -> String {
        if ["", "/", self.browser_path].contains(&path) {
            return path.to_owned();
        }
        let next = self.numbers.len() + 1;
        let number = self.numbers.entry(path.to_owned()).or_insert(next);
        let is_browser = path.strip_prefix(self.browser_path).is_some_and(|rest| rest.starts_with('/'));
        format!("{}/hidden-{number}", if is_browser { self.browser_path } else { "" })
    }
}

pub(super) fn add(
    case: &mut Case,
    catalog: &Catalog,
    options: &Options,
    record: &Record,
    aliases: &mut Aliases,
) {
    let given = options.cdp.iter().filter(|_| options.uses(&Source::FLAG));
    case.cdp = given.enumerate().map(|(index, address)| hide_address(address, index, aliases)).collect();
    for (url, outcome) in record.exchanges.iter().filter(|(_, outcome)| *outcome != Err(HttpError::Refused)) {
        let Ok(url) = Url::parse(url) else { continue };
        let address =
            format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or(0));
        let response = outcome.as_ref().ok();
        if let Some((name, peer)) = url.domain().zip(response.and_then(|it| it.peer)) {
            case.hosts.insert(name.to_owned(), peer);
        }
        let server = case.http.entry(address.clone()).or_default();
        if url.path().ends_with("/json/list") {
            let tabs = response.and_then(|it| Tabs::read(catalog, &options.origins, None, it).ok());
            server.list = tabs.map(|tabs| {
                let pages = tabs.seven.iter().enumerate();
                pages.map(|(id, tab)| json!({"id": id.to_string(), "type": "page", "url": tab.url})).collect()
            });
            server.list_reply = server.list.is_none().then(|| odd_reply(catalog, outcome));
        } else if let Some(Reply::Version(version)) = response.map(|it| Reply::read(catalog, it)) {
            server.version = Some(version_json(version, &address, aliases));
        } else {
            server.version_reply = Some(odd_reply(catalog, outcome));
        }
    }
    // A probe of a closed port adds nothing.
    let is_open = |port: &u16| case.http.keys().any(|address| address.ends_with(&format!(":{port}")));
    case.probe_ports.retain(is_open);
}

fn hide_address(address: &CdpAddress, index: usize, aliases: &mut Aliases) -> String {
    let (scheme, path) = match address.web_socket_url() {
        Some(url) => ("ws", socket_path(url).unwrap_or_default()),
        None => ("http", address.base_path()),
    };
    let tls = if address.is_tls() { "s" } else { "" };
    let query = if address.query().is_empty() { String::new() } else { format!("?hidden={index}") };
    format!("{scheme}{tls}://{}:{}{}{query}", address.host(), address.port(), aliases.of(path))
}

fn version_json(version: Version, address: &str, aliases: &mut Aliases) -> Value {
    let url = version.socket_path.map(|path| format!("ws://{address}{}", aliases.of(&path)));
    let fields =
        [("Browser", version.product), ("User-Agent", version.user_agent), ("webSocketDebuggerUrl", url)];
    let present = fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.into())));
    present.collect::<Map<_, _>>().into()
}

fn odd_reply(catalog: &Catalog, outcome: &Result<Response, HttpError>) -> CaseReply {
    let fault = match outcome {
        Ok(response) => {
            let server = response.server.clone().filter(|server| *server == signs(catalog).gecko.server);
            return CaseReply {
                status: Some(response.status),
                body: if response.body.is_empty() { "" } else { "hidden" }.to_owned(),
                headers: server.map(|server| ("Server".to_owned(), server)).into_iter().collect(),
                fault: None,
            };
        }
        Err(HttpError::TimedOut) => CaseFault::Silent,
        Err(HttpError::TooLarge) => CaseFault::Endless,
        Err(HttpError::Garbled(_)) => CaseFault::Garbage,
        Err(HttpError::Refused | HttpError::Unreachable(_)) => CaseFault::Unreachable,
    };
    CaseReply { fault: Some(fault), ..Default::default() }
}
