//! The method table beside the real browser's `/json/protocol`.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Stdio;

use almanac_guard::{Output, table};
use almanac_testkit::{chromium, eventually, isolated};
use serde_json::Value;

use crate::scene::{Scene, options, render};

fn items<'v>(value: &'v Value, key: &str) -> impl Iterator<Item = &'v Value> + use<'v> {
    value[key].as_array().into_iter().flatten()
}

/// Each admitted method, with the names of its parameters.
pub fn admitted() -> BTreeMap<String, Vec<String>> {
    let source: Value = serde_json::from_str(include_str!("../../methods.json")).unwrap();
    let rows = items(&source, "admitted").flat_map(|group| group["methods"].as_object().unwrap());
    let name = |param: &str| param.split(':').next().unwrap().to_owned();
    rows.map(|(method, params)| {
        (method.clone(), params.as_str().unwrap().split_whitespace().map(name).collect())
    })
    .collect()
}

fn real_protocol() -> Value {
    let profile = tempfile::tempdir().unwrap();
    let mut command = chromium();
    command
        .args(["--headless", "--no-startup-window", "--remote-debugging-port=0"])
        .env("HOME", profile.path());
    let mut browser = command
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let port: u16 = eventually("the port", || {
        std::fs::read_to_string(profile.path().join("DevToolsActivePort"))
            .ok()?
            .split_once('\n')?
            .0
            .parse()
            .ok()
    });
    let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    stream.write_all(b"GET /json/protocol HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    let mut reader = BufReader::new(stream);
    (&mut reader).lines().find(|line| line.as_ref().unwrap().is_empty());
    let protocol = serde_json::Deserializer::from_reader(reader).into_iter().next().unwrap().unwrap();
    browser.kill().unwrap();
    browser.wait().unwrap();
    protocol
}

/// A newer browser does not fail this. Run it with `--nocapture` for what the table has yet to rule on.
#[test]
fn whatever_the_table_does_not_admit_is_refused() {
    isolated(|| {
        let (protocol, admitted) = (real_protocol(), admitted());
        let mut scene = Scene::new(options());
        scene.play("page A https://shop.test/\nconnect 1");
        scene.play(r#"1 calls Target.attachToTarget {"targetId":"A","flatten":true}"#);
        let (mut total, mut known, mut news) = (0, 0, Vec::new());
        for domain in items(&protocol, "domains") {
            for command in items(domain, "commands") {
                let name = |value: &Value, key: &str| value[key].as_str().unwrap().to_owned();
                let method = format!("{}.{}", name(domain, "domain"), name(command, "name"));
                total += 1;
                match table::ruling(&method) {
                    Some(ruling) => assert!(!ruling.reason.is_empty(), "{method} has no reason"),
                    None => news.push(format!("new method, refused: {method}")),
                }
                if let Some(listed) = admitted.get(&method) {
                    known += 1;
                    let unlisted = items(command, "parameters")
                        .map(|it| name(it, "name"))
                        .filter(|it| !listed.contains(it));
                    news.extend(unlisted.map(|param| format!("parameter, dropped: {method} {param}")));
                    continue;
                }
                for session in ["", "@root1-A"] {
                    let outputs = scene.play(&format!("1 calls {method}{session}"));
                    let refused = matches!(&outputs[..], [Output::Refused(_), answer] if render(answer).contains("refused"));
                    assert!(refused, "{method}{session}: {outputs:?}");
                }
            }
        }
        println!("{total} methods, {known} admitted\n{}", news.join("\n"));
        assert!(known * 10 > admitted.len() * 9, "this browser has only {known} of the admitted methods");
    });
}

#[test]
fn the_table_admits_the_debugger_methods_of_stage_1() {
    let stage: Value = serde_json::from_str(browser_almanac::raw::DEBUGGER_STAGE1).unwrap();
    let listed = items(&stage, "methods").filter(|row| row["admitted"] == true);
    let mut listed: Vec<_> = listed.map(|row| row["method"].as_str().unwrap()).collect();
    listed.sort_unstable();
    assert_eq!(admitted().into_keys().filter(|it| it.starts_with("Debugger.")).collect::<Vec<_>>(), listed);
}
