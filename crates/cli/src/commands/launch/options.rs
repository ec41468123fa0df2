//! The options that `flags`, `launch` and `guard` share.

use std::convert::Infallible;
use std::env;
use std::path::{self, Path};
use std::time::Duration;

use almanac_launch::{Launcher, Options};
use browser_almanac::Catalog;

#[derive(clap::Args, Clone, Debug, Default, PartialEq)]
#[command(next_help_heading = "Launch options")]
pub struct LaunchOptions {
    /// A catalog id or an executable [default: CHROME_PATH, or the best installed]
    #[arg(long, value_name = "ID|PATH", value_parser = typed_path::<String>)]
    pub browser: Option<String>,

    /// One of seven's profiles, or `six` for six's own [default: the browser's id]
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,

    /// Use this folder as the profile
    #[arg(long, value_name = "DIR", value_parser = typed_path::<String>)]
    pub user_data_dir: Option<String>,

    /// Use a new profile, stay in the foreground, and delete it at the end
    #[arg(long)]
    pub temp_profile: bool,

    /// Show no window
    #[arg(long)]
    pub headless: bool,

    /// Open no first tab, which starts fastest
    #[arg(long)]
    pub no_window: bool,

    /// Speak CDP on a pipe, open no port, and stay in the foreground
    #[arg(long)]
    pub pipe: bool,

    /// The window's size [default: 1280x800 when headless]
    #[arg(long, value_name = "WxH")]
    pub window: Option<String>,

    /// A language tag, such as de-DE [default: the machine's]
    #[arg(long, value_name = "TAG")]
    pub locale: Option<String>,

    /// An IANA time zone, such as Europe/Berlin [default: the machine's]
    #[arg(long, value_name = "ZONE")]
    pub time_zone: Option<String>,

    /// Send all but loopback through this http, https, socks4 or socks5 proxy
    #[arg(long, value_name = "URL")]
    pub proxy: Option<String>,

    /// Send loopback through the proxy too
    #[arg(long)]
    pub proxy_loopback: bool,

    /// Refuse to start without --proxy
    #[arg(long)]
    pub require_proxy: bool,

    /// Leave out the flags and prefs that keep seven's tabs running
    #[arg(long)]
    pub no_seven_flags: bool,

    /// Remove a profile lock that names another computer
    #[arg(long)]
    pub break_lock: bool,

    /// How long the browser has to answer [default: 30000]
    #[arg(long, value_name = "MS", value_parser = clap::value_parser!(u32).range(1..))]
    pub timeout: Option<u32>,

    /// Pages to open [default: about:blank]
    #[arg(value_name = "URL")]
    pub urls: Vec<String>,

    /// More flags for the browser
    #[arg(last = true, value_name = "FLAG")]
    pub flags: Vec<String>,
}

impl LaunchOptions {
    pub fn launcher<'a>(&self, catalog: &'a Catalog) -> Launcher<'a> {
        let mut options = Options::new()
            .temp_profile(self.temp_profile)
            .headless(self.headless)
            .no_window(self.no_window)
            .pipe(self.pipe)
            .proxy_loopback(self.proxy_loopback)
            .require_proxy(self.require_proxy)
            .no_seven_flags(self.no_seven_flags)
            .flags(&self.flags);
        options.profile.clone_from(&self.profile);
        options.user_data_dir.clone_from(&self.user_data_dir);
        options.window.clone_from(&self.window);
        options.locale.clone_from(&self.locale);
        options.time_zone.clone_from(&self.time_zone);
        options.proxy.clone_from(&self.proxy);
        options.urls = self.urls.iter().map(|url| local_file(url).unwrap_or_else(|| url.clone())).collect();

        let mut launcher = Launcher::new(catalog, options).break_lock(self.break_lock);
        if let Some(browser) = &self.browser {
            launcher = launcher.browser(browser);
        }
        if let Some(milliseconds) = self.timeout {
            launcher = launcher.timeout(Duration::from_millis(milliseconds.into()));
        }
        launcher
    }
}

/// A path with a leading `~` read as the home folder. Shells leave the one in `--option=~/x` as it is.
pub fn typed_path<T: From<String>>(text: &str) -> Result<T, Infallible> {
    let in_home = Path::new(text).strip_prefix("~").ok().and_then(|rest| Some(env::home_dir()?.join(rest)));
    Ok(in_home.map_or_else(|| text.to_owned(), |path| path.to_string_lossy().into_owned()).into())
}

/// The absolute path of a start URL that names a file here.
fn local_file(url: &str) -> Option<String> {
    let path = path::absolute(url).ok().filter(|_| Path::new(url).is_file())?;
    path.into_os_string().into_string().ok()
}
