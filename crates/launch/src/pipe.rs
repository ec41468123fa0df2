//! CDP on a pipe: JSON messages, each ended by a NUL.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::CallError;

const CALL_TIMEOUT: Duration = Duration::from_secs(30);

/// Our ends of a browser's pipe, with nothing unread. Dropping `writer` makes the browser exit.
#[derive(Debug)]
#[non_exhaustive]
pub struct PipeEnds {
    /// Messages from the browser.
    pub reader: PipeReader,
    /// Messages to the browser.
    pub writer: PipeWriter,
}

impl PipeEnds {
    /// One call on a pipe where no events are switched on, so that nothing follows its answer.
    pub(crate) fn call(&mut self, method: &str, params: Value) -> Result<Value, CallError> {
        self.writer.write_all(&frame(0, None, method, params)).map_err(|_| CallError::Closed)?;
        let answer = messages(BufReader::new(&self.reader)).find(|message| message["id"] == 0);
        outcome(answer.ok_or(CallError::Closed)?)
    }
}

/// A message that the browser sent unasked.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// Its name, such as `Target.targetCreated`.
    pub method: String,
    /// Its parameters.
    pub params: Value,
    /// The session that it belongs to, unless that is the browser's own.
    pub session_id: Option<String>,
}

/// A CDP connection on a pipe. Clones share it, and may call from several threads at once.
#[derive(Clone, Debug)]
pub struct Pipe {
    /// A thread does the writing, so that a browser that stops reading costs a time-out and no more.
    outbox: Sender<Option<Vec<u8>>>,
    shared: Arc<Shared>,
    session_id: Option<String>,
    timeout: Duration,
}

#[derive(Debug)]
struct Shared {
    next_id: AtomicU32,
    /// `None` once the pipe has closed.
    listeners: Mutex<Option<Listeners>>,
}

#[derive(Debug, Default)]
struct Listeners {
    calls: HashMap<u64, Sender<Value>>,
    events: Vec<Sender<Event>>,
}

impl Pipe {
    pub(crate) fn new(PipeEnds { reader, mut writer }: PipeEnds) -> Self {
        let shared = Arc::new(Shared { next_id: 1.into(), listeners: Some(Listeners::default()).into() });
        let (outbox, frames) = mpsc::channel::<Option<Vec<u8>>>();
        thread::spawn(move || {
            frames.iter().map_while(|it| it).try_for_each(|frame| writer.write_all(&frame))
        });
        let inbox = Arc::clone(&shared);
        thread::spawn(move || {
            messages(BufReader::with_capacity(64 * 1024, reader)).for_each(|message| inbox.deliver(message));
            inbox.listeners().take();
        });
        Self { outbox, shared, session_id: None, timeout: CALL_TIMEOUT }
    }

    /// Calls a method and waits for its result, by default for 30 s.
    pub fn call(&self, method: &str, params: Value) -> Result<Value, CallError> {
        // Chromium takes only 31-bit ids.
        let id = u64::from(self.shared.next_id.fetch_add(1, Ordering::Relaxed) & 0x7fff_ffff);
        let (sender, answer) = mpsc::channel();
        self.shared.listeners().as_mut().ok_or(CallError::Closed)?.calls.insert(id, sender);
        let sent = self.outbox.send(Some(frame(id, self.session_id.as_deref(), method, params)));
        let answer =
            sent.map_err(|_| RecvTimeoutError::Disconnected).and_then(|()| answer.recv_timeout(self.timeout));
        if let Some(listeners) = self.shared.listeners().as_mut() {
            listeners.calls.remove(&id);
        }
        outcome(answer.map_err(|error| match error {
            RecvTimeoutError::Timeout => CallError::TimedOut,
            RecvTimeoutError::Disconnected => CallError::Closed,
        })?)
    }

    /// The events of every session from now on, until the pipe closes. They queue until read.
    pub fn events(&self) -> Receiver<Event> {
        let (sender, events) = mpsc::channel();
        if let Some(listeners) = self.shared.listeners().as_mut() {
            listeners.events.push(sender);
        }
        events
    }

    /// A clone whose calls go to a session from `Target.attachToTarget` with `flatten`.
    #[must_use]
    pub fn session(&self, session_id: impl Into<String>) -> Self {
        Self { session_id: Some(session_id.into()), ..self.clone() }
    }

    /// A clone whose calls wait this long.
    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { timeout, ..self.clone() }
    }

    /// Asks the browser to close, and closes our end for every clone.
    pub(crate) fn close_browser(&self) {
        let _ = self.outbox.send(Some(frame(0, None, "Browser.close", json!({}))));
        let _ = self.outbox.send(None);
    }
}

impl Shared {
    fn listeners(&self) -> MutexGuard<'_, Option<Listeners>> {
        self.listeners.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn deliver(&self, mut message: Value) {
        let mut guard = self.listeners();
        let Some(listeners) = guard.as_mut() else { return };
        if let Some(id) = message["id"].as_u64() {
            if let Some(caller) = listeners.calls.remove(&id) {
                let _ = caller.send(message);
            }
        } else if let Some(method) = message["method"].as_str().map(str::to_owned) {
            let session_id = message["sessionId"].as_str().map(str::to_owned);
            let event = Event { method, session_id, params: message["params"].take() };
            listeners.events.retain(|listener| listener.send(event.clone()).is_ok());
        }
    }
}

fn frame(id: u64, session_id: Option<&str>, method: &str, params: Value) -> Vec<u8> {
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
fn messages(stream: impl BufRead) -> impl Iterator<Item = Value> {
    let parse = |frame: Vec<u8>| {
        serde_json::from_slice(&frame)
            .or_else(|_| serde_json::from_slice(&without_lone_surrogates(frame)))
            .ok()
    };
    stream.split(0).map_while(io::Result::ok).filter_map(parse).filter(Value::is_object)
}

/// A JavaScript string may hold half a surrogate pair and Rust's may not, so it becomes U+FFFD.
fn without_lone_surrogates(mut json: Vec<u8>) -> Vec<u8> {
    let unit_at = |json: &[u8], index: usize| {
        let digits = json.get(index..index + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut index = 0;
    while index < json.len() {
        index += match (unit_at(&json, index), unit_at(&json, index + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => 12,
            (Some(0xd800..=0xdfff), _) => {
                json[index + 2..index + 6].copy_from_slice(b"fffd");
                6
            }
            _ if json[index] == b'\\' => 2,
            _ => 1,
        };
    }
    json
}

/// The result or error in an answer, of CDP or of WebDriver BiDi.
pub(crate) fn outcome(mut answer: Value) -> Result<Value, CallError> {
    let Some(error) = answer.get("error") else {
        return Ok(answer.get_mut("result").map(Value::take).unwrap_or_default());
    };
    let texts = [&error["message"], &error["data"], &answer["message"]];
    Err(CallError::Protocol {
        code: error["code"].as_i64().unwrap_or_default(),
        message: texts.iter().filter_map(|text| text.as_str()).collect::<Vec<_>>().join(": "),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn half_a_surrogate_pair_costs_one_character() {
        let stream = br#"{"text":"\ud83d \ud83d\ude00 \\ud83d \ude00"}"#;
        let read: Vec<_> = messages(&stream[..]).collect();
        assert_eq!(read, [json!({"text": "\u{fffd} 😀 \\ud83d \u{fffd}"})]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn frames_survive_any_chunking_and_noise(
            texts in prop::collection::vec(any::<String>(), 0..5),
            noise in r#"(\\|u|d8|dc|00|"|\[|é)*"#,
            chunk in 1..40usize,
        ) {
            let frames = texts.iter().map(|text| frame(1, None, text, json!({"nul": "\0"})));
            let stream: Vec<u8> = frames.flat_map(|frame| [noise.as_bytes(), b"\0", &frame].concat()).collect();
            let read = messages(BufReader::with_capacity(chunk, &stream[..]));
            let methods: Vec<_> = read.map(|message| message["method"].as_str().unwrap().to_owned()).collect();
            prop_assert_eq!(methods, texts);
        }
    }
}
