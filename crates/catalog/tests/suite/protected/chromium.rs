//! Wherever real Chromium would land on a protected origin, the matcher says so.

use std::fs;

use browser_almanac::protected::vectors::ProtectedVectors;
use proptest::strategy::{Strategy, ValueTree};

use super::{builder, spellings};

const SPELLINGS: usize = 5_000;

/// Writes `scheme://host:port` for each input as Chromium reads it, unwrapped, or `-`.
const SCRIPT: &str = r#"
const land = (text) => {
  const url = URL.parse(text);
  const rest = url?.href.slice(url.protocol.length);
  if (!url) return '-';
  if (['blob:', 'filesystem:', 'view-source:'].includes(url.protocol)) return land(rest);
  if (url.protocol === 'about:' && !/^(blank|srcdoc)([?#]|$)/.test(rest)) return land(`chrome://${rest}`);
  return `${url.protocol}//${url.hostname.replace(/\.$/, '')}:${url.port}`;
};
document.documentElement.textContent = `\n${inputs.map(land).join('\n')}\n`;
"#;

fn landings(inputs: &[String]) -> Vec<String> {
    let home = tempfile::tempdir().unwrap();
    let page = home.path().join("page.html");
    let inputs = serde_json::to_string(inputs).unwrap().replace('<', "\\u003c");
    fs::write(&page, format!("<meta charset=utf-8><script>const inputs = {inputs};{SCRIPT}</script>"))
        .unwrap();
    let output = almanac_testkit::chromium()
        .env("HOME", home.path())
        .args(["--headless", "--dump-dom"])
        .arg(format!("--user-data-dir={}", home.path().join("profile").display()))
        .arg(&page)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let dom = String::from_utf8(output.stdout).unwrap();
    dom.lines().filter(|line| !line.starts_with('<')).map(str::to_owned).collect()
}

/// The rules again, on canonical text alone, so that no parser but Chromium's has a say.
fn is_protected(landing: &str) -> bool {
    let Some((scheme, (host, port))) =
        landing.split_once("://").and_then(|(a, b)| Some((a, b.rsplit_once(':')?)))
    else {
        return false;
    };
    match scheme {
        "http" | "ws" if (host, port) == ("127.0.0.1", "8080") => true,
        "http" | "https" | "ws" | "wss" => host == "sliccy.ai" || host.ends_with(".sliccy.ai"),
        "chrome" => !["newtab", "new-tab-page"].contains(&host),
        _ => ["devtools", "file", "chrome-extension", "chrome-search"].contains(&scheme),
    }
}

#[test]
fn nothing_that_chromium_resolves_to_a_protected_origin_is_let_through() {
    almanac_testkit::isolated(|| {
        let vectors = ProtectedVectors::embedded();
        let mut inputs: Vec<_> =
            vectors.url.iter().chain(&vectors.request).map(|it| it.input.clone()).collect();
        let (mut runner, strategy) = (spellings::runner(0), spellings::url());
        inputs.extend((0..SPELLINGS).map(|_| strategy.new_tree(&mut runner).unwrap().current()));
        let landings = landings(&inputs);
        assert_eq!(landings.len(), inputs.len());

        let matcher = builder().origins(["http://127.0.0.1:8080".parse().unwrap()]).build().unwrap();
        let (protected, ordinary): (Vec<_>, Vec<_>) =
            inputs.iter().zip(&landings).partition(|(_, landing)| is_protected(landing));
        let leaks: Vec<_> =
            protected.iter().filter(|(input, _)| matcher.request(input).is_allowed()).collect();
        assert!(leaks.is_empty(), "{leaks:#?}");
        assert!(protected.len() > SPELLINGS / 5, "only {} inputs are protected", protected.len());

        // Caution may cost a few odd spellings of ordinary sites, but not many.
        let web: Vec<_> = ordinary.iter().filter(|(_, landing)| landing.starts_with("http")).collect();
        let allowed = web.iter().filter(|(input, _)| matcher.request(input).is_allowed()).count();
        assert!(allowed > SPELLINGS / 5 && allowed * 10 > web.len() * 9, "{allowed} of {}", web.len());
    });
}
