//! The pipe's messages do not depend on how its bytes arrive, and noise loses no later message.
#![no_main]

#[path = "../../crates/launch/src/frames.rs"]
mod frames;

use std::io::BufReader;

use serde_json::json;

libfuzzer_sys::fuzz_target!(|noise: &[u8]| {
    let params = json!({"text": String::from_utf8_lossy(noise)});
    let stream = [noise, b"\0", &frames::frame(1, None, "Last.call", params.clone())].concat();
    let read = |chunk| frames::messages(BufReader::with_capacity(chunk, &stream[..])).collect::<Vec<_>>();
    let whole = read(stream.len());
    assert_eq!(whole.last().unwrap()["params"], params);
    assert_eq!(read(3), whole);
});
