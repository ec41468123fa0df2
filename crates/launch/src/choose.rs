//! Which install a name means.

use std::path::{self, Path};

use almanac_discovery::machine::SystemMachine;
use almanac_discovery::{
    DebugSupport, Engines, Installed, Machine, Options, Source, describe_executable, discover,
};
use browser_almanac::{Catalog, Engine};

use crate::Error;

/// The install of this id or at this path, or with no name the best one.
pub fn installed(catalog: &Catalog, machine: &dyn Machine, name: Option<&str>) -> Result<Installed, Error> {
    let at = |path: &str, whose: &str| {
        describe_executable(catalog, machine, path)
            .map_err(|error| Error::NotFound(format!("cannot launch {whose}{path}: {error}")))
    };
    let scan = |engines| {
        let options = Options::new().sources([Source::INSTALLED]).engines(engines);
        let mut installs: Vec<_> = discover(catalog, machine, &options).installed().cloned().collect();
        installs.sort_by_key(is_foreign);
        installs
    };
    let Some(name) = name else {
        // A variable that names nothing is an error: another browser is not what was asked for.
        if let Some(variable) = &catalog.installed.executable_env
            && let Some(path) = machine.host().var(variable)
        {
            return at(path.trim().trim_matches('"'), &format!("{variable}="));
        }
        let browsers =
            scan(Engines::Chromium).into_iter().filter(|install| install.engine == Engine::CHROMIUM);
        let best = browsers
            .min_by_key(|install| (is_foreign(install), install.debug_support == DebugSupport::DISABLED));
        let none = "no Chromium browser is installed; install one, or name one with --browser PATH";
        return best.ok_or_else(|| Error::NotFound(none.to_owned()));
    };
    if name.contains(path::is_separator) {
        return at(name, "");
    }
    let installs = scan(Engines::All);
    if let Some(install) = installs.iter().find(|install| install.id.eq_ignore_ascii_case(name)) {
        return Ok(install.clone());
    }
    // One browser's command may start another, as `firefox` starts the ESR on Debian.
    let known = catalog.browser(name);
    let commands =
        known.map_or(vec![name.to_owned()], |known| catalog.paths(machine.host()).executables(known));
    let here = Path::new(".").join(name).to_string_lossy().into_owned();
    commands
        .iter()
        .chain(known.is_none().then_some(&here))
        .find_map(|command| at(command, "").ok())
        .ok_or_else(|| {
            let mut ids: Vec<_> = installs.iter().map(|install| install.id.as_str()).collect();
            ids.dedup();
            let choices =
                if ids.is_empty() { String::new() } else { format!(", or one of: {}", ids.join(", ")) };
            match known {
                Some(known) => {
                    Error::NotFound(format!("{} is not installed; give its path{choices}", known.name))
                }
                None => {
                    Error::Invalid(format!("{name:?} is not a browser's id or command; give a path{choices}"))
                }
            }
        })
}

/// Refuses an install that is known not to answer.
pub fn check(install: &Installed) -> Result<(), Error> {
    if let Some(policy) = &install.policy {
        return Err(Error::Policy { name: install.name.clone(), policy: policy.clone() });
    }
    if is_foreign(install) {
        return Err(Error::Invalid(format!(
            "{} is a Windows program, which cannot use this system's profiles or pipes; \
             install a Linux browser, or launch it from Windows",
            install.executable
        )));
    }
    Ok(())
}

/// A Windows browser seen from WSL.
fn is_foreign(install: &Installed) -> bool {
    install.origin.as_deref() == Some("wsl")
}

pub fn default_id(catalog: &Catalog) -> Result<String, Error> {
    installed(catalog, &SystemMachine::new(), None).map(|install| install.id)
}
