//! Clients' sessions. The browser lets any session name any other, so ownership is kept here.

use std::collections::VecDeque;
use std::mem;
use std::time::Instant;

use serde_json::json;

use super::Guard;
use super::calls::Caller;
use super::debugger::DebuggerView;
use super::discovery::{Discovery, TargetFilter};
use super::targets::Kind;
use super::worlds::Worlds;
use crate::ClientId;
use crate::denial::Denial;
use crate::limits::ARMING_TIMEOUT;
use crate::recent::Recent;
use crate::table::SessionKind;
use crate::wire::Command;

pub struct Session {
    pub client: ClientId,
    pub kind: SessionKind,
    /// The session that it was attached from. A client's root has none.
    pub parent: Option<String>,
    /// A browser session has none.
    pub target: Option<String>,
    /// Commands that wait, in order, for the target to be armed or for `busy` to end.
    pub held: VecDeque<(Caller, Command, Instant)>,
    /// Whether the guard is looking at the page before it lets a command through.
    pub busy: bool,
    /// Whether its target waited for it at the start.
    pub awaited: bool,
    pub discovery: Option<Discovery>,
    pub auto_attach: Option<TargetFilter>,
    pub worlds: Worlds,
    pub debugger: Option<DebuggerView>,
    /// The paused requests that it was shown.
    pub paused_requests: Recent,
    /// Requests that turned out to be for a protected URL.
    pub sealed_requests: Recent<1024>,
}

impl Guard {
    pub(super) fn open_session(
        &mut self,
        client: ClientId,
        id: String,
        parent: Option<String>,
        target: Option<String>,
    ) {
        let kind = match target.as_ref().and_then(|it| self.targets.get(it)).map(|it| it.kind) {
            None => SessionKind::Browser,
            Some(Kind::Tab) => SessionKind::Tab,
            Some(Kind::Page | Kind::Frame) => SessionKind::Page,
            Some(_) => SessionKind::Worker,
        };
        let session = Session {
            client,
            kind,
            parent,
            target,
            held: VecDeque::new(),
            busy: false,
            awaited: false,
            discovery: None,
            auto_attach: None,
            worlds: Worlds::default(),
            debugger: None,
            paused_requests: Recent::default(),
            sealed_requests: Recent::default(),
        };
        self.sessions.insert(id, session);
    }

    /// Whether the client knows this session by its id, as it does all but its root.
    pub(super) fn is_named(&self, session: &str) -> bool {
        self.sessions.get(session).is_some_and(|it| it.parent.is_some())
    }

    pub(super) fn target_of(&self, session: &str) -> Option<String> {
        self.sessions.get(session)?.target.clone()
    }

    /// The page, or the free-standing worker, that a session's target belongs to.
    pub(super) fn top_of_session(&self, session: &str) -> Option<String> {
        self.top_of(self.sessions.get(session)?.target.as_ref()?).map(Into::into)
    }

    pub(super) fn sessions_where(&self, wanted: impl Fn(&Session) -> bool) -> Vec<String> {
        self.sessions.iter().filter(|(_, session)| wanted(session)).map(|(id, _)| id.clone()).collect()
    }

    pub(super) fn sessions_on(&self, target: &str) -> Vec<String> {
        self.sessions_where(|session| session.target.as_deref() == Some(target))
    }

    /// Detaches a client's session. Nothing more of it is passed on, and its commands fail with `denial`.
    pub(super) fn cut(&mut self, id: &str, denial: &Denial) {
        if let Some(parent) = self.sessions.get(id).map(|session| session.parent.clone()) {
            self.let_go(parent.as_deref(), id);
            self.forget_session(id, denial);
        }
    }

    /// Detaches a session that may be holding its target at the start, which would freeze it for good.
    pub(super) fn let_go(&mut self, parent: Option<&str>, session: &str) {
        if !self.target_of(session).is_some_and(|target| self.is_started_by_watch(&target)) {
            self.tell(Some(session), "Runtime.runIfWaitingForDebugger", json!({}));
        }
        self.tell(parent, "Target.detachFromTarget", json!({ "sessionId": session }));
    }

    /// Lets go of a session that was never used. A service or shared worker takes its leave to run only
    /// once its thread is there, and would wait for ever if the session ended sooner.
    pub(super) fn let_start(&mut self, parent: Option<&str>, session: &str, target: &str) {
        if self.targets.get(target).is_none_or(|it| it.kind != Kind::SiteWorker) {
            return self.let_go(parent, session);
        }
        if self.is_started_by_watch(target) {
            self.tell(parent, "Target.detachFromTarget", json!({ "sessionId": session }));
            return;
        }
        let (parent, id) = (parent.map(String::from), session.to_owned());
        self.ask(Some(session), "Runtime.runIfWaitingForDebugger", json!({}), move |guard, _| {
            guard.tell(parent.as_deref(), "Target.detachFromTarget", json!({ "sessionId": id }));
        });
        let id = session.to_owned();
        self.after(ARMING_TIMEOUT, move |guard| guard.abandon_calls(&id, &Denial::no_session()));
    }

    /// Forgets a session that the browser has detached or is about to, with those attached from it.
    pub(super) fn forget_session(&mut self, id: &str, denial: &Denial) {
        for child in self.sessions_where(|session| session.parent.as_deref() == Some(id)) {
            self.forget_session(&child, denial);
        }
        let Some(mut session) = self.sessions.remove(id) else { return };
        self.abandon_calls(id, denial);
        for (caller, command, _) in mem::take(&mut session.held) {
            self.unhold(caller.client, &command);
            self.reply(&caller, Err(denial.clone()));
        }
        if let Some(target) = session.target.as_ref().filter(|_| session.debugger.is_some()) {
            self.release_orphaned_pause(target);
        }
        match session.parent {
            Some(parent) => {
                let params = json!({ "sessionId": id, "targetId": session.target.unwrap_or_default() });
                self.emit(&parent, "Target.detachedFromTarget", params);
            }
            None => self.expel(session.client, &denial.message),
        }
    }
}
