//! What pages see of each option, in real browsers.

use almanac_testkit::{eventually, isolated};
use serde_json::json;

use super::screen::on_each_screen;
use super::site::{REPORTING_PAGE, Server, proxied, urls};
use super::support::{Cdp, launch};
use crate::support::Home;

const WINDOW_SIZE: &str = "outerWidth ? [outerWidth, outerHeight] : null";

#[test]
fn locale_time_zone_and_size_are_as_asked() {
    on_each_screen(|home, screen| {
        let site = Server::start(REPORTING_PAGE);
        let page = format!("http://127.0.0.1:{}/", site.port);
        let args = ["--json", "--locale=de-AT", "--time-zone=asia/tokyo", "--window=900x700", &page];
        let endpoint = screen.launch(home, &args).succeeds().json();
        assert_eq!(endpoint["userAgent"].as_str().unwrap().contains("Headless"), screen.is_headless());
        assert_eq!(eventually("a report", || site.request("/report")), "/report/de-AT/de/Asia/Tokyo");
        let mut cdp = Cdp::connect(endpoint["webSocketDebuggerUrl"].as_str().unwrap());
        assert_eq!(cdp.evaluate(&page, WINDOW_SIZE), json!([900, 700]));
        home.run(&["stop", "chromium"]).succeeds();
    });
}

#[test]
fn a_missing_display_is_named() {
    isolated(|| drop(launch(&Home::new(), &[]).fails(1, &["no display", "--headless", "Missing X server"])));
}

#[test]
fn each_proxy_mode_sends_each_host_where_it_says() {
    on_each_screen(|home, screen| {
        for (mode, wanted) in
            [("--require-proxy", [false, false, true, true]), ("--proxy-loopback", [true; 4])]
        {
            let (origin, proxy) = (Server::start(""), Server::start(""));
            let (option, urls) = (format!("--proxy=127.0.0.1:{}", proxy.port), urls(&origin));
            let args = [mode, &option].into_iter().chain(urls.iter().map(String::as_str));
            screen.launch(home, &args.collect::<Vec<_>>()).succeeds();
            assert_eq!(proxied(&origin, &proxy), wanted, "{mode}");
            home.run(&["stop", "chromium"]).succeeds();
        }
    });
}

#[test]
fn several_start_urls_open_in_headless_behind_the_first() {
    isolated(|| {
        let home = Home::new();
        let file = format!("file://{}", home.write("a page.html", "").display()).replace(' ', "%20");
        let mut cdp = Cdp::connect(
            &launch(&home, &["--headless", "data:,1", "data:,2", "a page.html"]).succeeds().stdout,
        );
        let states = ["data:,1", "data:,2", &file].map(|url| cdp.evaluate(url, "document.visibilityState"));
        assert_eq!(states, ["visible", "hidden", "hidden"]);
        assert_eq!(cdp.evaluate("data:,1", WINDOW_SIZE), json!([1280, 800]));
    });
}
