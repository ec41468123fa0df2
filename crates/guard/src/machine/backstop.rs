//! The last line: if a protected document commits all the same, it stops before any client's script
//! can run in it, and goes on only when the clients are detached.
//!
//! An enabled `Debugger` slows every evaluation, so the backstop goes in only when a client first
//! sets up something that could carry into a later document.

use serde_json::{Value, json};

use super::targets::Kind;
use super::worlds::is_foreign;
use super::{Guard, items, text};
use crate::table::Row;
use crate::wire::{Message, Params};

/// The name of the guard's isolated world.
pub const WORLD: &str = "almanac-guard";
const SCRIPT: &str = include_str!("backstop.js");
/// The function in [`SCRIPT`] that pauses.
const FUNCTION: &str = "almanacGuardBackstop";

const NO_SCRIPTS: &str = "Script execution is prohibited";

pub fn is_backstop(paused: &Value) -> bool {
    text(&paused["callFrames"][0], "functionName") == FUNCTION
}

/// Playwright and Puppeteer each add an init script with no code to every page, only to get a world.
pub fn is_inert(row: &Row, params: &Params) -> bool {
    let is_comment = |source: String| {
        source.is_empty()
            || (source.starts_with("//") && source.trim_end().bytes().all(|it| (b' '..=b'~').contains(&it)))
    };
    match row.method {
        "Page.addScriptToEvaluateOnNewDocument" => params.text("source").is_some_and(is_comment),
        "Page.reload" => !params.has("scriptToEvaluateOnLoad"),
        _ => false,
    }
}

impl Guard {
    pub(super) fn has_backstop(&self, id: &str) -> bool {
        self.targets.get(id).and_then(|it| it.watch.as_ref()).is_some_and(|watch| watch.backstop)
    }

    pub(super) fn install_backstop(&mut self, id: &str) {
        let has_document = self.targets.get(id).is_some_and(|it| matches!(it.kind, Kind::Page | Kind::Frame));
        let Some(watch) = self.watch_mut(id).filter(|watch| has_document && !watch.backstop) else { return };
        watch.backstop = true;
        let source =
            format!("{SCRIPT}\n{FUNCTION}({});\n//# sourceURL={WORLD}", json!(self.policy.host_fragments()));
        self.insist(id, "Runtime.enable", json!({}));
        self.enable_debugger(id);
        self.insist(
            id,
            "Page.addScriptToEvaluateOnNewDocument",
            json!({ "source": source, "worldName": WORLD }),
        );
    }

    /// A document that may run no script takes no debugger, so this is tried again at each commit.
    pub(super) fn enable_debugger(&mut self, id: &str) {
        let Some(watch) = self.watch_mut(id).filter(|watch| watch.backstop && !watch.debugging) else {
            return;
        };
        watch.debugging = true;
        self.insist(id, "Debugger.enable", json!({ "maxScriptsCacheSize": 0 }));
        // The page's own `debugger` statements are none of the guard's business.
        let all_but_ours = json!({ "patterns": [format!("^(?!{WORLD}$)")], "skipAnonymous": true });
        self.insist(id, "Debugger.setBlackboxPatterns", all_but_ours);
    }

    /// Sends a command without which the tab is kept from clients.
    fn insist(&mut self, id: &str, method: &'static str, params: Value) {
        let Some(session) = self.watch_session(id) else { return };
        let id = id.to_owned();
        self.ask(Some(&session), method, params, move |guard, reply| {
            let (Err(error), Some(watch)) = (reply, guard.watch_mut(&id).filter(|it| it.backstop)) else {
                return;
            };
            if error.message == NO_SCRIPTS {
                watch.debugging = false;
            } else if watch.debugging || !method.starts_with("Debugger.") {
                guard.withhold(&id, method, &error);
            }
        });
    }

    /// A `Debugger` or `Runtime` event on a watch.
    pub(super) fn backstop_event(&mut self, id: &str, message: &Message) {
        let Some(watch) = self.targets.get_mut(id).and_then(|it| it.watch.as_mut()) else { return };
        match message.method() {
            "Debugger.resumed" => watch.paused = false,
            "Debugger.paused" if is_backstop(&message.payload()) => {
                self.backstop_paused(id, &message.payload())
            }
            "Debugger.paused" => {
                watch.paused = true;
                self.release_orphaned_pause(id);
            }
            "Runtime.executionContextsCleared" => watch.foreign_worlds.clear(),
            "Runtime.executionContextCreated" => {
                let context = &message.payload()["context"];
                watch
                    .foreign_worlds
                    .extend(context["id"].as_i64().filter(|_| is_foreign(&self.policy, context)));
            }
            "Runtime.executionContextDestroyed" => {
                message.payload()["executionContextId"]
                    .as_i64()
                    .map(|world| watch.foreign_worlds.remove(&world));
            }
            _ => {}
        }
    }

    /// The script's test is rough, so the matcher has the last word.
    fn backstop_paused(&mut self, id: &str, paused: &Value) {
        // If the page is already being released, that ends the pause.
        let Some(watch) = self.watch_session(id).filter(|_| self.is_reached(id)) else { return };
        let params = json!({
            "callFrameId": paused["callFrames"][0]["callFrameId"],
            "expression": "({ urls: [location.href, `${window.origin}`], top: window === top })",
            "returnByValue": true,
        });
        let id = id.to_owned();
        self.ask(Some(&watch), "Debugger.evaluateOnCallFrame", params, move |guard, reply| {
            let answer = reply.unwrap_or_default()["result"]["value"].take();
            let mut urls = items(&answer, "urls").filter_map(Value::as_str);
            if let Some(url) = urls.find(|url| guard.policy.refuses(url)) {
                let own_frame =
                    answer["top"] == true || guard.policy.is_extension(url) && guard.top_of(&id) != Some(&id);
                guard.found_protected(&id, if own_frame { &id } else { "" }, url);
            }
            guard.resume_after_detachments(id);
        });
    }

    /// `Debugger.resume` can overtake other commands, so the renderer is asked something first.
    fn resume_after_detachments(&mut self, id: String) {
        let Some(watch) = self.watch_session(&id).filter(|_| self.is_reached(&id)) else { return };
        self.ask(Some(&watch), "Page.getFrameTree", json!({}), move |guard, _| {
            guard.tell_watch(&id, "Debugger.resume", json!({}));
        });
    }
}
