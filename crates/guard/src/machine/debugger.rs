//! Debugger stage 1: a session sees the scripts of its own worlds, and the pauses that lie wholly in them.

use serde_json::{Value, json};

use super::backstop::is_backstop;
use super::{Guard, items, text};
use crate::denial::{Checked, Denial};
use crate::recent::Recent;
use crate::wire::Message;

/// What a session with `Debugger` enabled has been shown.
#[derive(Default)]
pub struct DebuggerView {
    scripts: Recent<16384>,
    /// The call frames of the pause that it may resume.
    pause: Option<Vec<Value>>,
    /// Whether it was shown a pause and has not heard of its end.
    awaits_resumed: bool,
}

impl DebuggerView {
    pub fn shows_script(&self, id: &str) -> bool {
        self.scripts.contains(id)
    }

    pub fn shows_call_frame(&self, id: &Value) -> bool {
        self.pause.as_ref().is_some_and(|frames| frames.contains(id))
    }
}

impl Guard {
    pub(super) fn screen_debugger_event(&mut self, session: &str, message: &Message) -> bool {
        let params = message.payload();
        let Some(entry) = self.sessions.get_mut(session) else { return false };
        let Some(view) = &mut entry.debugger else { return false };
        match message.method() {
            "Debugger.scriptParsed" | "Debugger.scriptFailedToParse" => {
                let (id, world) =
                    (text(&params, "scriptId"), params["executionContextId"].as_i64().unwrap_or_default());
                let isolated = text(&params["executionContextAuxData"], "type") == "isolated";
                if isolated && !entry.worlds.is_open(world) {
                    entry.worlds.mark_foreign(world);
                } else if !self.policy.names_refused(text(&params, "embedderName")) {
                    entry.worlds.mark_ordinary(world);
                    view.scripts.insert(id);
                    return true;
                }
                view.scripts.remove(id);
                false
            }
            "Debugger.paused" => self.screen_pause(session, &params),
            "Debugger.resumed" => {
                view.pause = None;
                std::mem::take(&mut view.awaits_resumed)
            }
            _ => false,
        }
    }

    fn screen_pause(&mut self, session: &str, params: &Value) -> bool {
        if is_backstop(params) {
            return false;
        }
        let Some(view) = self.sessions.get_mut(session).and_then(|it| it.debugger.as_mut()) else {
            return false;
        };
        let mut scripts = items(params, "callFrames").map(|frame| text(&frame["location"], "scriptId"));
        let shown = params.is_object()
            && scripts.all(|script| view.shows_script(script))
            && params["data"]["scriptId"].as_str().is_none_or(|script| view.shows_script(script));
        if shown {
            view.pause =
                Some(items(params, "callFrames").map(|frame| frame["callFrameId"].clone()).collect());
            view.awaits_resumed = true;
        } else {
            self.tell(Some(session), "Debugger.resume", json!({}));
        }
        // This kind of pause ends only when every session has resumed it.
        if text(params, "reason") == "instrumentation" {
            self.resume_watch_pause(&self.target_of(session).unwrap_or_default());
        }
        shown
    }

    /// A session may resume a pause that it was shown, once.
    pub(super) fn take_pause(&mut self, session: &str) -> Checked {
        let pause = self.sessions.get_mut(session).and_then(|it| it.debugger.as_mut()?.pause.take());
        pause.map(drop).ok_or_else(|| Denial::failed("Can only perform operation while paused."))
    }

    pub(super) fn disable_debugger(&mut self, session: &str) {
        self.sessions.entry(session.into()).and_modify(|it| it.debugger = None);
        self.release_orphaned_pause(&self.target_of(session).unwrap_or_default());
    }

    /// The watch's own `Debugger` keeps a pause alive, so it ends one that no client is left to end.
    pub(super) fn release_orphaned_pause(&mut self, target: &str) {
        let holders = self.sessions_where(|it| it.debugger.is_some() && it.target.as_deref() == Some(target));
        if holders.is_empty() && self.watch_mut(target).is_some_and(|watch| watch.paused) {
            self.resume_watch_pause(target);
        }
    }

    fn resume_watch_pause(&mut self, target: &str) {
        if let Some(watch) = self.watch_mut(target).filter(|watch| watch.backstop) {
            watch.paused = false;
            self.tell_watch(target, "Debugger.resume", json!({}));
        }
    }
}
