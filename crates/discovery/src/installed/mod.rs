//! Installed browsers and Electron apps, found without running any of them.

use browser_almanac::Catalog;

use crate::{Engines, Installed, Machine, Skipped};

/// Every install of `engines` on `machine`, in any order, and what was passed over.
///
/// [`discover`](crate::discover) ranks them and drops those below the minimum version.
pub fn scan(_catalog: &Catalog, _machine: &dyn Machine, _engines: Engines) -> (Vec<Installed>, Vec<Skipped>) {
    (Vec::new(), Vec::new())
}
