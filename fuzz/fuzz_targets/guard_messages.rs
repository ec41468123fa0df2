//! Each line is a message from the first client, or from the browser if it starts with `<`. Nothing of
//! the protected tab reaches a client, no client is let into it, and a second client is still served.
#![no_main]

#[path = "../../crates/guard/tests/suite/fake_browser.rs"]
mod fake_browser;
#[allow(dead_code)]
#[path = "../../crates/guard/tests/suite/scene.rs"]
mod scene;

use almanac_guard::{ClientId, Input, Output};
use scene::{OPENING, SECRET};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|text: &str| {
    // An error may repeat what the client itself said.
    if text.contains(SECRET) {
        return;
    }
    let mut scene = scene::Scene::new(scene::options());
    scene.play(OPENING);
    // A browser that lies can say anything of any tab, so after its first line only a panic counts.
    let mut is_honest = true;
    for line in text.lines() {
        is_honest &= !line.starts_with('<');
        let input = match line.strip_prefix('<') {
            Some(message) => Input::Browser(message.into()),
            None => Input::Client(ClientId(1), line.into()),
        };
        for output in scene.feed(input).iter().filter(|_| is_honest) {
            match output {
                Output::Client(id, message) => assert!(id.0 == 1 && !message.contains(SECRET), "{message}"),
                Output::Browser(command) => {
                    let command: Value = serde_json::from_str(command).unwrap();
                    let session = command["sessionId"].as_str().unwrap_or_default();
                    assert!(!["root1-B", "root2", "root2-C"].contains(&session), "{command}");
                }
                _ => {}
            }
        }
    }
    let outputs = scene.play("wait 31\n2 calls Runtime.evaluate@root2-C {\"expression\":\"1\"}");
    assert!(!is_honest || outputs.iter().any(|it| scene::render(it).contains(r#""result":{}"#)));
});
