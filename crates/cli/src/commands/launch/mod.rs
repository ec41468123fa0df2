//! `almanac launch`

mod foreground;
mod options;

use std::env;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use almanac_discovery::{Endpoint, Installed};
use almanac_launch::{Error, Launcher, Options, Plan};
use anyhow::Result;
use browser_almanac::{Catalog, Os};

pub use self::options::{LaunchOptions, typed_path};
use crate::context::usage;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// Print the endpoint as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    launch: LaunchOptions,
}

pub fn run(args: Args, catalog: &'static Catalog) -> Result<ExitCode> {
    let interrupted = catch_signals()?;
    let launcher = args.launch.launcher(catalog).cancel_on(Arc::clone(&interrupted));
    if args.launch.pipe || args.launch.temp_profile {
        let browser = launcher.launch().map_err(failure)?;
        tell_notices(browser.plan());
        return foreground::run(browser, args.json, &interrupted);
    }
    print_endpoint(&detached(&launcher)?, args.json)?;
    Ok(ExitCode::SUCCESS)
}

/// For `pick --launch`: launches `install`, or the best browser, and leaves it running.
///
/// It is headless if asked, or where there is no display.
pub fn launch_installed(
    catalog: &Catalog,
    install: Option<&Installed>,
    profile: Option<&str>,
    headless: bool,
) -> Result<Endpoint> {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    let has_display = Os::CURRENT != Os::Linux || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY");
    if !headless && !has_display {
        output::note("there is no display, so the browser is headless");
    }
    let mut options = Options::new().headless(headless || !has_display);
    options.profile = profile.map(str::to_owned);
    let mut launcher = Launcher::new(catalog, options).cancel_on(catch_signals()?);
    if let Some(install) = install {
        launcher = launcher.installed(install.clone());
    }
    detached(&launcher)
}

/// The launcher's error, marked as bad input where it is.
pub fn failure(error: Error) -> anyhow::Error {
    if matches!(error, Error::Plan(_) | Error::Invalid(_)) { usage(error) } else { error.into() }
}

/// Prints what the plan says the person should know.
pub fn tell_notices(plan: &Plan) {
    plan.notices.iter().for_each(output::note);
}

fn detached(launcher: &Launcher<'_>) -> Result<Endpoint> {
    let browser = launcher.launch_detached().map_err(failure)?;
    if browser.reused {
        output::note("this browser was already running with the same options");
    } else {
        tell_notices(&browser.plan);
    }
    Ok(browser.endpoint)
}

fn print_endpoint(endpoint: &Endpoint, json: bool) -> Result<()> {
    if json {
        output::json_line(endpoint)
    } else {
        output::line(output::plain(&endpoint.web_socket_debugger_url))
    }
}

/// A flag that an interrupt, a hang-up or a request to terminate sets.
fn catch_signals() -> Result<Arc<AtomicBool>> {
    let interrupted = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&interrupted);
    ctrlc::set_handler(move || flag.store(true, Ordering::Relaxed))?;
    Ok(interrupted)
}
