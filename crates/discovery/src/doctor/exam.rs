//! The facts that a diagnosis is made from, and the findings that several subjects share.

use browser_almanac::{Browser, Catalog, Engine, Os};

use super::{Finding, FindingCode};
use crate::known_dirs::KnownDirs;
use crate::machine::Listener;
use crate::{
    BlockingPolicy, BrowserList, BrowserProcess, Installed, LockState, Machine, Options, Skipped, Source,
    browser_processes, discover, profile_lock,
};

pub(super) struct Exam<'a> {
    pub catalog: &'a Catalog,
    pub machine: &'a dyn Machine,
    pub options: &'a Options,
    pub dirs: KnownDirs<'a>,
    pub list: BrowserList,
    pub skipped: Vec<Skipped>,
    pub processes: Vec<BrowserProcess>,
    /// `None` where sockets cannot be read.
    pub listeners: Option<Vec<Listener>>,
}

impl<'a> Exam<'a> {
    pub fn new(catalog: &'a Catalog, machine: &'a dyn Machine, options: &'a Options) -> Self {
        let mut list = discover(catalog, machine, &options.clone().explain(true));
        let skipped = list.skipped.take().unwrap_or_default();
        let processes = options.uses(&Source::PROCESS).then(|| browser_processes(catalog, machine));
        Self {
            catalog,
            machine,
            options,
            dirs: KnownDirs::new(catalog, machine),
            list,
            skipped,
            processes: processes.unwrap_or_default(),
            listeners: machine.listeners(None).ok(),
        }
    }

    pub fn browser(&self, id: Option<&str>) -> Option<&'a Browser> {
        self.catalog.browser(id?)
    }

    /// The dir that a process was given, or else the default one that it has locked.
    pub fn dir_of(&self, process: &BrowserProcess) -> Option<String> {
        process.user_data_dir.clone().or_else(|| {
            let browser = self.browser(process.browser.as_deref())?;
            let dirs = if browser.engine == Engine::GECKO {
                self.dirs.gecko_profiles(&mut Vec::new())
            } else {
                self.catalog.paths(self.machine.host()).user_data_dirs(browser)
            };
            // Windows keeps no lock that can be read.
            dirs.into_iter()
                .find(|dir| self.machine.os() == Os::Windows || self.holder(dir) == Some(process.pid))
        })
    }

    /// Whether `dir` is where a browser keeps a person's own profile.
    pub fn is_everyday_profile(&self, dir: &str) -> bool {
        self.dirs.browser(dir).is_some()
            || self.dirs.gecko_profiles(&mut Vec::new()).iter().any(|it| self.is_same_dir(Some(it), dir))
    }

    /// The live process that the lock in `dir` names.
    pub fn holder(&self, dir: &str) -> Option<u32> {
        let lock = profile_lock(self.catalog, self.machine, dir)?;
        (lock.state == LockState::Held).then_some(lock.pid)
    }

    pub fn is_same_dir(&self, known: Option<&str>, dir: &str) -> bool {
        known.is_some_and(|known| self.machine.os().same_path(known, dir))
    }

    pub fn listening_on(&self, port: u16) -> impl Iterator<Item = &Listener> {
        self.listeners.iter().flatten().filter(move |it| it.address.port() == port)
    }

    /// What holds a socket, as `node (pid 12)`.
    pub fn owner(&self, listener: Option<&Listener>) -> String {
        let Some(pid) = listener.and_then(|it| it.pid) else { return "another program".to_owned() };
        match self.machine.process_exe(pid) {
            Ok(exe) => format!("{} (pid {pid})", self.machine.os().file_name(&exe)),
            Err(_) => format!("pid {pid}"),
        }
    }

    /// The install that a running browser of this id most likely is.
    pub fn install_of(&self, id: Option<&str>) -> Option<&Installed> {
        self.list.installed().find(|it| Some(it.id.as_str()) == id)
    }

    /// The command that launches a browser on its own profile.
    pub fn launch(&self, browser: Option<&str>) -> Vec<String> {
        let choice = browser.into_iter().flat_map(|browser| ["--browser", browser]);
        let headless = self.lacks_display().then_some("--headless");
        ["almanac", "launch"].into_iter().chain(headless).chain(choice).map(str::to_owned).collect()
    }

    pub fn lacks_display(&self) -> bool {
        let is_unset = |name| self.machine.host().var(name).is_none();
        self.machine.os() == Os::Linux && is_unset("DISPLAY") && is_unset("WAYLAND_DISPLAY")
    }

    /// The command that launches a browser on `dir`, or on its own profile if `dir` would open no port.
    pub fn launch_on(&self, browser: Option<&str>, dir: Option<&str>) -> Vec<String> {
        let Some(dir) = dir else { return self.launch(browser) };
        let (owner, profile) = (self.dirs.browser(dir), self.dirs.seven_profile(dir));
        let likely = owner.or(self.browser(profile)).map(|it| it.id.as_str());
        let mut command = self.launch(browser.or(likely));
        match profile {
            Some(name) => command.extend(["--profile", name].map(str::to_owned)),
            None if owner.is_some_and(|it| it.default_dir_blocked_since.is_some()) => {}
            None => command.extend(["--user-data-dir", dir].map(str::to_owned)),
        }
        command
    }

    pub fn policy(&self, policy: &BlockingPolicy) -> Finding {
        let BlockingPolicy { name, location } = policy;
        let finding = Finding::error(
            FindingCode::POLICY,
            format_args!("The policy {name} in {location} forbids debugging."),
        );
        let mend = format!("Use another browser, or have this machine's administrator remove {name}.");
        match self.machine.os() {
            Os::Linux => finding.mend(mend).by(["sudoedit", location]),
            Os::Windows => finding.mend(mend).by(["reg", "delete", location, "/v", name]),
            // The file is written from a configuration profile, and editing it does not last.
            Os::Darwin => {
                finding.mend(mend + " This shows the profile that sets it.").by(["sudo", "profiles", "show"])
            }
        }
    }
}

/// The port of `HOST:PORT`, or of a URL that ends in it.
pub(super) fn port_of(address: &str) -> Option<u16> {
    address.rsplit(':').next()?.parse().ok()
}

/// One of the list's reasons as a sentence.
pub(super) fn sentence(reason: &str) -> String {
    let mut rest = reason.chars();
    rest.next().into_iter().flat_map(char::to_uppercase).chain(rest).chain(['.']).collect()
}
