//! The whole of discovery: running browsers, installed ones, and their order.

use std::{panic, thread};

use browser_almanac::Catalog;

use crate::{BrowserList, Installed, Machine, Options, Skipped, Source, endpoints, installed, rank};

/// Lists the running and installed browsers of `machine`, best first.
///
/// Nothing on the machine can make it fail: what cannot be used is passed over, and
/// [`Options::explain`] gives the reasons.
pub fn discover(catalog: &Catalog, machine: &dyn Machine, options: &Options) -> BrowserList {
    if !options.uses(&Source::INSTALLED) {
        return discover_beside(catalog, machine, options, Default::default);
    }
    let scan = || installed::scan(catalog, machine, options.engines);
    if !cfg!(feature = "system") {
        return discover_beside(catalog, machine, options, scan);
    }
    thread::scope(|scope| {
        let scanning = thread::Builder::new().spawn_scoped(scope, scan);
        discover_beside(catalog, machine, options, || match scanning {
            Ok(thread) => thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic)),
            Err(_) => scan(),
        })
    })
}

/// Finds the running browsers, and ranks them with the installs that the caller supplies.
pub(crate) fn discover_beside(
    catalog: &Catalog,
    machine: &dyn Machine,
    options: &Options,
    installed: impl FnOnce() -> (Vec<Installed>, Vec<Skipped>),
) -> BrowserList {
    let (running, mut skipped) = endpoints::find(catalog, machine, options);
    let (installed, passed_over) = installed();
    skipped.extend(passed_over);
    rank::rank(catalog, options, running, installed, skipped)
}
