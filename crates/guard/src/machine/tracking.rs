//! Keeps the table of targets in step with the browser, and the clients in step with the table.

use std::time::Duration;

use browser_almanac::protected::Opener;
use serde_json::{Value, json};

use super::sight::Sight;
use super::targets::{Grip, Kind, Target};
use super::{Guard, id_in, text};
use crate::denial::Denial;
use crate::policy::origin_of;
use crate::wire::Message;

/// How long a page may take to say which document it shows.
const CONFIRM_TIMEOUT: Duration = Duration::from_secs(10);

impl Guard {
    /// An event on the guard's own browser session.
    pub(super) fn root_event(&mut self, message: &Message) {
        let params = message.payload();
        match message.method() {
            "Target.targetCreated" | "Target.targetInfoChanged" => self.observe(&params["targetInfo"]),
            "Target.targetDestroyed" => self.forget_target(text(&params, "targetId")),
            "Target.targetCrashed" => self.announce_crash(&params),
            "Target.attachedToTarget" => self.watch_attached(None, &params),
            "Target.detachedFromTarget" => {
                self.watch_lost(text(&params, "sessionId"));
                self.forget_session(text(&params, "sessionId"), &Denial::no_session());
            }
            "Fetch.requestPaused" => self.request_paused(None, None, &params),
            "Browser.downloadWillBegin" => self.download_began(&params),
            "Browser.downloadProgress" => self.download_progressed(params),
            _ => {}
        }
    }

    /// Takes in the browser's description of a target.
    pub(super) fn observe(&mut self, info: &Value) {
        let Some(id) = id_in(info, "targetId").filter(|_| text(info, "type") != "browser") else { return };
        match self.targets.get_mut(&id) {
            Some(target) => {
                let changed = ["url", "title"].iter().any(|key| target.info[key] != info[key]);
                target.info = info.clone();
                if changed && target.page.failed_from_protected {
                    self.set_url(&id, text(info, "url"));
                    self.confirm_document(&id);
                } else {
                    self.url_reported(&id, text(info, "url"));
                }
            }
            None => self.add_target(&id, info),
        }
        self.refresh(&id);
    }

    fn add_target(&mut self, id: &str, info: &Value) {
        let mut target = Target::new(info);
        if target.kind.is_nested() {
            let by_frame = || id_in(info, "parentFrameId").filter(|frame| self.targets.contains_key(frame));
            target.parent = id_in(info, "parentId").or_else(by_frame);
        }
        // Any page of its site can start or script such a worker, so it is held from the first.
        if target.kind == Kind::SiteWorker && !self.policy.names_refused(&target.url) {
            target.grip = Grip::Held;
        }
        let kind = target.kind;
        self.targets.insert(id.into(), target);
        match kind {
            Kind::Tab => self.find_page_of_tab(id),
            Kind::Page => {
                self.judge_opener(id);
                self.place_new_page(id);
            }
            _ => {}
        }
    }

    fn url_reported(&mut self, id: &str, url: &str) {
        let Some(target) = self.targets.get_mut(id).filter(|_| !url.is_empty()) else { return };
        target.fresh = false;
        if target.url == url {
            return;
        }
        let target = &self.targets[id];
        match (target.kind, &target.grip) {
            // Its watch reports commits. This catches one that the watch somehow missed.
            (Kind::Page, Grip::Held) => {
                let failed =
                    target.page.unreachable.as_deref().is_some_and(|it| origin_of(it) == origin_of(url));
                if self.policy.refuses(url) && !failed && !target.page.navigations.may_be_pending(url) {
                    self.found_protected(id, id, url);
                }
            }
            (Kind::Page, Grip::Leaving(_)) => {}
            (Kind::Page, _) if self.document_is_refused(target) && !self.policy.refuses(url) => {
                self.set_url(id, url);
                self.confirm_document(id);
            }
            _ => self.set_url(id, url),
        }
    }

    pub(super) fn set_url(&mut self, id: &str, url: &str) {
        let Some(target) = self.targets.get(id).filter(|target| target.url != url) else { return };
        let previous = target.grip != Grip::Held && self.document_is_refused(target);
        if let Some(target) = self.targets.get_mut(id) {
            target.url = url.into();
            target.page.previous = previous;
            target.page.holds_protected = false;
        }
    }

    /// A page that is on its way from a protected URL has the new URL, but the old title and document.
    fn confirm_document(&mut self, id: &str) {
        self.doubt(id);
        let page = id.to_owned();
        self.visit(id, move |guard, session| {
            let Some(session) = session else { return guard.dispel(&page) };
            let visit = session.clone();
            guard.after(CONFIRM_TIMEOUT, move |guard| guard.end_visit(&visit));
            guard.ask(Some(&session.clone()), "Page.getFrameTree", json!({}), move |guard, reply| {
                let frame = reply.unwrap_or_default()["frameTree"]["frame"].take();
                if let Some(target) = guard.targets.get_mut(&page) {
                    target.page.failed_from_protected = frame["unreachableUrl"].is_string();
                }
                match id_in(&frame, "unreachableUrl").or_else(|| id_in(&frame, "url")) {
                    Some(url) if guard.policy.refuses(&url) => guard.set_url(&page, &url),
                    Some(_) => {}
                    None => {
                        guard.targets.get_mut(&page).into_iter().for_each(|it| it.page.holds_protected = true)
                    }
                }
                guard.end_visit(&session);
                guard.ask(None, "Target.getTargetInfo", json!({ "targetId": page }), move |guard, reply| {
                    if let (Ok(mut reply), Some(target)) = (reply, guard.targets.get_mut(&page)) {
                        target.info = reply["targetInfo"].take();
                    }
                    guard.dispel(&page);
                });
            });
        });
    }

    /// A tab's description does not name its page, but auto-attach on it does.
    fn find_page_of_tab(&mut self, id: &str) {
        self.doubt(id);
        let tab = id.to_owned();
        self.visit(id, move |guard, session| {
            let Some(session) = session else { return guard.dispel(&tab) };
            let params = json!({ "autoAttach": true, "waitForDebuggerOnStart": false, "flatten": true });
            guard.ask(Some(&session.clone()), "Target.setAutoAttach", params, move |guard, _| {
                guard.end_visit(&session);
                guard.dispel(&tab);
            });
        });
    }

    pub(super) fn doubt(&mut self, id: &str) {
        if let Some(target) = self.targets.get_mut(id) {
            target.doubts += 1;
        }
    }

    pub(super) fn dispel(&mut self, id: &str) {
        if let Some(target) = self.targets.get_mut(id) {
            target.doubts = target.doubts.saturating_sub(1);
        }
        self.refresh(id);
    }

    fn judge_opener(&mut self, id: &str) {
        let Some(opener) = self.targets.get(id).and_then(Target::opener_id) else { return };
        let verdict = if !self.targets.contains_key(&opener) {
            Opener::UNKNOWN
        } else if self.frames.is_in_extension(&self.policy, text(&self.targets[id].info, "openerFrameId")) {
            Opener::PROTECTED
        } else if self.is_reached(&opener) || self.sight(&opener) == Sight::Visible {
            Opener::UNPROTECTED
        } else {
            Opener::PROTECTED
        };
        if let Some(target) = self.targets.get_mut(id) {
            target.page.opener = Some(verdict);
        }
    }

    /// The targets that were there at the start come in no order, so a popup may precede its opener.
    pub(super) fn judge_openers(&mut self) {
        for id in self.targets.keys().cloned().collect::<Vec<_>>() {
            self.judge_opener(&id);
            self.refresh(&id);
        }
    }

    pub(super) fn forget_target(&mut self, id: &str) {
        let top = self.top_of(id).map(String::from);
        for session in self.sessions_on(id) {
            self.cut(&session, &Denial::no_session());
        }
        if self.is_reached(id) && top.as_deref() == Some(id) {
            self.frames.retire_page(id);
        }
        let Some(target) = self.targets.remove(id) else { return };
        if let Some(watch) = target.watch {
            self.end_watch(&watch.session);
        }
        self.announce(id);
        for orphan in self
            .targets
            .iter()
            .filter(|(_, it)| it.parent.as_deref() == Some(id))
            .map(|it| it.0.clone())
            .collect::<Vec<_>>()
        {
            self.refresh(&orphan);
        }
        self.refresh(&top.unwrap_or_default());
    }

    /// Acts on the present verdict for a target and for all that shares its page.
    pub(super) fn refresh(&mut self, id: &str) {
        self.stirred = true;
        let family = self.top_of(id).map_or_else(|| vec![id.to_owned()], |top| self.family(top));
        for member in &family {
            if self.sight(member) == Sight::Hidden {
                self.cut_off(member, &self.hidden(member));
            }
        }
        self.tend_watch(&family[0]);
        for member in &family {
            self.announce(member);
            if self.sight(member) == Sight::Visible {
                self.attach_missed(member);
            }
        }
    }
}
