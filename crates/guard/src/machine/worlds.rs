//! JavaScript worlds. An extension's content scripts run in an ordinary page, under ids that are
//! easy to guess, so a session may name only the worlds that it was told of.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::backstop::WORLD;
use super::calls::Forwarded;
use super::{Guard, id_in, text};
use crate::denial::{Checked, Denial};
use crate::policy::Policy;
use crate::wire::{Message, Params};

/// Chromium's words for a world that has gone, which clients match on.
const NO_WORLD: &str = "Cannot find context with specified id";

#[derive(Default)]
pub struct Worlds {
    /// Each world that the session may use, with its unique id if `Runtime` reported it.
    open: HashMap<i64, Option<String>>,
    foreign: HashSet<i64>,
}

impl Worlds {
    pub fn grant(&mut self, id: i64) {
        self.open.entry(id).or_default();
    }

    pub fn is_open(&self, id: i64) -> bool {
        self.open.contains_key(&id)
    }

    pub fn mark_foreign(&mut self, id: i64) {
        self.open.remove(&id);
        self.foreign.insert(id);
    }

    /// Ids start again in a new process, and without `Runtime` nothing says that a world has ended.
    pub fn forget_unreported(&mut self) {
        self.open.retain(|_, unique| unique.is_some());
    }

    pub fn mark_ordinary(&mut self, id: i64) {
        self.foreign.remove(&id);
        self.grant(id);
    }

    pub fn check(&self, policy: &Policy, id: i64) -> Checked {
        match () {
            () if self.is_open(id) => Ok(()),
            () if self.foreign.contains(&id) => Err(policy.protected()),
            () => Err(Denial::failed(NO_WORLD)),
        }
    }

    pub fn check_unique(&self, policy: &Policy, unique: &str) -> Checked {
        let open = self.open.values().flatten().any(|it| it == unique);
        if open { Ok(()) } else { Err(policy.protected()) }
    }

    /// An object id is `isolate.world.number`. A hidden console message or pause still makes some.
    pub fn check_object(&self, policy: &Policy, object: &str) -> Checked {
        match object.split('.').nth(1).and_then(|world| world.parse().ok()) {
            Some(world) if self.foreign.contains(&world) => Err(policy.protected()),
            Some(_) => Ok(()),
            None => Err(Denial::failed("Invalid remote object id")),
        }
    }
}

/// Whether an `ExecutionContextDescription` is of the guard's world or of a refused origin's.
pub fn is_foreign(policy: &Policy, context: &Value) -> bool {
    text(context, "name") == WORLD || policy.names_refused(text(context, "origin"))
}

impl Guard {
    /// A command can land in the next document, where the same small id is another world.
    pub(super) fn pin_world(&self, call: &mut Forwarded, params: &mut Params) {
        if !call.row.params.iter().any(|(name, _)| *name == "uniqueContextId")
            || params.has("uniqueContextId")
        {
            return;
        }
        for name in ["contextId", "executionContextId"] {
            let worlds = &self.sessions[&call.caller.session].worlds;
            if let Some(unique) = params.get(name).as_i64().and_then(|id| worlds.open.get(&id)?.clone()) {
                params.remove(name);
                params.set("uniqueContextId", unique.as_str());
                call.subject = Some(unique);
            }
        }
    }

    pub(super) fn unpin_error(&self, call: &Forwarded, message: &mut Message) {
        if call.subject.is_some() && message.text().contains("uniqueContextId not found") {
            message.set_payload(&Denial::failed(NO_WORLD).to_json());
        }
    }

    pub(super) fn screen_runtime_event(&mut self, session: &str, message: &Message) -> bool {
        let params = message.payload();
        if message.method() == "Runtime.executionContextCreated" {
            return self.world_created(session, &params["context"]);
        }
        let id = params["executionContextId"]
            .as_i64()
            .or(params["exceptionDetails"]["executionContextId"].as_i64());
        let target = self.target_of(session).unwrap_or_default();
        let known_foreign =
            self.watch_mut(&target).zip(id).is_some_and(|(it, id)| it.foreign_worlds.contains(&id));
        let Some(worlds) = self.sessions.get_mut(session).map(|it| &mut it.worlds) else { return false };
        match (message.method(), id) {
            ("Runtime.executionContextsCleared", _) => {
                *worlds = Worlds::default();
                true
            }
            ("Runtime.executionContextDestroyed", Some(id)) => {
                worlds.foreign.remove(&id);
                worlds.open.remove(&id).is_some()
            }
            // A binding works without `Runtime`, so the watch must say whose world this is.
            ("Runtime.bindingCalled", Some(id)) => {
                worlds.is_open(id) || !(known_foreign || worlds.foreign.contains(&id))
            }
            (_, Some(id)) => worlds.is_open(id),
            (_, None) => params.is_object(),
        }
    }

    fn world_created(&mut self, session: &str, context: &Value) -> bool {
        let foreign = is_foreign(&self.policy, context);
        let (Some(entry), Some(id)) = (self.sessions.get_mut(session), context["id"].as_i64()) else {
            return false;
        };
        if !foreign {
            entry.worlds.foreign.remove(&id);
            entry.worlds.open.insert(id, id_in(context, "uniqueId"));
            return true;
        }
        entry.worlds.mark_foreign(id);
        if let Some(target) = entry.target.clone().filter(|_| context["auxData"]["isDefault"] == true) {
            self.found_protected(&target, text(&context["auxData"], "frameId"), text(context, "origin"));
        }
        false
    }
}
