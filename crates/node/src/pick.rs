//! Choosing one browser, and launching it if asked.

use almanac_discovery::machine::SystemMachine;
use almanac_discovery::{Engines, Entry, pick, pick_installed_gecko};
use almanac_launch::Launcher;
use browser_almanac::Catalog;

use crate::failure::Failure;
use crate::options::Pick;

pub fn entry(catalog: &Catalog, request: &Pick) -> Result<Entry, Failure> {
    if request.launch && !request.options.cdp.is_empty() {
        return Err(Failure::invalid("launch: a browser cannot be launched at a cdp address; give only one"));
    }
    let machine = SystemMachine::new();
    match pick(catalog, &machine, &request.options.options()?, request.profile.as_deref()) {
        Ok(entry) if entry.endpoint.is_some() => Ok(entry),
        _ if request.launch => launched(catalog, &machine, request),
        picked => Ok(picked?),
    }
}

fn launched(catalog: &Catalog, machine: &SystemMachine, request: &Pick) -> Result<Entry, Failure> {
    let mut options = almanac_launch::Options::new().headless(request.headless);
    options.profile.clone_from(&request.profile);
    let mut launcher = Launcher::new(catalog, options);
    if request.options.engine == Engines::Gecko {
        launcher = launcher.browser(pick_installed_gecko(catalog, machine)?.id);
    }
    Ok(Entry::running(catalog, launcher.launch_detached()?.endpoint))
}
