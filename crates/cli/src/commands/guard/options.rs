//! The options of `almanac guard`.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use almanac_guard::Options;
use almanac_guard::relay::{Error, Relay};
use anyhow::Result;
use browser_almanac::Catalog;

use crate::commands::check::CheckOptions;
use crate::commands::launch::LaunchOptions;
use crate::context::usage;

#[derive(clap::Args)]
pub struct Args {
    /// Attach to a running browser at PORT, HOST:PORT or a URL, which is weaker than launching one
    #[arg(long, value_name = "URL")]
    pub cdp: Option<String>,

    /// The loopback address to serve clients on; port 0 takes a free one
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:0", value_parser = parse_listen)]
    listen: SocketAddr,

    /// Show each client only the tabs that it made, and their popups
    #[arg(long)]
    own_tabs: bool,

    /// Let clients upload the files in this folder; may be repeated [default: no uploads]
    #[arg(long, value_name = "DIR")]
    uploads: Vec<PathBuf>,

    /// Let clients save downloads in this folder, as they may in the temporary one; may be repeated
    #[arg(long, value_name = "DIR")]
    client_downloads: Vec<PathBuf>,

    /// Where your own downloads go while a client takes downloads [default: your Downloads folder]
    #[arg(long, value_name = "DIR")]
    downloads: Option<PathBuf>,

    /// Append each refusal to this file as a line of JSON, by origin only
    #[arg(long, value_name = "FILE")]
    pub log: Option<PathBuf>,

    /// Print the URL as JSON
    #[arg(long)]
    pub json: bool,

    #[command(flatten)]
    check: CheckOptions,

    #[command(flatten)]
    pub launch: LaunchOptions,
}

impl Args {
    /// The relay, with its port taken and its folders checked, before any browser starts.
    pub fn relay(&self, catalog: &Catalog) -> Result<Relay> {
        let mut options = Options::new(self.check.matcher(catalog)?).own_tabs(self.own_tabs);
        if self.cdp.is_some() {
            options = options.audit(catalog.guard.clone());
        }
        let relay = Relay::bind(options, self.listen)
            .and_then(|relay| self.uploads.iter().try_fold(relay, |relay, it| relay.uploads(it)))
            .and_then(|relay| {
                self.client_downloads.iter().try_fold(relay, |relay, it| relay.client_downloads(it))
            })
            .and_then(|relay| self.downloads.iter().try_fold(relay, |relay, it| relay.downloads(it)));
        relay.map_err(|error| match error {
            Error::NotLoopback(_) | Error::Folder(..) => usage(error),
            _ => error.into(),
        })
    }
}

fn parse_listen(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.strip_prefix("localhost:").or(text.strip_prefix(':')).unwrap_or(text);
    let on_loopback = port.parse().map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
    on_loopback.or_else(|_| text.parse()).map_err(|_| "write PORT, 127.0.0.1:PORT or [::1]:PORT")
}
