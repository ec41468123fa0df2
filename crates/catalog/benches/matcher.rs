//! What a verdict costs beside a bare `Url::parse` of the same URL.
//!
//! `cargo bench -p browser-almanac --bench matcher` ends with the ratio for each kind of URL,
//! and for the mix of them all.

use std::hint::black_box;
use std::time::{Duration, Instant};

use browser_almanac::Catalog;
use browser_almanac::protected::{Layer, Matcher, Pattern};
use criterion::Criterion;
use url::Url;

/// Half are in canonical form and take the matcher's short cut. The other half need the parser.
const URLS: [(&str, &str); 16] = [
    ("short", "https://example.com/"),
    ("typical", "https://www.example.com/articles/2024/browsers?utm_source=feed&page=2#top"),
    ("protected", "https://seven.sliccy.ai/chat/42"),
    ("listed", "https://www.site5000.example/cart"),
    ("WebSocket", "ws://localhost:3000/socket?v=2"),
    ("wrapped", "blob:https://example.com/6f1c2d3e-7a4d-4e9b-b6c2-91d05e7f3a88"),
    ("address", "http://127.0.0.1:8080/api/items"),
    ("blank", "about:blank"),
    ("IPv6", "http://[::1]:8080/api/items"),
    ("as typed", "HTTPS://me@Example.COM/search?q=a%20b"),
    ("international", "https://bücher.example/katalog"),
    ("wrapped IPv6", "view-source:http://[::1]:8080/api/items"),
    ("file", "file:///home/me/Downloads/report.pdf"),
    ("browser page", "chrome://settings/passwords"),
    ("extension", "chrome-extension://abcdefghijklmnopabcdefghijklmnop/popup.html"),
    ("data", "data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw=="),
];

fn matchers() -> [(&'static str, Matcher); 3] {
    let numbered = |count: u32| (0..count).map(|n| format!("site{n}.example").parse::<Pattern>().unwrap());
    let builder = || Matcher::builder(Catalog::embedded());
    [
        ("catalog", builder()),
        ("10,000 protected", builder().protect(numbered(10_000))),
        ("10,000 allowed", builder().allow(Layer::new("job", numbered(10_000)))),
    ]
    .map(|(name, builder)| (name, builder.build().unwrap()))
}

fn time<T>(urls: &[&str], work: impl Fn(&str) -> T) -> Duration {
    let start = Instant::now();
    urls.iter().cycle().take(URLS.len() * 50).for_each(|url| drop(black_box(work(black_box(url)))));
    start.elapsed()
}

/// The median of rounds that alternate the two, so that a busy moment hits both alike.
fn ratio(matcher: &Matcher, urls: &[&str]) -> f64 {
    let rounds = if cfg!(debug_assertions) { 3 } else { 201 };
    let round = |_| time(urls, |url| matcher.request(url)).div_duration_f64(time(urls, Url::parse));
    let mut ratios: Vec<_> = (0..rounds).map(round).collect();
    ratios.sort_by(f64::total_cmp);
    ratios[rounds / 2]
}

fn print_row(title: &str, cells: [String; 3]) {
    println!("{title:<24}{}", cells.map(|cell| format!("{cell:>18}")).concat());
}

fn main() {
    let matchers = matchers();
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(600))
        .configure_from_args();
    for (kind, url) in URLS {
        let mut group = criterion.benchmark_group(kind);
        group.bench_function("Url::parse", |bencher| bencher.iter(|| Url::parse(black_box(url))));
        for (name, matcher) in &matchers {
            group.bench_function(*name, |bencher| bencher.iter(|| matcher.request(black_box(url))));
        }
    }

    let ratios = |urls: &[&str]| matchers.each_ref().map(|it| format!("{:.2}", ratio(&it.1, urls)));
    println!();
    print_row("verdict / Url::parse", matchers.each_ref().map(|it| it.0.to_owned()));
    for (kind, url) in URLS {
        print_row(kind, ratios(&[url]));
    }
    print_row("the mix (at most 1.30)", ratios(&URLS.map(|(_, url)| url)));
}
