//! Target lists and discovery events. The guard makes the events itself, since a target can leave a
//! client's view and come back while the browser sees no change.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::sight::Sight;
use super::targets::Kind;
use super::{Guard, text};
use crate::ClientId;
use crate::policy::origin_of;

/// CDP's `TargetFilter`: the first entry that matches a type decides.
pub struct TargetFilter(Option<Vec<Value>>);

impl TargetFilter {
    pub fn new(filter: &Value) -> Self {
        Self(filter.as_array().cloned())
    }

    pub fn admits(&self, kind: &str) -> bool {
        let Some(entries) = &self.0 else { return kind != "tab" };
        let entry = entries.iter().find(|entry| entry["type"].as_str().is_none_or(|wanted| wanted == kind));
        entry.is_some_and(|entry| entry["exclude"] != true)
    }
}

pub struct Discovery {
    filter: TargetFilter,
    /// What the client was last told of each target.
    told: HashMap<String, Value>,
}

impl Guard {
    /// The descriptions of the pages that any client may see, for `/json/list`.
    pub fn pages(&self) -> Vec<Value> {
        let nobody = ClientId(u64::MAX);
        let pages = self.targets.iter().filter(|(_, target)| target.kind == Kind::Page);
        pages.filter_map(|(id, _)| self.description(nobody, id)).collect()
    }

    pub(super) fn set_discovery(&mut self, session: &str, filter: Option<TargetFilter>) {
        let Some(entry) = self.sessions.get_mut(session) else { return };
        let told = entry.discovery.take().map(|it| it.told).unwrap_or_default();
        entry.discovery = filter.map(|filter| Discovery { filter, told });
        for id in self.targets.keys().cloned().collect::<Vec<_>>() {
            self.announce_to(session, &id);
        }
    }

    /// Tells each discovering session what has changed about a target.
    pub(super) fn announce(&mut self, id: &str) {
        for session in self.sessions_where(|session| session.discovery.is_some()) {
            self.announce_to(&session, id);
        }
    }

    fn announce_to(&mut self, session: &str, id: &str) {
        let Some(client) = self.sessions.get(session).map(|it| it.client) else { return };
        let info = self.description(client, id);
        let Some(discovery) = self.sessions.get_mut(session).and_then(|it| it.discovery.as_mut()) else {
            return;
        };
        let (method, params) = match info.filter(|info| discovery.filter.admits(text(info, "type"))) {
            Some(info) => match discovery.told.insert(id.into(), info.clone()) {
                None => ("Target.targetCreated", json!({ "targetInfo": info })),
                Some(told) if told != info => ("Target.targetInfoChanged", json!({ "targetInfo": info })),
                Some(_) => return,
            },
            None if discovery.told.remove(id).is_some() => {
                ("Target.targetDestroyed", json!({ "targetId": id }))
            }
            None => return,
        };
        self.emit(session, method, params);
    }

    pub(super) fn announce_crash(&mut self, params: &Value) {
        let id = text(params, "targetId");
        for session in
            self.sessions_where(|it| it.discovery.as_ref().is_some_and(|it| it.told.contains_key(id)))
        {
            self.emit(&session, "Target.targetCrashed", params.clone());
        }
    }

    /// The targets that cannot be judged yet, and that a list should wait for.
    pub(super) fn pending_targets(&self) -> Vec<String> {
        self.targets.keys().filter(|id| self.sight(id) == Sight::Pending).cloned().collect()
    }

    fn description(&self, client: ClientId, id: &str) -> Option<Value> {
        self.check_target(client, id).ok()?;
        let mut info = self.targets.get(id)?.info.clone();
        self.make_presentable(client, &mut info);
        Some(info)
    }

    /// Takes what is protected out of a visible target's description: a URL that it failed to load
    /// or is only heading for, and a hidden opener.
    pub(super) fn make_presentable(&self, client: ClientId, info: &mut Value) {
        let top = self.top(text(info, "targetId"));
        let is_tab = text(info, "type") == "tab";
        // A tab's own description lags behind its page's.
        if let Some(page) = top.filter(|_| is_tab) {
            (info["url"], info["title"]) = (page.info["url"].clone(), page.info["title"].clone());
        }
        if self.policy.names_refused(text(info, "url")) {
            let failed =
                top.and_then(|top| origin_of(top.page.unreachable.as_ref()?)).map(|origin| origin + "/");
            let current = top.map(|top| top.url.clone()).filter(|url| !self.policy.refuses(url));
            let url = failed.or(current).unwrap_or_default();
            (info["url"], info["title"]) = (url.as_str().into(), url.into());
        }
        if info["openerId"].as_str().is_some_and(|opener| self.check_target(client, opener).is_err()) {
            info["canAccessOpener"] = false.into();
            info.as_object_mut()
                .into_iter()
                .for_each(|info| info.retain(|key, _| !key.starts_with("opener")));
        }
    }
}
