//! Assembling a plan: the defaults, then the options, then the caller's flags.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::flags::{Features, Flag, feature_name, from_templates};
use super::proxy::Proxy;
use super::request::Target;
use super::{LaunchRules, Plan, PlanError, Refusal, Request, fill, prefs, profile, values};
use crate::model::LaunchSetting;
use crate::{Catalog, Engine};

pub(super) fn plan(catalog: &Catalog, request: &Request) -> Result<Plan, PlanError> {
    let host = request.host();
    let target = request.browser.resolve(catalog, &host)?;
    let dir = profile::user_data_dir(catalog, &host, request, &target)?;
    let notices =
        target.snap.zip(dir.as_deref()).and_then(|(snap, dir)| profile::snap_notice(&host, snap, dir));
    let mut draft = Draft {
        catalog,
        request,
        rules: LaunchRules::of(catalog),
        target,
        dir,
        flags: Vec::new(),
        features: Features::default(),
        claimed: Vec::new(),
        must_be_off: request.options.disabled_features.clone(),
        env: BTreeMap::new(),
        gecko_prefs: Map::new(),
        reasons: BTreeMap::new(),
        notices: notices.into_iter().collect(),
    };
    draft.add_defaults()?;
    draft.add_options()?;
    draft.add_proxy()?;
    draft.add_callers_flags()?;
    draft.finish()
}

struct Draft<'a> {
    catalog: &'a Catalog,
    request: &'a Request,
    rules: LaunchRules<'a>,
    target: Target<'a>,
    dir: Option<String>,
    flags: Vec<Flag>,
    features: Features,
    /// Patterns of the flags that options in use own, each with that option.
    claimed: Vec<(String, &'static str)>,
    must_be_off: Vec<String>,
    env: BTreeMap<String, String>,
    gecko_prefs: Map<String, Value>,
    reasons: BTreeMap<String, String>,
    notices: Vec<String>,
}

impl Draft<'_> {
    fn add_defaults(&mut self) -> Result<(), PlanError> {
        let (catalog, options) = (self.catalog, &self.request.options);
        let settings = self.rules.engine(&self.target.engine).settings;
        let dir = self.dir.clone();
        let profile = [("profile", dir.as_deref().unwrap_or_default())];
        if self.is(&Engine::CHROMIUM) {
            self.add_flags(&catalog.launch.chromium_args, &profile);
        }
        if self.is(&Engine::ELECTRON) {
            let electron = &catalog.launch.electron;
            let port = (electron.min_port..=u16::MAX)
                .find(|port| {
                    !electron.reserved_ports.contains(port) && !self.request.busy_ports.contains(port)
                })
                .ok_or_else(|| Refusal::CONFLICT.because("no port is free; use --pipe"))?;
            self.add_flags(std::slice::from_ref(&electron.port_flag), &[("port", &port.to_string())]);
            if let Some(dir) = &dir {
                self.add_default(Flag::known(&format!(
                    "{}={dir}",
                    catalog.discovery.process.user_data_dir_flag
                )));
            }
        } else if let Some(always) = &settings.always {
            self.add_setting(always, &profile);
        }
        // Without the flag, the browser would open the person's own profile.
        let names_dir =
            |flag: &Flag| flag.value.as_ref().zip(dir.as_ref()).is_some_and(|it| it.0.contains(it.1));
        if dir.is_some() && !self.flags.iter().any(names_dir) {
            let message = "none of the catalog's launch flags has {profile}; run `almanac catalog validate`";
            return Err(Refusal::CONFLICT.because(message));
        }
        if self.has_seven() {
            self.add_flags(&catalog.seven.switches, &[]);
            catalog.seven.disabled_features.iter().for_each(|feature| self.disable(feature));
        }
        if let Some(temporary) = settings.temp_profile.as_ref().filter(|_| options.temp_profile) {
            self.add_setting(temporary, &[]);
        }
        if let Some(root) = settings.root.as_ref().filter(|_| self.request.root) {
            self.add_setting(root, &[]);
            self.notices.push(format!("running as root, so the sandbox is off ({})", root.flags.join(" ")));
        }
        Ok(())
    }

    fn add_options(&mut self) -> Result<(), PlanError> {
        let (options, engine) = (&self.request.options, self.rules.engine(&self.target.engine));
        let settings = engine.settings;
        let windowed = |setting| if self.is(&Engine::ELECTRON) { &None } else { setting };
        let [headless, no_window, window] =
            [&settings.headless, &settings.no_window, &settings.window].map(windowed);
        if options.pipe {
            let lists = [self.rules, LaunchRules::built_in()].map(|rules| &rules.chromium().debugging_flags);
            self.flags.retain(|flag| !lists.iter().copied().flatten().any(|pattern| flag.matches(pattern)));
            self.use_option("--pipe", &settings.pipe, &[])?;
        }
        if options.headless {
            if self.is(&Engine::CHROMIUM) {
                self.add_default(Flag::known(&self.catalog.launch.headless));
            }
            self.use_option("--headless", headless, &[])?;
        }
        if options.no_window {
            self.use_option("--no-window", no_window, &[])?;
        }
        let default_size = options.headless.then_some(engine.headless_window);
        if let Some(size) = options.window.as_deref().or(default_size) {
            let (width, height) = values::window(size)?;
            let size = [("width", &*width.to_string()), ("height", &*height.to_string())];
            if options.window.is_some() {
                self.use_option("--window", window, &size)?;
            } else if let Some(window) = window {
                self.add_setting(window, &size);
            }
        }
        if let Some(locale) = &options.locale {
            let tag = values::locale(locale)?;
            let spellings = [("locale", &*tag), ("posixLocale", &*tag.replace('-', "_"))];
            self.use_option("--locale", &settings.locale, &spellings)?;
        }
        if let Some(zone) = &options.time_zone {
            self.use_option("--time-zone", &settings.time_zone, &[("timeZone", values::time_zone(zone)?)])?;
        }
        options.disabled_features.iter().for_each(|feature| self.disable(feature));
        Ok(())
    }

    fn add_proxy(&mut self) -> Result<(), PlanError> {
        let (options, settings) = (&self.request.options, self.rules.engine(&self.target.engine).settings);
        let Some(proxy) = options.proxy.as_deref().map(Proxy::parse).transpose()? else {
            let needy =
                [("--require-proxy", options.require_proxy), ("--proxy-loopback", options.proxy_loopback)];
            return needy.iter().find(|(_, asked)| *asked).map_or(Ok(()), |(option, _)| {
                Err(Refusal::CONFLICT.because(format!("{option} needs a proxy; add --proxy URL")))
            });
        };
        let spellings = [("proxy", &*proxy.url), ("pacProxy", &*proxy.pac)];
        self.use_option("--proxy", &settings.proxy, &spellings)?;
        let loopback =
            if options.proxy_loopback { &settings.loopback_proxied } else { &settings.loopback_direct };
        self.use_option("--proxy", loopback, &spellings)
    }

    fn add_callers_flags(&mut self) -> Result<(), PlanError> {
        let owned =
            [self.rules, LaunchRules::built_in()].map(|rules| rules.engine(&self.target.engine).owned);
        for text in &self.request.options.flags {
            let flag = Flag::parse(text, self.request.os)?;
            let refuse = |why: String| Err(Refusal::OWNED_FLAG.because(format!("{} {why}", flag.name)));
            let mut groups = owned.iter().copied().flatten();
            if let Some(group) = groups.find(|group| group.flags.iter().any(|pattern| flag.matches(pattern)))
            {
                return refuse(format!("cannot be passed to the browser: {}", group.instead));
            }
            if let Some((_, option)) = self.claimed.iter().find(|(pattern, _)| flag.matches(pattern)) {
                return refuse(format!("would override almanac's {option}; use only {option}"));
            }
            if let Some((true, entries)) = self.feature_list(&flag)
                && let Some(name) = (entries.into_iter().map(feature_name))
                    .find(|name| self.must_be_off.iter().any(|off| feature_name(off) == *name))
            {
                return refuse(format!("names {name}, which must be off for this launch; leave it out"));
            }
            self.reasons.remove(&flag.name);
            self.set(flag);
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Plan, PlanError> {
        let (start_urls, later_urls) = self.urls()?;
        let (options, is_gecko) = (&self.request.options, self.is(&Engine::GECKO));
        let pref_edits = match self.dir {
            Some(_) if !is_gecko => prefs::edits(self.catalog, options, &self.flags, self.has_seven())?,
            _ => Vec::new(),
        };
        if is_gecko {
            self.add_callers_gecko_prefs()?;
        }
        for (prefix, enabled) in self.feature_flags() {
            let entries = self.features.entries(enabled).join(",");
            if !entries.is_empty() && !is_gecko {
                let flag = Flag::known(&format!("{prefix}{entries}"));
                self.explain(&flag.name);
                self.flags.push(flag);
            }
        }
        let mut command = self.program();
        command.extend(self.flags.into_iter().flat_map(Flag::into_args).chain(start_urls.iter().cloned()));
        Ok(Plan {
            command,
            env: self.env,
            engine: self.target.engine,
            user_data_dir: self.dir,
            start_urls,
            later_urls,
            pref_edits,
            gecko_prefs: self.gecko_prefs,
            reasons: self.reasons,
            notices: self.notices,
        })
    }

    /// The URLs for the command line, and those to open later.
    fn urls(&self) -> Result<(Vec<String>, Vec<String>), PlanError> {
        let options = &self.request.options;
        let checked = options.urls.iter().map(|url| values::start_url(url, self.request.os));
        let mut urls = checked.collect::<Result<Vec<_>, _>>()?;
        if options.no_window && !urls.is_empty() {
            return Err(Refusal::CONFLICT.because("--no-window opens no start URL; leave one of them out"));
        }
        if urls.is_empty() && !options.no_window && !self.is(&Engine::ELECTRON) {
            urls.push(self.rules.engine(&self.target.engine).start_url.to_owned());
        }
        let headless = Flag::known(&self.catalog.launch.headless).name;
        let takes_one = self.is(&Engine::CHROMIUM) && self.flags.iter().any(|flag| flag.matches(&headless));
        let later = if takes_one && urls.len() > 1 { urls.split_off(1) } else { Vec::new() };
        Ok((urls, later))
    }

    fn add_callers_gecko_prefs(&mut self) -> Result<(), PlanError> {
        self.gecko_prefs.extend(self.request.options.gecko_prefs.clone());
        let fits = |value: &Value| {
            value.is_boolean()
                || value.is_string()
                || value.as_i64().is_some_and(|it| i32::try_from(it).is_ok())
        };
        self.gecko_prefs.iter().find(|(_, value)| !fits(value)).map_or(Ok(()), |(name, value)| {
            let message =
                format!("the pref {name} cannot be {value}; use a boolean, a 32-bit integer or text");
            Err(Refusal::BAD_VALUE.because(message))
        })
    }

    /// What comes before the browser's own arguments.
    fn program(&self) -> Vec<String> {
        let Some(id) = self.target.flatpak else { return self.target.argv.clone() };
        let flatpak = self.rules.flatpak();
        let before_id = self.target.argv.iter().position(|word| word == id).filter(|index| *index > 0);
        let mut command = before_id.map_or(&flatpak.run[..], |index| &self.target.argv[..index]).to_vec();
        command.extend(self.dir.iter().map(|dir| fill(&flatpak.share, &[("profile", dir)])));
        command.extend(
            self.env.iter().map(|(name, value)| fill(&flatpak.env, &[("name", name), ("value", value)])),
        );
        command.push(id.to_owned());
        command
    }

    /// Adds what `option` needs, and keeps the caller's flags from undoing it.
    fn use_option(
        &mut self,
        option: &'static str,
        setting: &Option<LaunchSetting>,
        values: &[(&str, &str)],
    ) -> Result<(), PlanError> {
        let os = self.request.os;
        let Some(setting) = setting.as_ref().filter(|it| it.os.is_empty() || it.os.contains(&os)) else {
            let message = format!("{option} does not work with {} on {os}; leave it out", self.target.name);
            return Err(Refusal::UNSUPPORTED.because(message));
        };
        let own = from_templates(&setting.flags, values).into_iter().map(|flag| flag.name);
        self.claimed.extend(own.chain(setting.owns.iter().cloned()).map(|pattern| (pattern, option)));
        self.must_be_off.extend(setting.disabled_features.iter().cloned());
        self.add_setting(setting, values);
        Ok(())
    }

    fn add_setting(&mut self, setting: &LaunchSetting, values: &[(&str, &str)]) {
        self.add_flags(&setting.flags, values);
        setting.disabled_features.iter().for_each(|feature| self.disable(feature));
        for (name, template) in &setting.env {
            self.explain(name);
            self.env.insert(name.clone(), fill(template, values));
        }
        for (name, value) in &setting.prefs {
            let filled = value.as_str().map_or_else(|| value.clone(), |text| fill(text, values).into());
            self.gecko_prefs.insert(name.clone(), filled);
        }
    }

    fn add_flags(&mut self, templates: &[String], values: &[(&str, &str)]) {
        from_templates(templates, values).into_iter().for_each(|flag| self.add_default(flag));
    }

    fn add_default(&mut self, flag: Flag) {
        self.explain(&flag.name);
        self.set(flag);
    }

    /// Sets a flag in the place of an earlier one of its name. Lists of features merge.
    fn set(&mut self, flag: Flag) {
        if let Some((enabled, entries)) = self.feature_list(&flag) {
            for entry in entries {
                self.reasons.remove(feature_name(entry));
                self.features.set(entry, enabled);
            }
        } else if let Some(earlier) = self.flags.iter_mut().find(|earlier| earlier.name == flag.name) {
            earlier.value = flag.value;
        } else {
            self.flags.push(flag);
        }
    }

    fn disable(&mut self, feature: &str) {
        self.explain(feature);
        self.features.set(feature, false);
    }

    fn explain(&mut self, name: &str) {
        self.reasons.extend(self.rules.reason(name).map(|reason| (name.to_owned(), reason.clone())));
    }

    /// Whether `flag` turns features on or off, and which, if it is such a flag.
    fn feature_list<'f>(&self, flag: &'f Flag) -> Option<(bool, Vec<&'f str>)> {
        let is_flag = |(prefix, _): &(String, bool)| prefix.trim_end_matches('=') == flag.name;
        let (_, enabled) =
            self.feature_flags().into_iter().find(is_flag).filter(|_| !self.is(&Engine::GECKO))?;
        let entries = flag.value.as_deref().unwrap_or_default().split(',').map(str::trim);
        Some((enabled, entries.filter(|entry| !entry.is_empty()).collect()))
    }

    fn feature_flags(&self) -> [(String, bool); 2] {
        let enable = &self.rules.chromium().enable_features_flag;
        [(self.catalog.launch.disable_features_flag.clone(), false), (enable.clone(), true)]
    }

    fn has_seven(&self) -> bool {
        self.is(&Engine::CHROMIUM) && !self.request.options.no_seven_flags
    }

    fn is(&self, engine: &Engine) -> bool {
        self.target.engine == *engine
    }
}
