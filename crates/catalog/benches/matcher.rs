//! What a verdict costs beside a bare `Url::parse` of the same URL.
//!
//! `cargo bench -p browser-almanac --bench matcher` ends with a table of the ratios.

use std::hint::black_box;
use std::time::{Duration, Instant};

use browser_almanac::Catalog;
use browser_almanac::protected::{Layer, Matcher, Pattern};
use criterion::Criterion;
use url::Url;

const URLS: [(&str, &str); 8] = [
    ("short", "https://example.com/"),
    ("typical", "https://www.example.com/articles/2024/browsers?utm_source=feed&page=2#top"),
    ("protected", "https://seven.sliccy.ai/chat/42"),
    ("listed", "https://www.site5000.example/cart"),
    ("address", "http://127.0.0.1:8080/api/items"),
    ("international", "https://bücher.example/katalog"),
    ("wrapped", "blob:https://example.com/6f1c2d3e-7a4d-4e9b-b6c2-91d05e7f3a88"),
    ("browser page", "chrome://settings/passwords"),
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

fn time<T>(work: impl Fn() -> T) -> Duration {
    let start = Instant::now();
    (0..1_000).for_each(|_| drop(black_box(work())));
    start.elapsed()
}

/// The median of rounds that alternate the two, so that a busy moment hits both alike.
fn ratio(matcher: &Matcher, url: &str, rounds: usize) -> f64 {
    let round =
        |_| time(|| matcher.request(black_box(url))).div_duration_f64(time(|| Url::parse(black_box(url))));
    let mut ratios: Vec<_> = (0..rounds).map(round).collect();
    ratios.sort_by(f64::total_cmp);
    ratios[rounds / 2]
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

    let rounds = if cfg!(debug_assertions) { 3 } else { 201 };
    println!(
        "\nverdict / Url::parse{}",
        matchers.iter().fold(String::new(), |row, it| row + &format!("{:>18}", it.0))
    );
    for (kind, url) in URLS {
        let cells = matchers.iter().map(|(_, matcher)| format!("{:>18.2}", ratio(matcher, url, rounds)));
        println!("{kind:<20}{}", cells.collect::<Vec<_>>().concat());
    }
}
