//! Clients: their arrival and departure, and the ordered stream of messages to each.

use std::collections::{HashSet, VecDeque};
use std::mem;

use serde_json::{Value, json};

use super::calls::{Answer, Caller, Forwarded};
use super::{Guard, id_in};
use crate::denial::{Checked, Denial};
use crate::limits::{MAX_CALLS_IN_FLIGHT, MAX_CLIENTS, MAX_MESSAGE_BYTES, MAX_QUEUE_BYTES};
use crate::recent::Recent;
use crate::wire::{Command, Message};
use crate::{ClientId, Output, Refused};

#[derive(Default)]
pub struct Client {
    /// The session that its commands go to when they name none.
    pub root: Option<String>,
    /// Commands that came before there was a root.
    backlog: Vec<Command>,
    /// What is waiting behind an attachment whose target cannot be judged yet.
    inbox: VecDeque<Inbound>,
    inbox_bytes: usize,
    /// Whether a message is being filtered, so that what it gives rise to must queue behind it.
    draining: bool,
    /// The size of its commands that the guard is holding.
    pub held_bytes: usize,
    in_flight: usize,
    pub streams: Recent,
    pub windows: HashSet<i64>,
}

/// A message on its way to a client.
pub enum Inbound {
    Reply(Box<Forwarded>, Message),
    Event(Message),
    /// The guard's own, which needs no filter.
    Text(String),
}

impl Inbound {
    fn size(&self) -> usize {
        match self {
            Self::Reply(_, message) | Self::Event(message) => message.text().len(),
            Self::Text(text) => text.len(),
        }
    }
}

impl Guard {
    pub(super) fn connect(&mut self, id: ClientId, page: Option<String>) {
        if self.stopping || self.clients.len() >= MAX_CLIENTS {
            let full = format!("the guard serves at most {MAX_CLIENTS} clients");
            let reason = if self.stopping { "the guard is stopping".into() } else { full };
            return self.outputs.push_back(Output::Close(id, reason));
        }
        self.clients.insert(id, Client::default());
        match page {
            None => self.ask(None, "Target.attachToBrowserTarget", json!({}), move |guard, reply| {
                guard.take_root(id, None, reply);
            }),
            Some(page) => self.when_attachable(id, page.clone(), move |guard, verdict| match verdict {
                Err(denial) => guard.expel(id, &denial.message),
                Ok(()) => {
                    let params = json!({ "targetId": page, "flatten": true });
                    guard.ask(None, "Target.attachToTarget", params, move |guard, reply| {
                        guard.take_root(id, Some(page), reply);
                    });
                }
            }),
        }
    }

    fn take_root(&mut self, id: ClientId, page: Option<String>, reply: Answer) {
        let Some(root) = reply.ok().and_then(|reply| id_in(&reply, "sessionId")) else {
            return self.expel(id, "the browser gave no session");
        };
        let visible = page.as_ref().is_none_or(|page| self.check_target(id, page).is_ok());
        let Some(client) = self.clients.get_mut(&id).filter(|_| visible) else {
            self.let_go(None, &root);
            return self.expel(id, &self.policy.protected().message);
        };
        client.root = Some(root.clone());
        client.held_bytes = 0;
        let backlog = mem::take(&mut client.backlog);
        self.open_session(id, root, None, page);
        for command in backlog {
            self.submit(id, command);
        }
    }

    pub(super) fn disconnect(&mut self, id: ClientId) {
        let Some(client) = self.clients.remove(&id) else { return };
        for inbound in client.inbox {
            if let Inbound::Reply(call, _) = inbound {
                self.abandon(*call, &Denial::no_session());
            }
        }
        if let Some(root) = client.root {
            self.cut(&root, &Denial::no_session());
        }
        self.forget_download_wishes(id);
        self.contexts.forget_client(id);
    }

    pub(super) fn expel(&mut self, id: ClientId, reason: &str) {
        if self.clients.contains_key(&id) {
            self.disconnect(id);
            self.outputs.push_back(Output::Close(id, reason.into()));
        }
    }

    pub(super) fn client_sent(&mut self, id: ClientId, text: &str) {
        let Some(client) = self.clients.get_mut(&id) else { return };
        if text.len() > MAX_MESSAGE_BYTES {
            return self.expel(id, &format!("a message may be at most {} MiB", MAX_MESSAGE_BYTES >> 20));
        }
        let command = match Command::parse(text) {
            Ok(command) => command,
            Err(bad) => return self.send_error(id, bad.id, bad.session.as_deref(), &bad.denial),
        };
        let crowded = client.held_bytes > 0 && client.held_bytes + command.size > MAX_QUEUE_BYTES;
        if crowded || client.in_flight >= MAX_CALLS_IN_FLIGHT {
            let denial = self.policy.refused("too many commands are waiting for an answer");
            return self.send_error(id, Some(command.id), command.session.as_deref(), &denial);
        }
        client.in_flight += 1;
        if client.root.is_some() {
            self.submit(id, command);
        } else {
            client.held_bytes += command.size;
            client.backlog.push(command);
        }
    }

    /// Ends a command with the browser's own reply.
    pub(super) fn pass_reply(&mut self, caller: &Caller, message: Message) {
        if self.end_call(caller) {
            self.outputs
                .push_back(Output::Client(caller.client, message.into_text(Some(caller.id), caller.named)));
        }
    }

    /// Ends a command with an answer of the guard's.
    pub(super) fn reply(&mut self, caller: &Caller, answer: Checked<Value>) {
        self.end_call(caller);
        let session = caller.named.then_some(caller.session.as_str());
        match answer {
            Ok(result) => self.send(caller.client, session, json!({ "id": caller.id, "result": result })),
            Err(denial) => self.send_error(caller.client, Some(caller.id), session, &denial),
        }
    }

    /// Ends a command with a refusal, and records it.
    pub(super) fn refuse(&mut self, caller: &Caller, method: &str, denial: Denial) {
        self.record(Some(caller.client), method, &denial);
        self.reply(caller, Err(denial));
    }

    pub(super) fn record(&mut self, client: Option<ClientId>, method: &str, denial: &Denial) {
        // Only the table's own names are logged, since a client can put anything in `method`.
        let method =
            if client.is_none() || crate::table::ruling(method).is_some() { method } else { "unknown" };
        let Denial { origin, message, data: reason, .. } = denial.clone();
        let refused = Refused { client, method: method.into(), origin, message, reason };
        self.outputs.push_back(Output::Refused(refused));
    }

    /// Sends an event of the guard's making on a client's session.
    pub(super) fn emit(&mut self, session: &str, method: &str, params: Value) {
        if let Some(client) = self.sessions.get(session).map(|it| it.client) {
            let named = self.is_named(session).then_some(session);
            self.send(client, named, json!({ "method": method, "params": params }));
        }
    }

    fn end_call(&mut self, caller: &Caller) -> bool {
        let client = self.clients.get_mut(&caller.client);
        client.map(|client| client.in_flight = client.in_flight.saturating_sub(1)).is_some()
    }

    fn send_error(&mut self, client: ClientId, id: Option<i64>, session: Option<&str>, denial: &Denial) {
        let error = denial.to_json();
        let message = id.map_or_else(|| json!({ "error": error }), |id| json!({ "id": id, "error": error }));
        self.send(client, session, message);
    }

    fn send(&mut self, id: ClientId, session: Option<&str>, mut message: Value) {
        if let Some(session) = session {
            message["sessionId"] = session.into();
        }
        match self.clients.get(&id) {
            // It stands in for the message that is being filtered, and takes that one's place in the order.
            Some(client) if client.draining => {
                self.outputs.push_back(Output::Client(id, message.to_string()))
            }
            Some(_) => self.deliver(id, Inbound::Text(message.to_string())),
            None => {}
        }
    }

    pub(super) fn deliver(&mut self, id: ClientId, inbound: Inbound) {
        let Some(client) = self.clients.get_mut(&id) else { return };
        let blocked = !client.inbox.is_empty();
        let overflows = client.inbox_bytes > MAX_QUEUE_BYTES;
        client.inbox_bytes += inbound.size();
        client.inbox.push_back(inbound);
        if overflows {
            self.expel(id, "too many messages are waiting for this client");
        } else if !blocked {
            self.drain_inbox(id);
        }
    }

    pub(super) fn drain_inboxes(&mut self) {
        let blocked = self.clients.iter().filter(|(_, client)| !client.inbox.is_empty());
        for id in blocked.map(|(id, _)| *id).collect::<Vec<_>>() {
            self.drain_inbox(id);
        }
    }

    fn drain_inbox(&mut self, id: ClientId) {
        while let Some(client) = self.clients.get(&id).filter(|client| !client.draining) {
            if matches!(client.inbox.front(), Some(Inbound::Event(event)) if self.awaits_verdict(event)) {
                return;
            }
            let Some(client) = self.clients.get_mut(&id) else { return };
            let Some(inbound) = client.inbox.pop_front() else { return };
            client.inbox_bytes -= inbound.size();
            client.draining = true;
            match inbound {
                Inbound::Reply(call, message) => self.filter_reply(*call, message),
                Inbound::Event(message) => self.filter_event(message),
                Inbound::Text(text) => self.outputs.push_back(Output::Client(id, text)),
            }
            if let Some(client) = self.clients.get_mut(&id) {
                client.draining = false;
            }
        }
    }
}
