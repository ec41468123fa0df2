//! Checks of a catalog that its schema cannot state.

use std::collections::BTreeMap;
use std::fmt::Display;

use regex_lite::Regex;

use crate::model::{Browser, DebuggingPolicy, Engine, Location, ToolCache};
use crate::protected::Matcher;
use crate::{Catalog, CatalogError, Fault};

/// Every fault in `catalog`, which already has the right shape.
pub(crate) fn faults(catalog: &Catalog) -> Vec<Fault> {
    let mut lints = Lints { catalog, faults: Vec::new(), claims: BTreeMap::new() };
    for (list, browsers, engine) in [
        ("$.browsers", &catalog.browsers, Engine::CHROMIUM),
        ("$.gecko.browsers", &catalog.gecko.browsers, Engine::GECKO),
    ] {
        for (index, browser) in browsers.iter().enumerate() {
            lints.browser(&format!("{list}[{index}]"), browser, &engine);
        }
    }
    lints.installed();
    lints.finding();
    lints.folders();
    lints.launching();
    lints.protecting();
    lints.faults
}

struct Lints<'a> {
    catalog: &'a Catalog,
    faults: Vec<Fault>,
    /// The browser that has each name, by the kind of name.
    claims: BTreeMap<(&'static str, &'a str), &'a str>,
}

impl<'a> Lints<'a> {
    fn browser(&mut self, at: &str, browser: &'a Browser, engine: &Engine) {
        let id = browser.id.as_str();
        self.require(
            is_slug(id),
            format_args!("{at}.id"),
            "use lower-case letters, digits and hyphens, starting with a letter",
        );
        self.claim("id", id, id, format_args!("{at}.id"));
        self.require(!browser.name.trim().is_empty(), format_args!("{at}.name"), "must not be empty");
        self.require(
            browser.engine == *engine,
            format_args!("{at}.engine"),
            format_args!("must be {:?} in this list", engine.as_str()),
        );

        let macos = &browser.macos;
        self.require(macos.app.ends_with(".app"), format_args!("{at}.macos.app"), "must end in \".app\"");
        self.segments(format_args!("{at}.macos.dataDir"), macos.data_dir.as_deref());

        if let Some(windows) = &browser.windows {
            for (index, root) in windows.roots.iter().enumerate() {
                self.root(format_args!("{at}.windows.roots[{index}]"), root);
            }
            self.root(format_args!("{at}.windows.dataRoot"), &windows.data_root);
            self.require(
                windows.roots.is_empty() == windows.executables.is_empty(),
                format_args!("{at}.windows"),
                "give both \"roots\" and \"executables\", or neither",
            );
            for (index, executable) in windows.executables.iter().enumerate() {
                self.segments(format_args!("{at}.windows.executables[{index}]"), Some(executable));
            }
            self.segments(format_args!("{at}.windows.dataDir"), Some(&windows.data_dir));
            if let Some(key) = &windows.start_menu_internet {
                self.claim("registered name", key, id, format_args!("{at}.windows.startMenuInternet"));
            }
        }
        self.linux(at, browser);
        for (index, dir) in browser.policy.iter().flat_map(|policy| &policy.linux_dirs).enumerate() {
            self.segments(format_args!("{at}.policy.linuxDirs[{index}]"), Some(dir));
        }
    }

    fn linux(&mut self, at: &str, browser: &'a Browser) {
        let Some(linux) = &browser.linux else { return };
        for (key, kind, names) in [
            ("bins", "command", linux.bins.as_slice()),
            ("desktopIds", "desktop id", &linux.desktop_ids),
            ("debs", "package", &linux.debs),
            ("flatpak", "flatpak", linux.flatpak.as_slice()),
            ("snap", "snap", linux.snap.as_slice()),
        ] {
            for name in names {
                self.require(
                    is_segment(name) && !name.ends_with(".desktop"),
                    format_args!("{at}.linux.{key}"),
                    format_args!("{name:?} must be a bare name, with no folder and no \".desktop\""),
                );
                self.claim(kind, name, &browser.id, format_args!("{at}.linux.{key}"));
            }
        }
        self.require(
            linux.snap_data_dir.is_none() || linux.snap.is_some(),
            format_args!("{at}.linux.snapDataDir"),
            "needs \"snap\" beside it",
        );
        self.segments(format_args!("{at}.linux.configDir"), Some(&linux.config_dir));
        self.segments(format_args!("{at}.linux.snapDataDir"), linux.snap_data_dir.as_deref());
        self.segments(format_args!("{at}.linux.homeDir"), linux.home_dir.as_deref());
        for (index, dir) in linux.install_dirs.iter().enumerate() {
            self.segments(format_args!("{at}.linux.installDirs[{index}]"), Some(dir));
        }
    }

    fn installed(&mut self) {
        let rules = &self.catalog.installed;
        self.policies("$.installed.debuggingPolicies", &rules.debugging_policies);
        if let Some(gecko) = &rules.gecko_policies {
            self.policies("$.installed.geckoPolicies.debugging", &gecko.debugging);
        }
        for (index, dir) in rules.windows_app_dirs.iter().enumerate() {
            self.root(format_args!("$.installed.windowsAppDirs[{index}].root"), &dir.root);
            self.wildcards(format_args!("$.installed.windowsAppDirs[{index}].path"), &dir.path);
        }
        for (index, cache) in rules.tool_caches.iter().enumerate() {
            self.tool_cache(&format!("$.installed.toolCaches[{index}]"), cache);
        }
        for (index, app) in self.catalog.electron.macos_apps.iter().enumerate() {
            let at = format_args!("$.electron.macosApps[{index}].bundleId");
            self.claim("bundle id", &app.bundle_id, &app.name, at);
        }
    }

    fn policies(&mut self, at: &str, policies: &[DebuggingPolicy]) {
        for (index, policy) in policies.iter().enumerate() {
            self.require(
                policy.forbids.is_boolean() || policy.forbids.is_u64(),
                format_args!("{at}[{index}].forbids"),
                "must be a boolean or a whole number",
            );
            let is_another =
                |name: &String| *name != policy.name && policies.iter().any(|it| it.name == *name);
            self.require(
                policy.replaced_by.iter().all(is_another),
                format_args!("{at}[{index}].replacedBy"),
                "must name another policy in this list",
            );
        }
    }

    fn tool_cache(&mut self, at: &str, cache: &ToolCache) {
        self.segments(format_args!("{at}.path"), Some(&cache.path));
        for (index, build) in cache.builds.iter().enumerate() {
            self.require(
                build.name.is_some() || self.catalog.browser(&build.browser).is_some(),
                format_args!("{at}.builds[{index}].browser"),
                format_args!(
                    "no browser has the id {:?}; use one that does, or add a \"name\"",
                    build.browser
                ),
            );
            for (key, path) in [
                ("folder", &build.folder),
                ("linux", &build.linux),
                ("macos", &build.macos),
                ("windows", &build.windows),
            ] {
                self.wildcards(format_args!("{at}.builds[{index}].{key}"), path);
            }
        }
    }

    fn finding(&mut self) {
        let catalog = self.catalog;
        self.require(
            catalog.browsers.iter().any(|browser| browser.id == catalog.rank.chrome_id),
            "$.rank.chromeId",
            format_args!("no browser has the id {:?}", catalog.rank.chrome_id),
        );
        self.require(
            !catalog.discovery.probe_ports.contains(&0),
            "$.discovery.probePorts",
            "0 is not a port",
        );
        self.require(
            Regex::new(&catalog.discovery.chrome_major_pattern).is_ok_and(|regex| regex.captures_len() > 1),
            "$.discovery.chromeMajorPattern",
            "needs a group around the major version",
        );
        for (at, pattern) in [
            ("$.seven.originHostPattern", &catalog.seven.origin_host_pattern),
            ("$.profiles.namePattern", &catalog.profiles.name_pattern),
            ("$.profiles.sixProfilePattern", &catalog.profiles.six_profile_pattern),
        ] {
            let is_anchored = pattern.contains('^') && pattern.contains('$');
            self.require(is_anchored, at, "needs ^ and $, or it matches any name that merely contains one");
        }
    }

    fn folders(&mut self) {
        let catalog = self.catalog;
        self.segments("$.profiles.root", Some(&catalog.profiles.root));
        self.segments("$.profiles.snapRoot", Some(&catalog.profiles.snap_root));
        self.location("$.platforms.linux.config", &catalog.platforms.linux.config);
        self.location("$.platforms.macos.config", &catalog.platforms.macos.config);
        self.location("$.platforms.windows.config", &catalog.platforms.windows.config);
        for (name, root) in &catalog.platforms.windows.roots {
            self.location(format_args!("$.platforms.windows.roots.{name}"), root);
        }
        for (index, dir) in catalog.installed.linux_bin_dirs.iter().enumerate() {
            self.location(format_args!("$.installed.linuxBinDirs[{index}]"), dir);
        }
    }

    fn launching(&mut self) {
        let (args, flags) = (&self.catalog.launch.chromium_args, &self.catalog.discovery.process);
        for needed in [format!("{}=", flags.port_flag), format!("{}={{profile}}", flags.user_data_dir_flag)] {
            self.require(
                args.iter().any(|arg| arg.starts_with(&needed)),
                "$.launch.chromiumArgs",
                format_args!("has no {needed}; a list replaces the built-in one, so repeat its flags"),
            );
        }
    }

    fn protecting(&mut self) {
        let builder = Matcher::builder(self.catalog).protect_sign_in(self.catalog.site_rules.is_some());
        if let Err(CatalogError::Invalid(faults)) = builder.build() {
            self.faults.extend(faults);
        }
    }

    fn require(&mut self, holds: bool, at: impl Display, otherwise: impl Display) {
        if !holds {
            self.faults.push(Fault::new(at.to_string(), otherwise));
        }
    }

    /// A name that two entries share would find one install twice.
    fn claim(&mut self, kind: &'static str, name: &'a str, owner: &'a str, at: impl Display) {
        if let Some(first) = self.claims.insert((kind, name), owner) {
            let message = format_args!("{first} and {owner} both have the {kind} {name:?}");
            self.faults.push(Fault::new(at.to_string(), message));
        }
    }

    fn root(&mut self, at: impl Display, name: &str) {
        let roots = &self.catalog.platforms.windows.roots;
        if !roots.contains_key(name) {
            let known = roots.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            self.faults.push(Fault::new(at.to_string(), format_args!("{name:?} is not a root; use {known}")));
        }
    }

    fn location(&mut self, at: impl Display, location: &Location) {
        self.require(
            location.home.is_some() || location.absolute.is_some(),
            at,
            "needs \"home\" or \"absolute\", for when no variable names it",
        );
    }

    fn segments(&mut self, at: impl Display, path: Option<&[String]>) {
        self.require(
            path.is_none_or(|path| !path.is_empty() && path.iter().all(|segment| is_segment(segment))),
            at,
            "write a path as one name for each folder, such as [\"Acme\", \"User Data\"]",
        );
    }

    fn wildcards(&mut self, at: impl Display, path: &[String]) {
        self.segments(&at, Some(path));
        let is_simple = path.iter().all(|segment| segment.matches('*').count() <= 1);
        self.require(is_simple, at, "a segment may have only one *");
    }
}

fn is_slug(id: &str) -> bool {
    id.starts_with(|first: char| first.is_ascii_lowercase())
        && id.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

fn is_segment(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '\\'])
}
