//! Browser contexts. One that a client makes is that client's alone.

use std::collections::HashMap;

use serde_json::json;

use super::{Guard, id_in};
use crate::ClientId;
use crate::denial::Checked;
use crate::wire::Params;

#[derive(Default)]
pub struct Contexts {
    owners: HashMap<String, ClientId>,
    default: Option<String>,
}

impl Contexts {
    pub fn owner(&self, context: &str) -> Option<ClientId> {
        self.owners.get(context).copied()
    }

    pub fn claim(&mut self, context: String, client: ClientId) {
        self.owners.insert(context, client);
    }

    pub fn forget(&mut self, context: &str) {
        self.owners.remove(context);
    }

    pub fn forget_client(&mut self, client: ClientId) {
        self.owners.retain(|_, owner| *owner != client);
    }

    /// The context as commands name it: the default one has no name.
    pub fn named(&self, context: Option<String>) -> Option<String> {
        context.filter(|context| self.default.as_ref() != Some(context))
    }
}

impl Guard {
    pub(super) fn learn_default_context(&mut self) {
        self.ask(None, "Target.getBrowserContexts", json!({}), |guard, reply| {
            guard.contexts.default = reply.ok().and_then(|reply| id_in(&reply, "defaultBrowserContextId"));
        });
    }

    pub(super) fn check_context(&self, client: ClientId, context: &str) -> Checked {
        match self.contexts.owner(context) {
            Some(owner) if owner != client => {
                Err(self.policy.refused("the browser context is another client's"))
            }
            _ => Ok(()),
        }
    }

    /// The context that a command acts on: the one that it names, or else that of its session's page.
    pub(super) fn context_of(&self, session: &str, params: &Params) -> Option<String> {
        let own = || id_in(&self.top(self.sessions.get(session)?.target.as_ref()?)?.info, "browserContextId");
        self.contexts.named(params.text("browserContextId").or_else(own))
    }

    pub(super) fn owns_context(&self, client: ClientId, context: Option<&String>) -> bool {
        context.and_then(|context| self.contexts.owner(context)) == Some(client)
    }

    pub(super) fn require_own_context(&self, client: ClientId, context: Option<&String>) -> Checked {
        let denial = || self.policy.refused("this needs a browser context of the client's own");
        if self.owns_context(client, context) { Ok(()) } else { Err(denial()) }
    }
}
