//! Electron apps, which can be driven like browsers.

use browser_almanac::Engine;
use browser_almanac::model::Segments;

use super::survey::Survey;
use crate::{DebugSupport, Installed};

/// Whether the macOS bundle at `bundle` is built on Electron.
pub(super) fn is_bundle(survey: &Survey<'_>, bundle: &str) -> bool {
    has_any(survey, bundle, &survey.catalog.installed.electron_signs.bundle)
}

/// Whether `dir` holds an Electron app, on Linux or Windows.
pub(super) fn is_app_dir(survey: &Survey<'_>, dir: &str) -> bool {
    has_any(survey, dir, &survey.catalog.installed.electron_signs.beside)
}

/// The app that people know as `name`.
pub(super) fn app(survey: &Survey<'_>, name: &str, executable: &str) -> Installed {
    let electron = &survey.catalog.electron;
    let id = format!("{}{}", electron.id_prefix, slug(name));
    let mut installed = Installed::new(id, name, Engine::ELECTRON, executable);
    if electron.debug_blocked.iter().any(|blocked| blocked.eq_ignore_ascii_case(name)) {
        installed.debug_support = DebugSupport::DISABLED;
    }
    installed
}

fn has_any(survey: &Survey<'_>, dir: &str, signs: &[Segments]) -> bool {
    signs.iter().any(|sign| survey.exists(&survey.os().join(dir, sign)))
}

fn slug(name: &str) -> String {
    let words = name.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}
