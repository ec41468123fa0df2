//! Another extension's frame in an ordinary page, such as a password manager's list. The page stays
//! usable, but nothing may picture that frame or send it input.

use serde_json::{Value, json};

use super::backstop::WORLD;
use super::calls::Forwarded;
use super::{Guard, id_in, text};
use crate::wire::{Message, Params};

const INSPECT: &str = include_str!("frame_owner.js");

#[derive(Clone, Copy, PartialEq)]
enum Group {
    Screenshot,
    Input,
    Capture,
}

impl Group {
    fn name(self) -> &'static str {
        match self {
            Self::Screenshot => "screenshot",
            Self::Input => "input",
            Self::Capture => "capture",
        }
    }
}

/// What will show whether an extension frame appeared while a picture was taken.
pub struct Witness {
    group: Group,
    page: String,
    arrivals: u64,
    /// For each hidden frame, a watch's session and a function there that says whether it stayed so.
    lookouts: Vec<(String, String)>,
}

/// A command that waits while the page's extension frames are looked at, one by one.
struct Inspection {
    call: Forwarded,
    params: Params,
    witness: Witness,
    /// Each with whether it is the extension's own, and not a frame round that.
    frames: Vec<(String, bool)>,
}

impl Guard {
    pub(super) fn note_extension_frame(&mut self, target: &str, frame: &str) {
        if let Some(top) = self.top_mut(target) {
            top.page.extension_arrivals += u64::from(top.page.extension_frames.insert(frame.into()));
        }
    }

    pub(super) fn prune_extension_frames(&mut self, target: &str) {
        let Some(page) = self.top_of(target).map(String::from) else { return };
        if let Some(top) = self.targets.get_mut(&page) {
            top.page.extension_frames.retain(|frame| self.frames.page_of(frame).is_some());
        }
    }

    fn group_of(&self, method: &str) -> Option<Group> {
        let rules = self.policy.matcher.rules().extension_frames.as_ref()?;
        let groups = [Group::Screenshot, Group::Input, Group::Capture];
        groups.into_iter().find(|group| rules.methods_of(group.name()).any(|it| it == method))
    }

    /// Forwards a checked command, unless it could picture an extension frame or send it input.
    pub(super) fn forward_past_extension_frames(&mut self, call: Forwarded, params: Params) {
        let restricted = self
            .group_of(call.row.method)
            .and_then(|it| Some((it, self.top_of_session(&call.caller.session)?)));
        let Some((group, page)) = restricted else { return self.forward(call, &params) };
        let state = &self.targets[&page].page;
        let frames: Vec<_> = state.extension_frames.iter().map(|frame| (frame.clone(), true)).collect();
        let witness = Witness { group, arrivals: state.extension_arrivals, page, lookouts: Vec::new() };
        self.sessions
            .entry(call.caller.session.clone())
            .and_modify(|session| session.busy = !frames.is_empty());
        let refused = group == Group::Capture && !frames.is_empty();
        let inspection = Box::new(Inspection { call, params, witness, frames });
        if refused { self.conclude(*inspection, false) } else { self.inspect_next(inspection) }
    }

    fn inspect_next(&mut self, mut inspection: Box<Inspection>) {
        let Some((frame, is_own)) = inspection.frames.pop() else { return self.conclude(*inspection, true) };
        let parent = self.frames.parent_of(&frame).unwrap_or_default().to_owned();
        // The element lives in the nearest frame round it that has a session of its own.
        let Some(watch) = self.frames.lineage(&parent).find_map(|outer| self.watch_session(outer)) else {
            return self.conclude(*inspection, false);
        };
        let keep_watch = inspection.witness.group == Group::Screenshot;
        self.inspect_owner(watch.clone(), frame, parent.clone(), keep_watch, move |guard, result| {
            match (text(&result, "value"), id_in(&result, "objectId")) {
                ("hidden", _) => {}
                (_, Some(lookout)) if text(&result, "type") == "function" => {
                    inspection.witness.lookouts.push((watch, lookout))
                }
                // It is out of sight still if a frame round it is.
                (state @ ("shown" | "focused"), _)
                    if (state == "shown" || !is_own) && parent != inspection.witness.page =>
                {
                    inspection.frames.push((parent, false));
                }
                _ => return guard.conclude(*inspection, false),
            }
            guard.inspect_next(inspection);
        });
    }

    /// Runs [`INSPECT`] on a frame's element, in the guard's world. A failure anywhere gives null.
    fn inspect_owner(
        &mut self,
        watch: String,
        frame: String,
        parent: String,
        keep_watch: bool,
        then: impl FnOnce(&mut Self, Value) + Send + 'static,
    ) {
        let world = json!({ "frameId": parent, "worldName": WORLD });
        self.ask(Some(&watch.clone()), "Page.createIsolatedWorld", world, move |guard, world| {
            let Ok(world) = world else { return then(guard, Value::Null) };
            guard.ask(
                Some(&watch.clone()),
                "DOM.getFrameOwner",
                json!({ "frameId": frame }),
                move |guard, owner| {
                    let node = owner.unwrap_or_default()["backendNodeId"].take();
                    let params =
                        json!({ "backendNodeId": node, "executionContextId": world["executionContextId"] });
                    guard.ask(Some(&watch.clone()), "DOM.resolveNode", params, move |guard, node| {
                        let element = text(&node.unwrap_or_default()["object"], "objectId").to_owned();
                        guard.call_once(&watch, &element, INSPECT, keep_watch, then);
                    });
                },
            );
        });
    }

    /// Calls a function on an object, and releases the object.
    fn call_once(
        &mut self,
        watch: &str,
        object: &str,
        function: &str,
        argument: bool,
        then: impl FnOnce(&mut Self, Value) + Send + 'static,
    ) {
        let params = json!({ "objectId": object, "functionDeclaration": function, "arguments": [{ "value": argument }] });
        self.ask(Some(watch), "Runtime.callFunctionOn", params, |guard, reply| {
            then(guard, reply.unwrap_or_default()["result"].take());
        });
        self.tell(Some(watch), "Runtime.releaseObject", json!({ "objectId": object }));
    }

    fn conclude(&mut self, inspection: Inspection, hidden: bool) {
        let Inspection { mut call, params, witness, .. } = inspection;
        if let Some(session) = self.sessions.get_mut(&call.caller.session).filter(|session| session.busy) {
            session.busy = false;
            self.stirred = true;
        }
        let refusal = self.policy.extension_refusal(witness.group.name());
        let verdict = if hidden && self.none_arrived(&witness) { Ok(()) } else { Err(refusal) };
        call.witness = Some(witness).filter(|witness| witness.group != Group::Input);
        self.forward_if(verdict, call, &params);
    }

    fn none_arrived(&self, witness: &Witness) -> bool {
        self.targets.get(&witness.page).is_some_and(|it| it.page.extension_arrivals == witness.arrivals)
    }

    /// Passes a reply on, unless it is a picture during which an extension frame appeared.
    pub(super) fn pass_if_unwitnessed(&mut self, mut call: Forwarded, message: Message) {
        let Some(witness) = &mut call.witness else { return self.pass_reply(&call.caller, message) };
        let refusal = self.policy.extension_refusal(witness.group.name());
        match witness.lookouts.pop() {
            Some((watch, lookout)) => {
                self.call_once(&watch, &lookout, "function () { return this(); }", false, |guard, result| {
                    if result["value"] == true {
                        guard.pass_if_unwitnessed(call, message);
                    } else {
                        guard.refuse(&call.caller, call.row.method, refusal);
                    }
                })
            }
            None if self.none_arrived(witness) && self.sessions.contains_key(&call.caller.session) => {
                self.pass_reply(&call.caller, message);
            }
            None => self.refuse(&call.caller, call.row.method, refusal),
        }
    }

    /// A dropped frame is acknowledged in the client's place, or the screencast would never go on.
    pub(super) fn screen_screencast_frame(&mut self, session: &str, target: &str, message: &Message) -> bool {
        let clear = self.top(target).is_some_and(|top| top.page.extension_frames.is_empty());
        if !clear {
            self.tell(
                Some(session),
                "Page.screencastFrameAck",
                json!({ "sessionId": message.payload()["sessionId"] }),
            );
        }
        clear
    }
}
