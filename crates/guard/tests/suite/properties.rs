//! What holds for any messages, in any order.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use almanac_guard::{ClientId, Input, Output};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::protocol::admitted;
use crate::scene::{OPENING, SECRET, Scene, options};

const SESSIONS: &[&str] =
    &["", "root1-A", "root1-A", "root1-A", "root1", "root2", "root2-C", "watch-A", "watch-B"];

/// What may happen round the first client, which the second has no part in.
const HAPPENINGS: &[&str] = &[
    "stall Page.getFrameTree",
    "stall Target.getTargetInfo",
    "stall Target.attachToTarget",
    "stall Fetch.enable",
    "stall Browser.getVersion",
    "resume",
    "wait 1",
    "wait 31",
    "shows A https://bank.test/s3cret",
    "shows A https://shop.test/next",
    r#"1 calls Target.attachToTarget {"targetId":"A","flatten":true}"#,
    r#"1 calls Target.getTargets"#,
    r#"1 calls Page.captureScreenshot@root1-A"#,
    r#"1 calls Debugger.enable@root1-A"#,
    r#"waiting P "" {"openerId":"A","canAccessOpener":true}"#,
    r#"waiting W https://bank.test/s3cret.js {"type":"service_worker"}"#,
    r#"page T https://shop.test/ {"type":"tab"}"#,
    r#"event Target.targetDestroyed {"targetId":"A"}"#,
    r#"event Target.targetDestroyed {"targetId":"F"}"#,
    r#"event Target.detachedFromTarget {"sessionId":"watch-A"}"#,
    r#"event Target.targetInfoChanged {"targetInfo":{"targetId":"A","type":"page","url":"https://bank.test/s3cret","title":"s3cret"}}"#,
    r#"event Target.attachedToTarget@root1 {"sessionId":"root1-B","targetInfo":{"targetId":"B","type":"page","url":"https://bank.test/s3cret"}}"#,
    r#"event Target.attachedToTarget@watch-A {"sessionId":"watch-F","targetInfo":{"targetId":"F","type":"iframe","url":"chrome-extension://abc/s3cret","parentFrameId":"A"}}"#,
    r#"event Runtime.consoleAPICalled@root1-B {"args":[{"value":"s3cret"}]}"#,
    r#"event Page.frameStartedNavigating@watch-A {"frameId":"A","url":"https://bank.test/s3cret","loaderId":"L","navigationType":"differentDocument"}"#,
    r#"event Page.frameStartedNavigating@root1-A {"frameId":"A","url":"https://bank.test/s3cret","loaderId":"L","navigationType":"differentDocument"}"#,
    r#"event Fetch.requestPaused@watch-A {"requestId":"R","request":{"url":"https://bank.test/s3cret"},"frameId":"A","resourceType":"Document","networkId":"L"}"#,
    r#"event Fetch.requestPaused@root1-A {"requestId":"R","request":{"url":"https://bank.test/s3cret"},"frameId":"A","resourceType":"XHR"}"#,
    r#"event Page.frameStoppedLoading@watch-A {"frameId":"A"}"#,
    r#"event Page.frameNavigated@watch-A {"frame":{"id":"A","loaderId":"L","url":"https://bank.test/s3cret"}}"#,
    r#"event Page.frameNavigated@root1-A {"frame":{"id":"A","loaderId":"L","url":"https://bank.test/s3cret"}}"#,
    r#"event Page.frameNavigated@watch-A {"frame":{"id":"A","loaderId":"M","url":"https://shop.test/next"}}"#,
    r#"event Debugger.paused@watch-A {"callFrames":[{"functionName":"almanacGuardBackstop"}]}"#,
];

static METHODS: LazyLock<Vec<(String, Vec<String>)>> = LazyLock::new(|| admitted().into_iter().collect());

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() }
}

/// An admitted method from the first client, with values of any type for some of its parameters.
fn call() -> impl Strategy<Value = String> {
    let values = json!([null, true, true, -1, 1.5, "", "A", "B", "root2-C", "https://bank.test/", "https://shop.test/", [], [7], {}, {"url": 1}]);
    let value = prop::option::of(select(values.as_array().unwrap().clone()));
    let method = (0..METHODS.len()).prop_map(|index| &METHODS[index]);
    (method, select(SESSIONS), prop::collection::vec(value, 8)).prop_map(
        |((method, names), session, values)| {
            let params: Value =
                names.iter().zip(values).filter_map(|(name, value)| Some((name, value?))).collect();
            format!("1 calls {method}{}{session} {params}", if session.is_empty() { "" } else { "@" })
        },
    )
}

/// `text` with a few of its characters replaced by JSON's own.
fn mangled(texts: Vec<String>) -> impl Strategy<Value = String> {
    let edit = (any::<prop::sample::Index>(), 0..4usize, r#"[\{\}\[\]",:\\0é]?|null|"id":7,|\\ud800|1e999"#);
    (select(texts), prop::collection::vec(edit, 0..3)).prop_map(|(text, edits)| {
        let mut characters: Vec<_> = text.chars().collect();
        for (at, length, insert) in edits {
            let at = at.index(characters.len());
            characters.splice(at..characters.len().min(at + length), insert.chars());
        }
        characters.into_iter().collect()
    })
}

fn to_client(outputs: &[Output], client: u64) -> impl Iterator<Item = &str> {
    outputs.iter().filter_map(move |output| match output {
        Output::Client(id, text) if id.0 == client => Some(text.as_str()),
        _ => None,
    })
}

fn to_browser(outputs: &[Output]) -> impl Iterator<Item = Value> {
    outputs.iter().filter_map(|output| match output {
        Output::Browser(text) => serde_json::from_str(text).ok(),
        _ => None,
    })
}

fn opened() -> Scene {
    let mut scene = Scene::new(options());
    scene.play(OPENING);
    scene
}

fn bystander_is_served(scene: &mut Scene) -> bool {
    let outputs = scene.play(r#"2 calls Runtime.evaluate@root2-C {"expression":"1"}"#);
    to_client(&outputs, 2).any(|text| text.contains(r#""result":{}"#))
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn each_command_is_answered_once_and_nothing_protected_leaks(
        lines in prop::collection::vec(prop_oneof![call(), select(HAPPENINGS).prop_map(String::from)], 1..40),
    ) {
        let mut scene = opened();
        let outputs = scene.play(&format!("{}\nresume\nwait 31\nwait 31\nwait 31", lines.join("\n")));

        let mut answers = BTreeMap::new();
        for text in to_client(&outputs, 1) {
            prop_assert!(!text.contains(SECRET), "{text}");
            let message: Value = serde_json::from_str(text).unwrap();
            message["id"].as_u64().into_iter().for_each(|id| *answers.entry(id).or_insert(0) += 1);
        }
        prop_assert_eq!(answers.into_values().collect::<Vec<_>>(), vec![1; lines.iter().filter(|it| it.starts_with("1 ")).count()]);
        for command in to_browser(&outputs) {
            let names_the_bank = command["params"]["url"] == "https://bank.test/";
            prop_assert!(command["sessionId"] != "root2-C" && !names_the_bank, "{command}");
            prop_assert!(command["sessionId"] != "root1-B" || command["method"] == "Runtime.runIfWaitingForDebugger");
        }
        prop_assert_eq!(to_client(&outputs, 2).count(), 0);
        prop_assert!(bystander_is_served(&mut scene));
    }

    #[test]
    fn a_mangled_command_gets_one_answer_and_only_what_was_checked_goes_on(
        text in mangled(["https://bank.test/", r"https://b\u0061nk.test/", r#"https://shop.test/","u\u0072l":"https://bank.test/"#, "https://shop.test/"]
            .map(|url| format!(r#"{{"id":1,"sessionId":"root1-A","method":"Page.navigate","params":{{"url":"{url}"}}}}"#)).into()),
    ) {
        let mut scene = opened();
        let outputs = scene.feed(Input::Client(ClientId(1), text));
        prop_assert_eq!(to_client(&outputs, 1).count(), 1);
        for output in &outputs {
            let Output::Browser(text) = output else { continue };
            let command: Value = serde_json::from_str(text).unwrap();
            let url = command["params"]["url"].as_str().and_then(|it| url::Url::parse(it).ok());
            prop_assert!(url.is_none_or(|url| !url.is_special() || url.host_str() != Some("bank.test")), "{text}");
            prop_assert!(command["sessionId"] == "root1-A" && command["params"].as_object().unwrap().len() <= 1, "{text}");
        }
        prop_assert!(bystander_is_served(&mut scene));
    }

    #[test]
    fn a_mangled_browser_message_disturbs_no_other_session(
        texts in prop::collection::vec(mangled(HAPPENINGS.iter().filter_map(|line| {
            let (address, params) = line.strip_prefix("event ")?.split_once(' ')?;
            let (method, session) = address.split_once('@')?;
            Some(format!(r#"{{"method":"{method}","params":{params},"sessionId":"{session}"}}"#))
        }).collect()), 1..8),
    ) {
        let mut scene = opened();
        for text in texts {
            prop_assert_eq!(to_client(&scene.feed(Input::Browser(text)), 2).count(), 0);
        }
        prop_assert!(bystander_is_served(&mut scene));
    }
}
