//! Messages on a pipe: each is JSON, ended by a NUL.

use std::io::{self, BufRead};

use serde::Deserialize;
use serde_json::{Value, json};
use serde_json_lenient::Deserializer;

pub fn frame(id: u64, session_id: Option<&str>, method: &str, params: Value) -> Vec<u8> {
    let mut message = json!({"id": id, "method": method});
    if !params.is_null() {
        message["params"] = params;
    }
    if let Some(session_id) = session_id {
        message["sessionId"] = session_id.into();
    }
    let mut bytes = message.to_string().into_bytes();
    bytes.push(0);
    bytes
}

/// The JSON objects on a stream, until it ends.
pub fn messages(stream: impl BufRead) -> impl Iterator<Item = Value> {
    stream.split(0).map_while(io::Result::ok).filter_map(|frame| parse(&frame)).filter(Value::is_object)
}

fn parse(json: &[u8]) -> Option<Value> {
    // A page's string may hold half a surrogate pair, which Rust's may not.
    let replace_invalid = true;
    let mut parser = Deserializer::from_slice_with_options(json, replace_invalid, false, false, false, false);
    // An ordinary page's DOM nests deeper than the default limit. The browser has its own.
    parser.disable_recursion_limit();
    Value::deserialize(&mut parser).ok()
}

#[cfg(test)]
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use proptest::prelude::*;

    use super::*;

    #[test]
    fn half_a_surrogate_pair_is_replaced() {
        let stream = br#"{"text":"\ud83d \ud83d\ude00 \\ud83d \ude00"}"#;
        let read: Vec<_> = messages(&stream[..]).collect();
        assert_eq!(read, [json!({"text": "\u{fffd} 😀 \\ud83d \u{fffd}"})]);
    }

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn frames_survive_any_chunking_and_noise(
            texts in prop::collection::vec(any::<String>(), 0..5),
            noise in prop::collection::vec(any::<u8>().prop_filter("an object", |it| *it != b'{'), 0..20),
            chunk in 1..40usize,
        ) {
            let frames = texts.iter().map(|text| frame(1, None, text, json!({"nul": "\0"})));
            let stream: Vec<u8> = frames.flat_map(|frame| [&noise[..], b"\0", &frame].concat()).collect();
            let read = messages(BufReader::with_capacity(chunk, &stream[..]));
            let methods: Vec<_> = read.map(|message| message["method"].as_str().unwrap().to_owned()).collect();
            prop_assert_eq!(methods, texts);
        }

        #[test]
        fn a_stream_that_is_cut_gives_only_its_whole_messages(text: String, number: i64, cut: prop::sample::Index) {
            let whole = frame(1, Some(&text), "Some.method", json!([text, number]));
            let stream = [&whole[..], &whole[..cut.index(whole.len() - 1)]].concat();
            let wanted = json!({"id": 1, "method": "Some.method", "params": [text, number], "sessionId": text});
            prop_assert_eq!(messages(&stream[..]).collect::<Vec<_>>(), [wanted]);
        }

        #[test]
        fn no_string_of_a_page_loses_an_answer(
            units in prop::collection::vec(prop_oneof![any::<u16>(), 0xd800..=0xdfffu16], 0..8),
        ) {
            let escaped: String = units.iter().map(|unit| format!("\\u{unit:04x}")).collect();
            let stream = format!(r#"{{"id":1,"result":"{escaped}"}}"#);
            let result = messages(stream.as_bytes()).next().unwrap()["result"].take();
            match String::from_utf16(&units) {
                Ok(text) => prop_assert_eq!(result, text),
                Err(_) => prop_assert!(result.as_str().unwrap().contains(char::REPLACEMENT_CHARACTER)),
            }
        }
    }
}
