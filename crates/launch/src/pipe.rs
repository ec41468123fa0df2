//! CDP on a pipe: calls, their answers, and events.

use std::collections::HashMap;
use std::io::{BufReader, PipeReader, PipeWriter, Write};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::CallError;
use crate::frames::{frame, messages};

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

/// The result or error in an answer, of CDP or of WebDriver BiDi.
pub fn outcome(mut answer: Value) -> Result<Value, CallError> {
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
    use std::io;

    use proptest::prelude::*;

    use super::*;
    use crate::frames::seeded;

    /// A pipe, and the ends that a browser would have.
    fn connected() -> (Pipe, impl Iterator<Item = Value>, PipeWriter) {
        let ((requests, writer), (reader, answers)) = (io::pipe().unwrap(), io::pipe().unwrap());
        (Pipe::new(PipeEnds { reader, writer }), messages(BufReader::new(requests)), answers)
    }

    #[test]
    fn a_browser_that_stops_reading_costs_a_time_out() {
        let (pipe, _requests, _answers) = connected();
        let call = pipe.with_timeout(Duration::from_millis(10)).call("Large", json!("x".repeat(1 << 20)));
        assert_eq!(call, Err(CallError::TimedOut));
    }

    proptest! {
        #![proptest_config(seeded(32))]

        #[test]
        fn each_answer_reaches_its_caller_in_any_order_and_the_rest_learn_of_the_end(
            order in Just(Vec::from_iter(0..6u64)).prop_shuffle(),
            answered in 0..=6usize,
        ) {
            let (pipe, requests, mut answers) = connected();
            let events = pipe.events();
            let calls: Vec<_> = (0..6)
                .map(|number| (pipe.session(format!("s{number}")), number))
                .map(|(pipe, number)| thread::spawn(move || pipe.call("Echo", json!(number))))
                .collect();
            let requests: Vec<_> = requests.take(6).collect();
            for number in &order[..answered] {
                let request = requests.iter().find(|request| request["params"] == *number).unwrap();
                let event = json!({"method": "Echoed", "params": number, "sessionId": request["sessionId"]});
                let answer = json!({"id": request["id"], "result": number});
                write!(answers, "{event}\0{answer}\0{answer}\0").unwrap();
            }
            drop(answers);

            for (number, call) in (0..).zip(calls) {
                let wanted = order[..answered].contains(&number).then(|| json!(number)).ok_or(CallError::Closed);
                prop_assert_eq!(call.join().unwrap(), wanted);
            }
            let heard: Vec<_> = events.iter().map(|event| (event.params, event.session_id)).collect();
            let sent: Vec<_> = order[..answered].iter().map(|it| (json!(it), Some(format!("s{it}")))).collect();
            prop_assert_eq!(heard, sent);
        }
    }
}
