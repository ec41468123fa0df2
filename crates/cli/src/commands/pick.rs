//! `almanac pick`

use std::process::ExitCode;

use almanac_discovery::machine::SystemMachine;
use almanac_discovery::{Engines, Entry, Machine, Options, discover, pick, pick_installed_gecko, verify};
use anyhow::{Result, bail};
use browser_almanac::Catalog;

use super::{launch, list};
use crate::context::usage;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// Choose only the browser on this profile of seven's, or on `six`, which is six's own
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,

    /// If none is running, launch the best installed browser and leave it running
    #[arg(long, conflicts_with = "cdp")]
    launch: bool,

    /// With --launch, show no window
    #[arg(long, requires = "launch")]
    headless: bool,

    #[command(flatten)]
    list: list::Args,
}

pub fn run(args: Args, catalog: &'static Catalog) -> Result<ExitCode> {
    let (machine, profile) = (SystemMachine::new(), args.profile.as_deref());
    if let Some(name) = profile.filter(|name| !catalog.is_profile_name(name)) {
        return Err(usage(format_args!(
            "--profile: {name:?} is not a profile's name; give its folder's name alone"
        )));
    }
    let options = args.list.options(catalog)?.explain(false);
    if args.list.explain {
        for skipped in discover(catalog, &machine, &options.clone().explain(true)).skipped.iter().flatten() {
            let place = skipped.path.as_ref().or(skipped.address.as_ref()).map_or("", String::as_str);
            output::note(format_args!(
                "skipped {place} ({}): {}",
                skipped.source,
                list::table::reason(skipped)
            ));
        }
    }
    let entry = match pick(catalog, &machine, &options, profile) {
        Ok(entry) if entry.endpoint.is_some() || !args.launch => entry,
        Err(error) if !args.launch => return Err(error.into()),
        _ => launched(&args, catalog, &machine, &options)?,
    };
    if entry.endpoint.as_ref().is_some_and(|it| it.ws_only && it.user_data_dir.is_some()) {
        output::note("this browser is in approval mode: an attach waits until you allow it in its window");
    }
    if args.list.json { output::json(&entry) } else { output::line(output::plain(entry.target())) }?;
    Ok(ExitCode::SUCCESS)
}

fn launched(args: &Args, catalog: &Catalog, machine: &dyn Machine, options: &Options) -> Result<Entry> {
    let install = if args.list.discovery.engine == Engines::Gecko {
        let Ok(entry) = pick_installed_gecko(catalog, machine) else {
            bail!("no Gecko browser that can be debugged is installed")
        };
        entry.installed
    } else {
        None
    };
    let mut endpoint =
        launch::launch_installed(catalog, install.as_ref(), args.profile.as_deref(), args.headless)?;
    if args.list.tabs {
        endpoint.tabs = verify(catalog, machine, &endpoint.cdp.parse()?, options).ok().and_then(|it| it.tabs);
    }
    Ok(Entry::running(catalog, endpoint))
}
