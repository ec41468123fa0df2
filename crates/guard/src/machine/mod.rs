//! The state machine.
//!
//! There are two kinds of session on the one connection. A *watch* is the guard's private session on
//! a target; it is attached before any client's, and *armed* once a client can reach that target.
//! A *session* is a client's, and exists only while its target is visible to that client.

mod arming;
mod attachment;
mod audit;
mod backstop;
mod calls;
mod checks;
mod clients;
mod commands;
mod contexts;
mod cookies;
mod debugger;
mod discovery;
mod downloads;
mod events;
mod extension_frames;
mod frames;
mod handover;
mod interception;
mod network;
mod new_tabs;
mod replies;
mod sessions;
mod sight;
mod targets;
mod tracking;
mod worlds;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::mem;
use std::sync::Arc;
use std::time::Instant;

use browser_almanac::model::GuardSettings;
use serde_json::{Value, json};

use self::calls::Calls;
use self::clients::{Client, Inbound};
use self::contexts::Contexts;
use self::downloads::Downloads;
use self::frames::Frames;
use self::new_tabs::NewTabs;
use self::sessions::Session;
use self::targets::Target;
use crate::policy::Policy;
use crate::wire::{Incoming, Message};
use crate::{ClientId, Files, Input, Options, Output};

/// The guard: messages and time in, messages out.
///
/// It takes one browser-level CDP connection for itself, and multiplexes its clients onto that.
pub struct Guard {
    policy: Policy,
    own_tabs: bool,
    files: Option<Arc<dyn Files>>,
    /// The settings to look for, until they have been looked for.
    audit: Option<GuardSettings>,
    now: Instant,
    outputs: VecDeque<Output>,
    calls: Calls,
    clients: BTreeMap<ClientId, Client>,
    sessions: BTreeMap<String, Session>,
    targets: BTreeMap<String, Target>,
    /// The target of each watch.
    watches: HashMap<String, String>,
    frames: Frames,
    contexts: Contexts,
    new_tabs: NewTabs,
    downloads: Downloads,
    version: Value,
    /// Whether something has changed that a held command or event may be waiting for.
    stirred: bool,
    stopping: bool,
}

impl Guard {
    /// A guard whose first outputs put it in place. [`Output::Ready`] or [`Output::Failed`] follows.
    pub fn new(options: Options, now: Instant) -> Self {
        let mut guard = Self {
            policy: Policy { matcher: options.matcher, debugging_port: options.debugging_port },
            own_tabs: options.own_tabs,
            files: options.files,
            audit: options.audit,
            now,
            outputs: VecDeque::new(),
            calls: Calls::default(),
            clients: BTreeMap::new(),
            sessions: BTreeMap::new(),
            targets: BTreeMap::new(),
            watches: HashMap::new(),
            frames: Frames::default(),
            contexts: Contexts::default(),
            new_tabs: NewTabs::default(),
            downloads: Downloads::default(),
            version: Value::Null,
            stirred: false,
            stopping: false,
        };
        guard.start();
        guard
    }

    /// Takes one input. Drain [`Self::poll`] afterwards.
    pub fn handle(&mut self, now: Instant, input: Input) {
        self.now = now;
        match input {
            Input::Browser(text) => self.browser_sent(text),
            Input::Connected(client) => self.connect(client, None),
            Input::ConnectedToPage(client, page) => self.connect(client, Some(page)),
            Input::Client(client, text) => self.client_sent(client, &text),
            Input::Disconnected(client) => self.disconnect(client),
            Input::Delivered(guid, paths) => self.delivered(&guid, &paths),
            Input::Tick => self.run_timers(),
            Input::Stop => self.stop("the guard is stopping", Output::Stopped),
        }
        while mem::take(&mut self.stirred) {
            self.run_waiters();
            self.drain_inboxes();
            self.drain_held_commands();
        }
    }

    /// The next thing to do.
    pub fn poll(&mut self) -> Option<Output> {
        self.outputs.pop_front()
    }

    /// When [`Input::Tick`] is next due.
    pub fn deadline(&self) -> Option<Instant> {
        self.calls.deadline()
    }

    /// The browser's answer to `Browser.getVersion`, once the guard is ready.
    pub fn version(&self) -> &Value {
        &self.version
    }

    fn start(&mut self) {
        self.ask(None, "Browser.getVersion", json!({}), |guard, reply| {
            guard.version = reply.unwrap_or_default()
        });
        self.learn_default_context();
        self.audit_features();
        let below_tabs =
            json!([{ "type": "browser", "exclude": true }, { "type": "tab", "exclude": true }, {}]);
        let essentials = [
            ("Fetch.enable", json!({ "patterns": self.policy.fetch_patterns() })),
            ("Target.setDiscoverTargets", json!({ "discover": true, "filter": [{}] })),
            ("Target.setAutoAttach", arming::auto_attach(below_tabs)),
        ];
        let last = essentials.len() - 1;
        for (index, (method, params)) in essentials.into_iter().enumerate() {
            self.ask(None, method, params, move |guard, reply| match reply {
                Err(error) => {
                    let cause = format!("the browser refused {method}: {}", error.message);
                    guard.stop(&cause.clone(), Output::Failed(cause));
                }
                Ok(_) if index == last && !guard.stopping => {
                    guard.judge_openers();
                    guard.outputs.push_back(Output::Ready);
                }
                Ok(_) => {}
            });
        }
    }

    /// Ending a `Fetch` session sends whatever it has paused, so the clients go first, and the
    /// caller hangs up only when every request that was paused meanwhile has been judged.
    fn stop(&mut self, reason: &str, outcome: Output) {
        if mem::replace(&mut self.stopping, true) {
            return;
        }
        for client in self.clients.keys().copied().collect::<Vec<_>>() {
            self.expel(client, reason);
        }
        self.round_trip(|guard| guard.round_trip(|guard| guard.outputs.push_back(outcome)));
    }

    fn browser_sent(&mut self, text: String) {
        match Incoming::parse(text) {
            Some(Incoming::Reply(id, message)) => self.answered(id, message),
            Some(Incoming::Event(message)) => self.route_event(message),
            None => {}
        }
    }

    fn route_event(&mut self, message: Message) {
        let Some(session) = message.session() else { return self.root_event(&message) };
        if let Some(client) = self.sessions.get(session).map(|it| it.client) {
            self.deliver(client, Inbound::Event(message));
        } else if let Some(target) = self.watches.get(session).cloned() {
            self.watch_event(&target, &message);
        }
    }
}

/// A string member, or the empty string.
fn text<'v>(value: &'v Value, key: &str) -> &'v str {
    value[key].as_str().unwrap_or_default()
}

/// A string member that is not empty.
fn id_in(value: &Value, key: &str) -> Option<String> {
    value[key].as_str().filter(|it| !it.is_empty()).map(Into::into)
}

fn items<'v>(value: &'v Value, key: &str) -> impl Iterator<Item = &'v Value> + use<'v> {
    value[key].as_array().into_iter().flatten()
}
