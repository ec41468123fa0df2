//! The frames of held pages, as their watches report them.

use std::collections::HashMap;

use serde_json::Value;

use super::targets::{Grip, Kind, MAX_NESTING};
use super::{Guard, id_in, items, text};
use crate::policy::{Policy, is_web};
use crate::recent::Recent;
use crate::wire::Message;

struct Frame {
    page: String,
    parent: Option<String>,
    /// The URL of its document.
    url: String,
    /// Whether it is loading a refused URL that interception cannot stop.
    turning_away: bool,
}

#[derive(Default)]
pub struct Frames {
    live: HashMap<String, Frame>,
    /// Frames of held pages that are gone. A keep-alive request can outlive its frame.
    retired: Recent,
}

impl Frames {
    pub fn page_of(&self, id: &str) -> Option<&str> {
        Some(&self.live.get(id)?.page)
    }

    pub fn parent_of(&self, id: &str) -> Option<&str> {
        self.live.get(id)?.parent.as_deref()
    }

    pub fn is_retired(&self, id: &str) -> bool {
        self.retired.contains(id)
    }

    pub fn is_turning_away(&self, id: &str) -> bool {
        self.live.get(id).is_some_and(|frame| frame.turning_away)
    }

    /// `id`, then the frames round it.
    pub fn lineage<'a>(&'a self, id: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::successors(Some(id), |id| self.parent_of(id)).take(MAX_NESTING)
    }

    /// Whether it shows another extension's document, or is inside a frame that does.
    pub fn is_in_extension(&self, policy: &Policy, id: &str) -> bool {
        self.lineage(id).filter_map(|id| self.live.get(id)).any(|frame| policy.is_extension(&frame.url))
    }

    pub fn enter(&mut self, page: &str, id: &str, parent: Option<String>) {
        let blank = || Frame { page: page.into(), parent: None, url: String::new(), turning_away: false };
        let frame = self.live.entry(id.into()).or_insert_with(blank);
        frame.parent = parent.or(frame.parent.take());
    }

    /// Forgets the frames of a page that has closed.
    pub fn retire_page(&mut self, page: &str) {
        self.retire_below(page);
        self.retire(page);
    }

    /// Forgets the frames of a page that is free again.
    pub fn release_page(&mut self, page: &str) {
        self.live.retain(|_, frame| frame.page != page);
    }

    fn retire_below(&mut self, id: &str) {
        let is_below = |(other, frame): &(&String, &Frame)| {
            *other != id && (frame.page == id || self.lineage(other).any(|outer| outer == id))
        };
        for below in self.live.iter().filter(is_below).map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            self.retire(&below);
        }
    }

    fn retire(&mut self, id: &str) {
        self.live.remove(id);
        self.retired.insert(id);
    }
}

impl Guard {
    /// An event on the watch of `target`.
    pub(super) fn watch_event(&mut self, target: &str, message: &Message) {
        let method = message.method();
        // These come by the hundred, and only a redirect matters.
        if method.starts_with("Network.") {
            return self.note_redirect(target, message);
        }
        if method.starts_with("Debugger.") || method.starts_with("Runtime.") {
            return self.backstop_event(target, message);
        }
        let params = message.payload();
        let frame = text(&params, "frameId");
        match method {
            "Target.attachedToTarget" => self.child_attached(target, &params),
            "Target.detachedFromTarget" => self.watch_lost(text(&params, "sessionId")),
            "Fetch.requestPaused" => self.request_paused(message.session(), Some(target), &params),
            "Inspector.targetReloadedAfterCrash" => self.worker_restarted(target, message.session()),
            "Preload.preloadEnabledStateUpdated" => self.preloading_reported(message),
            _ if !self.is_reached(target) => {}
            "Page.frameAttached" => self.enter_frame(target, frame, id_in(&params, "parentFrameId")),
            "Page.frameDetached" if text(&params, "reason") != "swap" => {
                self.frames.retire_below(frame);
                self.frames.retire(frame);
                self.prune_extension_frames(target);
            }
            "Page.frameNavigated" => self.frame_committed(target, &params["frame"]),
            "Page.navigatedWithinDocument" if frame == target && *self.grip(target) == Grip::Held => {
                let url = text(&params, "url");
                self.set_url(target, url);
                self.navigations(target).into_iter().for_each(|it| it.rewritten_to(url));
            }
            "Page.frameRequestedNavigation" => self.navigation_requested(target, &params),
            "Page.frameStartedNavigating" if self.top_of(target) == Some(frame) => {
                self.navigation_started(frame, &params)
            }
            "Page.frameStartedNavigating" => self.subframe_heading(target, frame, text(&params, "url")),
            "Page.frameStoppedLoading" if self.top_of(target) == Some(frame) => self.navigation_ended(frame),
            _ => {}
        }
    }

    fn child_attached(&mut self, parent: &str, params: &Value) {
        let info = &params["targetInfo"];
        match self.targets.get_mut(parent) {
            Some(tab) if tab.kind == Kind::Tab => {
                if Kind::of(info) == Kind::Page {
                    tab.parent = id_in(info, "targetId");
                }
            }
            _ => self.watch_attached(Some(parent), params),
        }
    }

    fn enter_frame(&mut self, target: &str, frame: &str, parent: Option<String>) {
        if let Some(page) = self.top_of(target).map(String::from) {
            self.frames.enter(&page, frame, parent);
        }
    }

    pub(super) fn frame_target_attached(&mut self, id: &str) {
        let Some(target) = self.targets.get(id).filter(|it| it.kind == Kind::Frame) else { return };
        let (parent, url) = (id_in(&target.info, "parentFrameId"), target.url.clone());
        self.enter_frame(id, id, parent);
        if self.policy.is_extension(&url) {
            self.note_extension_frame(id, id);
        }
    }

    fn note_redirect(&mut self, target: &str, message: &Message) {
        if message.method() == "Network.requestWillBeSent"
            && message.text().contains(r#""redirectResponse":"#)
        {
            let params = message.payload();
            let (frame, url) = (text(&params, "frameId"), text(&params["request"], "url"));
            if text(&params, "type") != "Document" || is_web(url) || !self.is_reached(target) {
            } else if self.top_of(target) != Some(frame) {
                self.subframe_heading(target, frame, url);
            } else if self.policy.is_extension(url) {
                self.turn_back(frame);
            }
        }
    }

    fn subframe_heading(&mut self, target: &str, id: &str, url: &str) {
        if is_web(url) || !self.policy.names_refused(url) {
            return;
        }
        self.enter_frame(target, id, None);
        self.frames.live.entry(id.into()).and_modify(|frame| frame.turning_away = true);
        if self.policy.is_extension(url) {
            self.note_extension_frame(target, id);
        }
        self.refresh(target);
    }

    pub(super) fn take_frame_tree(&mut self, target: &str, tree: &Value) {
        self.take_document(target, &tree["frame"]);
        for child in items(tree, "childFrames") {
            self.take_frame_tree(target, child);
        }
    }

    fn frame_committed(&mut self, target: &str, frame: &Value) {
        let id = text(frame, "id");
        if id == target {
            self.enable_debugger(target);
            for session in self.sessions_on(target) {
                self.sessions.entry(session).and_modify(|session| session.worlds.forget_unreported());
            }
        }
        self.frames.retire_below(id);
        self.frames.live.entry(id.into()).and_modify(|frame| frame.turning_away = false);
        self.top_mut(target).map(|top| top.page.extension_frames.remove(id));
        self.prune_extension_frames(target);
        if self.top_of(target) != Some(id) || self.page_committed(id, frame) {
            self.take_document(target, frame);
        }
    }

    /// Judges the document that a frame of a reached page shows.
    pub(super) fn take_document(&mut self, target: &str, frame: &Value) {
        let Some(page) = self.top_of(target).filter(|_| self.is_reached(target)).map(String::from) else {
            return;
        };
        let id = text(frame, "id");
        // An initial empty document's URL is given as ":".
        let url = Some(text(frame, "url")).filter(|url| *url != ":").unwrap_or_default();
        let origin = text(frame, "securityOrigin");
        let url = if !self.policy.refuses(url) && self.policy.names_refused(origin) { origin } else { url };
        self.frames.enter(&page, id, id_in(frame, "parentId"));
        self.frames.live.entry(id.into()).and_modify(|frame| frame.url = url.into());
        if self.policy.refuses(url) {
            self.found_protected(target, id, url);
        } else if id == page && !url.is_empty() {
            self.set_url(id, &format!("{url}{}", text(frame, "urlFragment")));
            self.targets.entry(page).and_modify(|it| it.page.unreachable = id_in(frame, "unreachableUrl"));
        }
    }

    /// A frame under `target` shows a refused URL.
    pub(super) fn found_protected(&mut self, target: &str, frame: &str, url: &str) {
        let Some(page) = self.top_of(target).map(String::from) else { return };
        if frame != page
            && (self.policy.is_extension(url) || self.frames.is_in_extension(&self.policy, frame))
        {
            self.note_extension_frame(target, frame);
            self.set_url(frame, url);
            return self.refresh(target);
        }
        if self.targets.contains_key(frame) {
            self.set_url(frame, url);
        } else {
            self.targets.entry(page.clone()).and_modify(|it| it.page.holds_protected = true);
        }
        self.release(&page);
    }
}
