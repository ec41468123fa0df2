//! How a client comes by a session: by asking for one, or through its own auto-attach.

use std::mem;

use serde_json::{Value, json};

use super::sight::Sight;
use super::targets::Kind;
use super::{Guard, text};
use crate::ClientId;
use crate::denial::{Checked, Denial};
use crate::limits::MAX_SESSIONS;
use crate::table::SessionKind;
use crate::wire::Message;

impl Guard {
    /// Arms a target, then says whether `client` may attach. Arming can show that it is protected after all.
    pub(super) fn when_attachable(
        &mut self,
        client: ClientId,
        target: String,
        then: impl FnOnce(&mut Self, Checked) + Send + 'static,
    ) {
        let id = target.clone();
        self.when(
            move |guard| guard.sight(&id) != Sight::Pending,
            move |guard| {
                if let Err(denial) = guard.check_target(client, &target) {
                    return then(guard, Err(denial));
                }
                guard.hold(&target);
                let id = target.clone();
                guard.when(
                    move |guard| guard.is_armed(&id) || guard.sight(&id) == Sight::Hidden,
                    move |guard| {
                        let armed = if guard.is_armed(&target) { Ok(()) } else { Err(guard.unarmed()) };
                        let verdict = guard.check_target(client, &target).and(armed);
                        then(guard, verdict);
                    },
                );
            },
        );
    }

    /// Whether this is an attachment to a target that cannot be judged yet.
    pub(super) fn awaits_verdict(&self, event: &Message) -> bool {
        event.method() == "Target.attachedToTarget"
            && self.sight(text(&event.payload()["targetInfo"], "targetId")) == Sight::Pending
    }

    /// Tells the client of a session that the browser has attached for it, or lets that session go.
    pub(super) fn admit(&mut self, parent: &str, mut params: Value) {
        let Some(client) = self.sessions.get(parent).map(|it| it.client) else { return };
        let session = text(&params, "sessionId").to_owned();
        let target = text(&params["targetInfo"], "targetId").to_owned();
        let crowded = self.sessions.values().filter(|it| it.client == client).count() >= MAX_SESSIONS;
        if crowded {
            return self.expel(client, &format!("a client may have at most {MAX_SESSIONS} sessions"));
        }
        if text(&params["targetInfo"], "type") == "browser"
            && self.sessions[parent].kind == SessionKind::Browser
        {
            self.open_session(client, session, Some(parent.into()), None);
        } else if self.check_target(client, &target).is_ok() {
            self.hold(&target);
            self.open_session(client, session.clone(), Some(parent.into()), Some(target));
            self.sessions.entry(session).and_modify(|it| it.awaited = params["waitingForDebugger"] == true);
            self.make_presentable(client, &mut params["targetInfo"]);
        } else {
            self.let_start(Some(parent), &session, &target);
            return self.note_missed(&target, parent);
        }
        self.emit(parent, "Target.attachedToTarget", params);
    }

    /// Detaches every client from a target that has become hidden.
    pub(super) fn cut_off(&mut self, target: &str, denial: &Denial) {
        for session in self.sessions_on(target) {
            if let Some(parent) = self.sessions.get(&session).and_then(|it| it.parent.clone()) {
                self.note_missed(target, &parent);
            }
            self.cut(&session, denial);
        }
    }

    /// The browser auto-attaches once, so a tab that comes back into view is attached by the guard.
    fn note_missed(&mut self, target: &str, parent: &str) {
        let Some(target) =
            self.targets.get_mut(target).filter(|it| matches!(it.kind, Kind::Page | Kind::Tab))
        else {
            return;
        };
        target.missed_by.retain(|session| self.sessions.contains_key(session));
        target.missed_by.insert(parent.into());
    }

    pub(super) fn attach_missed(&mut self, id: &str) {
        let Some(target) = self.targets.get_mut(id) else { return };
        let kind = text(&target.info, "type").to_owned();
        for parent in mem::take(&mut target.missed_by) {
            let wanted = self.sessions.get(&parent).is_some_and(|session| {
                session.kind == SessionKind::Browser
                    && session.auto_attach.as_ref().is_some_and(|filter| filter.admits(&kind))
                    && self.check_target(session.client, id).is_ok()
            });
            if wanted {
                self.tell(Some(&parent), "Target.attachToTarget", json!({ "targetId": id, "flatten": true }));
            }
        }
    }
}
