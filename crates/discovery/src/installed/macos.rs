//! App bundles on macOS.

use browser_almanac::{Browser, Os};

use super::survey::{Found, Survey};
use super::{electron, identify, policy};
use crate::{DebugSupport, Installed, SkipCode};

const BUNDLE_SUFFIX: &str = ".app";

/// What a bundle's `Info.plist` says. A broken one says nothing.
#[derive(Default)]
struct Info {
    id: Option<String>,
    executable: Option<String>,
    version: Option<String>,
}

pub(super) fn scan(survey: &mut Survey<'_>) {
    for root in ["/Applications".to_owned(), survey.under_home(["Applications"])] {
        for bundle in bundles(survey, &root) {
            survey.add(known_bundle(survey, &bundle, &Info::read(survey, &bundle), None));
        }
    }
    if let Some(id) = default_bundle_id(survey) {
        survey.mark_default(|it| {
            it.installed.bundle_id.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(&id))
        });
    }
}

/// The install at `path`: a bundle, its executable, or a bare program.
pub(super) fn inspect(survey: &Survey<'_>, path: &str, expected: Option<&Browser>) -> Option<Found> {
    let real = survey.real_path(path);
    let Some(bundle) = bundle_of(path).or_else(|| bundle_of(&real)) else {
        let installed = survey.is_executable(path).then(|| survey.install(expected, path))?;
        return Some(Found { key: real, installed });
    };
    let mut info = Info::read(survey, bundle);
    if let Some(inside) = [path, &real].into_iter().find(|path| path.contains(".app/Contents/MacOS/")) {
        info.executable = Some(Os::Darwin.file_name(inside).to_owned());
    }
    known_bundle(survey, bundle, &info, expected).or_else(|| {
        let executable = info.executable_in(survey, bundle, None)?;
        Some(info.complete(survey, bundle, survey.install(None, &executable)))
    })
}

/// The bundles in `root` and in the folders just below it.
fn bundles(survey: &Survey<'_>, root: &str) -> Vec<String> {
    let children = |dir: &str| -> Vec<String> {
        let names = survey.names(dir).into_iter().filter(|name| !name.starts_with('.'));
        names.map(|name| Os::Darwin.join(dir, [name])).collect()
    };
    let (mut bundles, folders): (Vec<_>, Vec<_>) =
        children(root).into_iter().partition(|path| path.ends_with(BUNDLE_SUFFIX));
    bundles.extend(folders.iter().flat_map(|dir| children(dir)).filter(|path| path.ends_with(BUNDLE_SUFFIX)));
    bundles
}

fn bundle_of(path: &str) -> Option<&str> {
    let path = path.trim_end_matches('/');
    let bundle = path.rfind("/Contents/MacOS/").map_or(path, |end| &path[..end]);
    bundle.ends_with(BUNDLE_SUFFIX).then_some(bundle)
}

/// The browser or Electron app in `bundle`, if it is either.
fn known_bundle(survey: &Survey<'_>, bundle: &str, info: &Info, expected: Option<&Browser>) -> Option<Found> {
    let catalog = survey.catalog;
    // Unrelated apps share browsers' names, so a name counts only where there is no id.
    let browser = expected.or_else(|| match &info.id {
        Some(id) => identify::by_bundle_id(catalog, id),
        None => identify::by_bundle_name(catalog, bundle),
    });
    if let Some(browser) = browser {
        let executable = info.executable_in(survey, bundle, Some(&browser.macos.executable))?;
        return Some(info.complete(survey, bundle, survey.install(Some(browser), &executable)));
    }

    let listed = catalog.electron.macos_apps.iter().find(|app| info.id.as_ref() == Some(&app.bundle_id));
    let is_electron = electron::is_bundle(survey, bundle);
    if !is_electron && listed.is_none() {
        return None;
    }
    let own_name = Os::Darwin.file_name(bundle).trim_end_matches(BUNDLE_SUFFIX);
    let executable = info.executable_in(survey, bundle, Some(own_name))?;
    let mut app = electron::app(survey, listed.map_or(own_name, |app| &app.name), &executable);
    if !is_electron && app.debug_support == DebugSupport::SUPPORTED {
        app.debug_support = DebugSupport::UNKNOWN;
    }
    Some(info.complete(survey, bundle, app))
}

impl Info {
    fn read(survey: &Survey<'_>, bundle: &str) -> Self {
        let Some(plist) = survey.plist(&Os::Darwin.join(bundle, ["Contents", "Info.plist"])) else {
            return Self::default();
        };
        let text = |key: &str| Some(plist.get(key)?.as_string()?.to_owned()).filter(|text| !text.is_empty());
        Self {
            id: text("CFBundleIdentifier"),
            executable: text("CFBundleExecutable"),
            version: text("CFBundleShortVersionString"),
        }
    }

    fn executable_in(&self, survey: &Survey<'_>, bundle: &str, usual_name: Option<&str>) -> Option<String> {
        let path = Os::Darwin.join(bundle, ["Contents", "MacOS", self.executable.as_deref().or(usual_name)?]);
        if !survey.exists(&path) {
            survey.skip(SkipCode::MALFORMED, bundle, "the bundle's executable is missing");
        }
        survey.is_executable(&path).then_some(path)
    }

    fn complete(&self, survey: &Survey<'_>, bundle: &str, installed: Installed) -> Found {
        let (version, bundle_id) = (self.version.clone(), self.id.clone());
        let key = survey.real_path(&installed.executable);
        let mut installed = Installed { path: bundle.to_owned(), version, bundle_id, ..installed };
        policy::apply(survey, &mut installed, &key);
        Found { key, installed }
    }
}

/// The app that Launch Services opens web links with. Safari has no entry.
fn default_bundle_id(survey: &Survey<'_>) -> Option<String> {
    let file = "com.apple.launchservices.secure.plist";
    let settings =
        survey.plist(&survey.under_home(["Library", "Preferences", "com.apple.LaunchServices", file]))?;
    let handlers = settings.get("LSHandlers")?.as_array()?;
    ["https", "http"].into_iter().find_map(|scheme| {
        handlers.iter().filter_map(plist::Value::as_dictionary).find_map(|handler| {
            let text = |key: &str| handler.get(key)?.as_string();
            text("LSHandlerRoleAll").filter(|_| text("LSHandlerURLScheme") == Some(scheme)).map(str::to_owned)
        })
    })
}
