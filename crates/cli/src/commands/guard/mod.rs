//! `almanac guard`

mod log;
mod options;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use almanac_discovery::CdpAddress;
use almanac_discovery::machine::SystemMachine;
use almanac_guard::relay::{self, Notice, Relay, Stopper, Upstream};
use anyhow::{Result, anyhow, bail, ensure};
use browser_almanac::{Catalog, Engine};
use serde_json::json;

use self::log::Log;
pub use self::options::Args;
use super::launch::{LaunchOptions, failure, tell_notices};
use crate::context::usage;
use crate::output;

const WEAKER: &str = "--cdp is weaker than a browser that the guard launches: the browser's own port stays \
    open, and any program that reaches it goes round the guard";
/// How long a browser has to exit once its pipe is closed.
const EXIT_WAIT: Duration = Duration::from_secs(5);

/// Where the relay's notices go.
struct Reporter {
    json: bool,
    log: Option<Log>,
    stopper: Stopper,
}

pub fn run(args: Args, catalog: &'static Catalog) -> Result<ExitCode> {
    // Parsed here because clap would repeat a bad value whole, token and all.
    let address = args.cdp.as_deref().map(str::parse::<CdpAddress>).transpose();
    let address = address.map_err(|error| usage(format_args!("--cdp: {error}")))?;
    if address.is_some() && args.launch != LaunchOptions::default() {
        return Err(usage("--cdp attaches to a running browser, so it takes no launch option, URL or flag"));
    }
    let relay = args.relay(catalog)?;
    let log = args.log.as_deref().map(Log::open).transpose()?;
    let reporter = Reporter { json: args.json, log, stopper: Stopper::default() };

    let interrupted = Arc::new(AtomicBool::new(false));
    let (flag, stopper) = (interrupted.clone(), reporter.stopper.clone());
    ctrlc::set_handler(move || {
        flag.store(true, Ordering::Relaxed);
        stopper.stop();
    })?;
    match address {
        Some(address) => attach(relay, &address, catalog, reporter)?,
        None => launch(relay, &args.launch, catalog, interrupted, reporter)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn attach(mut relay: Relay, address: &CdpAddress, catalog: &Catalog, reporter: Reporter) -> Result<()> {
    let url = match address.web_socket_url() {
        Some(url) => url.to_owned(),
        None => {
            let options = almanac_discovery::Options::new();
            let endpoint = almanac_discovery::verify(catalog, &SystemMachine::new(), address, &options)
                .map_err(|skipped| anyhow!("no browser to guard at {address}: {}", skipped.reason))?;
            if let Some(profile) = endpoint.user_data_dir.as_ref().map(Path::new).filter(|it| it.is_dir()) {
                relay = relay.private_folder(profile)?;
            }
            endpoint.web_socket_debugger_url
        }
    };
    output::warning(WEAKER);
    reporter.serve(relay, Upstream::WebSocket(url), None)
}

fn launch(
    mut relay: Relay,
    options: &LaunchOptions,
    catalog: &Catalog,
    interrupted: Arc<AtomicBool>,
    reporter: Reporter,
) -> Result<()> {
    let launcher = options.launcher(catalog);
    if launcher.plan().is_ok_and(|plan| plan.engine == Engine::GECKO) {
        return Err(usage("the guard speaks CDP, and this browser does not; choose a Chromium-based one"));
    }
    let launcher = launcher.options(|options| relay::launch_options(catalog, options));
    let mut browser = launcher.cancel_on(interrupted.clone()).launch().map_err(failure)?;
    tell_notices(browser.plan());
    if let Some(profile) = &browser.plan().user_data_dir {
        relay = relay.private_folder(Path::new(profile))?;
    }
    let Some(ends) = browser.take_pipe_ends() else { bail!("the browser is not on a pipe") };
    let outcome = reporter.serve(relay, Upstream::Pipe(ends), Some(browser.pid()));
    browser.wait(EXIT_WAIT);
    let status = browser.close().map_err(failure)?;
    match outcome {
        // The person may simply have closed it.
        Err(error) if matches!(error.downcast_ref(), Some(relay::Error::Disconnected)) => {
            ensure!(status.success() || interrupted.load(Ordering::Relaxed), "the browser ended ({status})");
            Ok(())
        }
        outcome => outcome,
    }
}

impl Reporter {
    fn serve(mut self, relay: Relay, upstream: Upstream, browser_pid: Option<u32>) -> Result<()> {
        let mut printed = Ok(());
        relay.run(upstream, &self.stopper, |notice| match notice {
            Notice::Ready(url) => {
                let ready = json!({ "webSocketDebuggerUrl": url, "browserPid": browser_pid });
                printed = if self.json { output::json_line(&ready) } else { output::line(url) };
                // Nobody can have the token, so there is nobody to serve.
                if printed.is_err() {
                    self.stopper.stop();
                }
            }
            Notice::Refused(refused) => self.log.iter_mut().for_each(|log| log.append(&refused)),
            Notice::Warning(text) => output::warning(text),
            _ => {}
        })?;
        printed
    }
}
