//! Commands to the browser that await an answer, and work that awaits a time or a condition.

use std::collections::{BTreeMap, HashMap};
use std::mem;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::clients::Inbound;
use super::extension_frames::Witness;
use super::{Guard, text};
use crate::denial::Denial;
use crate::limits::ARMING_TIMEOUT;
use crate::table::Row;
use crate::wire::{Message, Params};
use crate::{ClientId, Output};

/// The browser's answer to a command of the guard's own.
pub type Answer = Result<Value, Denial>;
type Task = Box<dyn FnOnce(&mut Guard) + Send>;
type Continuation = Box<dyn FnOnce(&mut Guard, Answer) + Send>;

/// Where the answer to a client's command goes.
#[derive(Clone, Debug)]
pub struct Caller {
    pub client: ClientId,
    pub id: i64,
    pub session: String,
    /// Whether the client named the session, as it does for all but its root.
    pub named: bool,
}

/// A client's command on its way to the browser.
pub struct Forwarded {
    pub caller: Caller,
    pub row: &'static Row,
    /// What the rule needs again when the reply comes: a tab, a script or a world.
    pub subject: Option<String>,
    pub witness: Option<Witness>,
}

enum Call {
    Client(Forwarded),
    Own { session: Option<String>, then: Continuation },
}

struct Waiter {
    ready: Box<dyn Fn(&Guard) -> bool + Send>,
    until: Instant,
    then: Task,
}

#[derive(Default)]
pub struct Calls {
    last_id: u32,
    pending: HashMap<u32, Call>,
    timers: BTreeMap<(Instant, u32), Task>,
    waiters: Vec<Waiter>,
}

impl Calls {
    pub fn deadline(&self) -> Option<Instant> {
        let timer = self.timers.first_key_value().map(|((time, _), _)| *time);
        timer.into_iter().chain(self.waiters.first().map(|waiter| waiter.until)).min()
    }

    /// Chromium's ids are signed 32-bit numbers.
    fn next_id(&mut self) -> u32 {
        loop {
            self.last_id = self.last_id % i32::MAX.unsigned_abs() + 1;
            if !self.pending.contains_key(&self.last_id) {
                return self.last_id;
            }
        }
    }
}

impl Guard {
    /// Sends a command of the guard's own, on the root if there is no `session`, and ignores the answer.
    pub(super) fn tell(&mut self, session: Option<&str>, method: &str, params: Value) -> u32 {
        let id = self.calls.next_id();
        let mut command = json!({ "id": id, "method": method, "params": params });
        if let Some(session) = session {
            command["sessionId"] = session.into();
        }
        self.outputs.push_back(Output::Browser(command.to_string()));
        id
    }

    /// Sends a command of the guard's own. `then` runs even if the session ends first.
    pub(super) fn ask(
        &mut self,
        session: Option<&str>,
        method: &str,
        params: Value,
        then: impl FnOnce(&mut Self, Answer) + Send + 'static,
    ) {
        let id = self.tell(session, method, params);
        self.calls.pending.insert(id, Call::Own { session: session.map(Into::into), then: Box::new(then) });
    }

    /// Runs `then` when the browser process has handled all that was sent so far.
    pub(super) fn round_trip(&mut self, then: impl FnOnce(&mut Self) + Send + 'static) {
        self.ask(None, "Browser.getVersion", json!({}), |guard, _| then(guard));
    }

    pub(super) fn forward(&mut self, call: Forwarded, params: &Params) {
        let id = self.calls.next_id();
        self.outputs.push_back(Output::Browser(params.to_command(id, call.row.method, &call.caller.session)));
        self.calls.pending.insert(id, Call::Client(call));
    }

    pub(super) fn answered(&mut self, id: u32, message: Message) {
        // A renderer writes its own replies, so it must not be able to answer for another session.
        // The browser's "no such session" names none.
        let from = |session: Option<&str>| message.session() == session || message.session().is_none();
        let genuine = match self.calls.pending.get(&id) {
            Some(Call::Client(call)) => from(Some(&call.caller.session)),
            Some(Call::Own { session, .. }) => from(session.as_deref()),
            None => false,
        };
        match genuine.then(|| self.calls.pending.remove(&id)).flatten() {
            Some(Call::Client(call)) => {
                self.deliver(call.caller.client, Inbound::Reply(Box::new(call), message))
            }
            Some(Call::Own { then, .. }) if message.is_error() => {
                let error = message.payload();
                let code = error["code"].as_i64().and_then(|it| it.try_into().ok()).unwrap_or_default();
                then(self, Err(Denial::new(code, text(&error, "message"))));
            }
            Some(Call::Own { then, .. }) => then(self, Ok(message.payload())),
            None => {}
        }
    }

    /// Fails every command on a session that has ended, since the browser will not answer them.
    pub(super) fn abandon_calls(&mut self, ended: &str, denial: &Denial) {
        let calls = self.calls.pending.extract_if(|_, call| match call {
            Call::Client(call) => call.caller.session == ended,
            Call::Own { session, .. } => session.as_deref() == Some(ended),
        });
        for call in calls.collect::<BTreeMap<_, _>>().into_values() {
            match call {
                Call::Client(call) => self.abandon(call, denial),
                Call::Own { then, .. } => then(self, Err(denial.clone())),
            }
        }
    }

    pub(super) fn after(&mut self, delay: Duration, then: impl FnOnce(&mut Self) + Send + 'static) {
        let order = self.calls.next_id();
        self.calls.timers.insert((self.now + delay, order), Box::new(then));
    }

    /// Runs `then` once `ready` holds, or after [`ARMING_TIMEOUT`] if it never does.
    pub(super) fn when(
        &mut self,
        ready: impl Fn(&Self) -> bool + Send + 'static,
        then: impl FnOnce(&mut Self) + Send + 'static,
    ) {
        if ready(self) {
            return then(self);
        }
        let until = self.now + ARMING_TIMEOUT;
        self.calls.waiters.push(Waiter { ready: Box::new(ready), until, then: Box::new(then) });
    }

    pub(super) fn run_timers(&mut self) {
        while let Some(timer) = self.calls.timers.first_entry().filter(|timer| timer.key().0 <= self.now) {
            timer.remove()(self);
        }
        self.stirred = true;
    }

    pub(super) fn run_waiters(&mut self) {
        let is_due = |waiter: &Waiter| waiter.until <= self.now || (waiter.ready)(self);
        let due: Vec<_> = self.calls.waiters.iter().map(is_due).collect();
        let (due, rest): (Vec<_>, _) =
            mem::take(&mut self.calls.waiters).into_iter().zip(due).partition(|it| it.1);
        self.calls.waiters = rest.into_iter().map(|(waiter, _)| waiter).collect();
        for (waiter, _) in due {
            (waiter.then)(self);
        }
    }
}
