//! Commands, desktop entries, snaps and flatpaks on Linux.

mod desktop;
mod program;
mod version;
mod wsl;

use browser_almanac::{Browser, Os};

use self::program::{Program, Sandbox};
pub(super) use self::wsl::Wsl;
use super::survey::{Found, Survey};
use super::{electron, identify, policy};
use crate::{Installed, Via};

pub(super) fn scan(survey: &mut Survey<'_>) {
    let mut flatpak_dirs = program::flatpak_export_dirs(survey).to_vec();
    flatpak_dirs.retain(|dir| survey.exists(dir));
    for browser in survey.catalog.all_browsers() {
        let Some(linux) = &browser.linux else { continue };
        let exports =
            linux.flatpak.iter().flat_map(|id| flatpak_dirs.iter().map(move |dir| Os::Linux.join(dir, [id])));
        let names: Vec<_> = (linux.bins.iter().flat_map(|name| survey.commands(name)))
            .chain(exports.filter(|path| survey.is_executable(path)))
            .collect();
        for path in names {
            add_browser(survey, &path, browser);
        }
    }
    desktop::scan(survey);
    if let Some(wsl) = Wsl::detect(survey) {
        wsl.scan(survey);
    }
}

/// The install that the command at `path` starts.
pub(super) fn inspect(survey: &Survey<'_>, path: &str, expected: Option<&Browser>) -> Option<Found> {
    if !survey.is_executable(path) {
        return None;
    }
    let wsl = path.ends_with(".exe").then(|| Wsl::detect(survey)).flatten();
    wsl.and_then(|wsl| wsl.inspect(survey, path))
        .or_else(|| Some(describe(survey, path, &Program::resolve(survey, path), expected)))
}

fn add_browser(survey: &mut Survey<'_>, path: &str, expected: &Browser) {
    let program = Program::resolve(survey, path);
    if !survey.has(&program.key(survey)) {
        survey.add(describe(survey, path, &program, Some(expected)));
    }
}

fn describe(survey: &Survey<'_>, path: &str, program: &Program, expected: Option<&Browser>) -> Found {
    let by_spelling = |path| identify::identify(survey.catalog, survey.machine.host(), path);
    let browser = program
        .browser(survey)
        .or(expected)
        .or_else(|| by_spelling(path))
        .or_else(|| by_spelling(&program.file));
    let is_electron = || Os::Linux.parent(&program.file).is_some_and(|dir| electron::is_app_dir(survey, dir));
    let mut installed = match &program.sandbox {
        Some(sandbox) => sandboxed(survey, path, sandbox, browser),
        None if browser.is_none() && is_electron() => electron::app(survey, Os::Linux.file_name(path), path),
        None => survey.install(browser, path),
    };
    if program.sandbox.is_none() {
        let older_dir = browser.and_then(|browser| survey.paths().home_user_data_dir(browser));
        installed.user_data_dir = older_dir.filter(|dir| survey.exists(dir)).or(installed.user_data_dir);
    }
    version::fill(survey, program, browser, &mut installed);
    policy::apply(survey, &mut installed, &program.file);
    Found { key: program.key(survey), installed }
}

fn sandboxed(survey: &Survey<'_>, path: &str, sandbox: &Sandbox, browser: Option<&Browser>) -> Installed {
    let paths = survey.paths();
    let mut installed = survey.bare_install(browser, path);
    match sandbox {
        Sandbox::Snap { name } => {
            installed.via = Some(Via::SNAP);
            installed.package = Some(name.clone());
            installed.user_data_dir = browser.and_then(|browser| paths.snap_user_data_dir(browser));
        }
        Sandbox::Flatpak { id, root } => {
            installed.via = Some(Via::FLATPAK);
            installed.package = Some(id.clone());
            installed.user_data_dir = browser.and_then(|browser| {
                let older_dir = paths.flatpak_home_user_data_dir(browser).filter(|dir| survey.exists(dir));
                older_dir.or_else(|| paths.flatpak_user_data_dir(browser))
            });
            let flatpak = survey.commands("flatpak").next().unwrap_or_else(|| "flatpak".to_owned());
            let scope = if root == program::SYSTEM_FLATPAKS { "--system" } else { "--user" };
            installed.argv = vec![flatpak, "run".to_owned(), scope.to_owned(), id.clone()];
        }
    }
    installed
}
