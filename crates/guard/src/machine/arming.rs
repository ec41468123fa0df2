//! Watches: the guard's private sessions, and what it sets up on them before a client may act.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::{Value, json};

use super::calls::Answer;
use super::sight::Sight;
use super::targets::{Grip, Kind};
use super::{Guard, id_in, items, text};
use crate::Output;
use crate::denial::{Denial, code};

/// A page refuses some commands while it swaps processes.
const RETRIES: u8 = 10;
const RETRY_DELAY: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct Watch {
    pub session: String,
    /// Whether it is holding the target at its start.
    waiting: bool,
    armed: bool,
    pub backstop: bool,
    /// Whether the backstop's `Debugger` is on.
    pub debugging: bool,
    /// Whether the target is stopped in a pause that is not the backstop's.
    pub paused: bool,
    /// The ids of other extensions' worlds, known once the backstop is in.
    pub foreign_worlds: HashSet<i64>,
}

/// One command of arming.
#[derive(Clone)]
struct Step {
    target: String,
    session: String,
    method: &'static str,
    params: Value,
    /// The target whose clients wait for it, if any do.
    gates: Option<String>,
    tries: u8,
}

pub fn auto_attach(filter: Value) -> Value {
    json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter })
}

impl Guard {
    /// A session of the guard's has been attached, from the root or from the watch of `parent`.
    pub(super) fn watch_attached(&mut self, parent: Option<&str>, params: &Value) {
        let (info, session) = (&params["targetInfo"], text(params, "sessionId"));
        let (id, waiting) = (text(info, "targetId"), params["waitingForDebugger"] == true);
        if !self.targets.contains_key(id) {
            self.observe(info);
        }
        let Some(target) = self.targets.get_mut(id) else { return };
        // Visits, and the roots of clients, are taken from the reply instead.
        if parent.is_none() && (target.watch.is_some() || target.unwatched || target.kind == Kind::Tab) {
            if waiting {
                self.let_start(None, session, id);
            }
            return;
        }
        if let Some(parent) = parent.filter(|_| target.kind.is_nested()) {
            target.parent = Some(parent.into());
        }
        if let Some(parent) =
            parent.filter(|parent| !self.is_reached(parent) || self.targets[id].watch.is_some())
        {
            let parent = self.watch_session(parent);
            return self.let_go(parent.as_deref(), session);
        }
        self.adopt_watch(id, session, waiting);
        if parent.is_some() {
            self.frame_target_attached(id);
            self.arm(id);
            self.resume_watch(id);
        }
        self.refresh(id);
    }

    fn adopt_watch(&mut self, id: &str, session: &str, waiting: bool) {
        let Some(target) = self.targets.get_mut(id) else { return };
        target.watch = Some(Watch { session: session.into(), waiting, ..Watch::default() });
        target.fresh = waiting;
        self.watches.insert(session.into(), id.into());
    }

    /// Brings the watch of a page or site worker into line with its verdict.
    pub(super) fn tend_watch(&mut self, id: &str) {
        let Some(target) = self.targets.get(id).filter(|it| !it.kind.is_nested() && it.kind != Kind::Tab)
        else {
            return;
        };
        let sight = self.sight(id);
        let wanted = target.grip != Grip::Free || sight == Sight::Visible;
        match &target.watch {
            Some(_) if sight == Sight::Pending => {}
            Some(watch) if wanted => {
                if !watch.armed && target.grip == Grip::Held {
                    self.arm(id);
                }
                self.audit_preloading(id);
                self.resume_watch(id);
            }
            Some(_) => self.drop_watch(id),
            None if wanted && target.unwatched => self.rewatch(id),
            None => {}
        }
    }

    /// Sessions run their init scripts in the order they were attached, so this precedes any client's.
    fn rewatch(&mut self, id: &str) {
        if let Some(target) = self.targets.get_mut(id) {
            target.unwatched = false;
        }
        self.tell(None, "Target.attachToTarget", json!({ "targetId": id, "flatten": true }));
    }

    /// Attaches for one question, without arming. The session must be given to [`Self::end_visit`].
    pub(super) fn visit(&mut self, id: &str, then: impl FnOnce(&mut Self, Option<String>) + Send + 'static) {
        let target = id.to_owned();
        self.ask(
            None,
            "Target.attachToTarget",
            json!({ "targetId": id, "flatten": true }),
            move |guard, reply| {
                let session = reply.ok().and_then(|reply| id_in(&reply, "sessionId"));
                guard.watches.extend(session.clone().map(|session| (session, target)));
                then(guard, session);
            },
        );
    }

    pub(super) fn end_visit(&mut self, session: &str) {
        if self.watches.contains_key(session) {
            self.tell(None, "Target.detachFromTarget", json!({ "sessionId": session }));
            self.watch_lost(session);
        }
    }

    pub(super) fn watch_session(&self, id: &str) -> Option<String> {
        Some(self.targets.get(id)?.watch.as_ref()?.session.clone())
    }

    pub(super) fn watch_mut(&mut self, id: &str) -> Option<&mut Watch> {
        self.targets.get_mut(id)?.watch.as_mut()
    }

    /// A shared worker may start at the first session's word, so no other speaks before its watch.
    pub(super) fn is_started_by_watch(&self, id: &str) -> bool {
        self.targets.get(id).is_some_and(|it| it.is_shared_worker() && it.grip == Grip::Held)
    }

    /// A service or shared worker that starts again waits for its debuggers again.
    pub(super) fn worker_restarted(&mut self, id: &str, session: Option<&str>) {
        if self.is_started_by_watch(id) {
            self.arm(id);
        } else {
            self.tell(session, "Runtime.runIfWaitingForDebugger", json!({}));
        }
    }

    fn resume_watch(&mut self, id: &str) {
        if self.is_started_by_watch(id) && self.targets[id].arming > 0 {
            return;
        }
        if let Some(watch) = self.watch_mut(id).filter(|watch| watch.waiting) {
            watch.waiting = false;
            let session = watch.session.clone();
            self.tell(Some(&session), "Runtime.runIfWaitingForDebugger", json!({}));
        }
    }

    /// Detaches from a page or site worker, which undoes all that was armed in it.
    pub(super) fn drop_watch(&mut self, top: &str) {
        let session = self.watch_session(top);
        for member in self.family(top) {
            self.unwatch(&member);
        }
        if let Some(session) = session {
            self.let_start(None, &session, top);
        }
    }

    fn unwatch(&mut self, id: &str) {
        let Some(target) = self.targets.get_mut(id) else { return };
        if let Some(watch) = target.watch.take() {
            target.unwatched = true;
            self.end_watch(&watch.session);
        }
    }

    pub(super) fn end_watch(&mut self, session: &str) {
        self.watches.remove(session);
        self.abandon_calls(session, &Denial::no_session());
    }

    /// A session of the guard's has ended. No client may stay where the guard no longer is.
    pub(super) fn watch_lost(&mut self, session: &str) {
        let Some(id) = self.watches.get(session).cloned() else { return };
        if self.watch_session(&id).as_deref() != Some(session) {
            return self.end_watch(session);
        }
        let nested: Vec<_> = self.targets.iter().filter(|(_, it)| it.parent.as_ref() == Some(&id)).collect();
        for watch in nested.iter().filter_map(|(child, _)| self.watch_session(child)).collect::<Vec<_>>() {
            self.watch_lost(&watch);
        }
        for client_session in self.sessions_on(&id) {
            self.cut(&client_session, &Denial::no_session());
        }
        self.unwatch(&id);
        // Nearly always the target is closing. If it is still there afterwards, it is armed anew.
        self.round_trip(move |guard| guard.refresh(&id));
    }

    /// A client is about to reach this target: arms its page, and the pages that can script that one.
    pub(super) fn hold(&mut self, id: &str) {
        let Some(top) = self.top_of(id).map(String::from) else { return };
        let Some(target) = self.targets.get_mut(&top).filter(|it| it.grip == Grip::Free) else { return };
        target.grip = Grip::Held;
        target.page.navigations.popup = target.fresh && target.opener_id().is_some();
        self.frames.enter(&top, &top, None);
        self.tend_watch(&top);
        for linked in self.linked_pages(&top) {
            if self.sight(&linked) == Sight::Visible {
                self.hold(&linked);
            }
        }
    }

    pub(super) fn is_armed(&self, id: &str) -> bool {
        let armed = |id: &str| {
            self.targets
                .get(id)
                .is_some_and(|it| it.arming == 0 && it.watch.as_ref().is_some_and(|it| it.armed))
        };
        let is_tab = self.targets.get(id).is_some_and(|target| target.kind == Kind::Tab);
        self.top_of(id).is_some_and(armed) && (is_tab || armed(id))
    }

    pub(super) fn unarmed(&self) -> Denial {
        self.policy.refused("the target does not answer, so it cannot be guarded")
    }

    fn arm(&mut self, id: &str) {
        let Some(watch) = self.watch_mut(id) else { return };
        watch.armed = true;
        let session = watch.session.clone();
        let target = &self.targets[id];
        // A target whose first load is held back answers nothing until every client has resumed it.
        // The order of the commands is enough there, as it has no document yet.
        let unborn = target.fresh && (target.opener_id().is_some() || target.page.owner.is_some());
        let gates = match target.kind {
            Kind::Page if !unborn => Some(id),
            Kind::Frame if !target.fresh => self.top_of(id),
            Kind::PageWorker if text(&target.info, "type") == "worker" => Some(id),
            _ => target.is_shared_worker().then_some(id),
        };
        let gates = gates.map(String::from);
        for (method, params) in self.arming_commands(target.kind, target.kind == Kind::Page && !unborn) {
            let (target, session, gates) = (id.into(), session.clone(), gates.clone());
            self.start_step(Step { target, session, method, params, gates, tries: 0 });
        }
    }

    fn arming_commands(&self, kind: Kind, has_history: bool) -> Vec<(&'static str, Value)> {
        let has_document = matches!(kind, Kind::Page | Kind::Frame);
        // Every document is paused, so that one whose URL only Chromium can parse is judged too.
        let mut patterns = self.policy.fetch_patterns();
        patterns.push(json!({ "urlPattern": "*", "resourceType": "Document" }));
        let site_workers =
            ["service_worker", "shared_worker"].map(|it| json!({ "type": it, "exclude": true }));
        let commands = [
            (kind != Kind::PageWorker, "Fetch.enable", json!({ "patterns": patterns })),
            (has_document, "Page.enable", json!({})),
            (kind == Kind::Page, "Page.setPrerenderingAllowed", json!({ "isAllowed": false })),
            (true, "Target.setAutoAttach", auto_attach(json!([site_workers[0], site_workers[1], {}]))),
            (has_document, "Page.getFrameTree", json!({})),
            (has_history, "Page.getNavigationHistory", json!({})),
        ];
        let wanted =
            commands.into_iter().filter(|(wanted, ..)| *wanted).map(|(_, method, params)| (method, params));
        self.network_commands().into_iter().chain(wanted).collect()
    }

    /// Interception sees neither what a service worker serves nor a WebSocket.
    pub(super) fn network_commands(&self) -> [(&'static str, Value); 3] {
        [
            (
                "Network.enable",
                json!({ "maxTotalBufferSize": 0, "maxResourceBufferSize": 0, "maxPostDataSize": 1 }),
            ),
            ("Network.setBypassServiceWorker", json!({ "bypass": true })),
            (
                "Network.emulateNetworkConditionsByRule",
                json!({ "matchedNetworkConditions": self.policy.socket_rules() }),
            ),
        ]
    }

    fn start_step(&mut self, step: Step) {
        if let Some(gated) = step.gates.as_ref().and_then(|id| self.targets.get_mut(id)) {
            gated.arming += 1;
        }
        self.send_step(step);
    }

    fn send_step(&mut self, step: Step) {
        let (session, params) = (step.session.clone(), step.params.clone());
        self.ask(Some(&session), step.method, params, |guard, reply| guard.step_answered(step, reply));
    }

    fn step_answered(&mut self, step: Step, reply: Answer) {
        let current = self.watches.contains_key(&step.session) && self.is_reached(&step.target);
        let has_document =
            self.targets.get(&step.target).is_some_and(|it| matches!(it.kind, Kind::Page | Kind::Frame));
        let is_shared = current && self.is_started_by_watch(&step.target);
        match reply {
            // A shared worker drops network conditions until its thread is there, which this answer shows.
            _ if is_shared && step.method == "Network.enable" => {
                self.watch_mut(&step.target).into_iter().for_each(|watch| watch.waiting = reply.is_ok());
                let [.., (method, params)] = self.network_commands();
                self.start_step(Step { method, params, ..step.clone() });
            }
            // Workers lack some of the domains, and their requests pass the browser's interception anyway.
            _ if !current || !has_document => {}
            Ok(reply) if step.method == "Page.getFrameTree" => {
                self.take_frame_tree(&step.target, &reply["frameTree"])
            }
            Ok(reply) if step.method == "Page.getNavigationHistory" => {
                if items(&reply, "entries").any(|entry| self.policy.refuses(text(entry, "url"))) {
                    self.start_step(Step { method: "Page.resetNavigationHistory", tries: 0, ..step.clone() });
                }
            }
            Ok(_) => {}
            Err(error) if error.code != code::NO_METHOD && step.tries < RETRIES => {
                return self.after(RETRY_DELAY, move |guard| {
                    guard.send_step(Step { tries: step.tries + 1, ..step })
                });
            }
            Err(error) => self.withhold(&step.target, step.method, &error),
        }
        if let Some(gated) = step.gates.and_then(|id| self.targets.get_mut(&id)) {
            gated.arming = gated.arming.saturating_sub(1);
        }
        if is_shared {
            self.resume_watch(&step.target);
        }
        self.stirred = true;
    }

    pub(super) fn withhold(&mut self, id: &str, method: &str, error: &Denial) {
        let Some(top) = self.top_mut(id).filter(|top| !top.page.withheld) else { return };
        top.page.withheld = true;
        let warning = format!("a tab is kept from clients because {method} failed in it: {}", error.message);
        self.outputs.push_back(Output::Warning(warning));
        self.refresh(id);
    }
}
