//! Telling the person's navigations from a client's or a page's, and giving the tab up to the person.

use std::mem;

use serde_json::{Value, json};

use super::interception::Paused;
use super::targets::Grip;
use super::{Guard, id_in, text};
use crate::denial::Denial;
use crate::policy::is_web;

/// What is known of who is steering a page's main frame.
#[derive(Default)]
pub struct Navigations {
    /// Clients' navigation commands that have no answer yet.
    pub commands: usize,
    /// The URL that a page last asked for, until a navigation starts. Some never do.
    requested: Option<String>,
    /// Whether a page opened it and it has loaded nothing yet.
    pub popup: bool,
    current: Option<Navigation>,
    /// Why the latest navigation was stopped.
    pub refusal: Option<Denial>,
    /// Whether a client has changed the headers of its requests.
    pub shaped: bool,
    /// Whether a client has turned its cache off.
    pub uncached: bool,
    /// Whether the person's was the latest navigation.
    pub by_person: bool,
}

struct Navigation {
    loader: String,
    url: String,
    starter: Starter,
    /// The ids under which clients have paused it.
    paused_as: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Starter {
    Person,
    /// A client, a page, or the history, where script and the Back button look alike.
    Other,
    /// Nobody is known to have asked for it, and the browser has yet to say whether it began it.
    Unsure,
}

impl Navigations {
    /// Whether a description of the page could give this URL before it has committed.
    pub fn may_be_pending(&self, url: &str) -> bool {
        self.popup || self.current.as_ref().is_some_and(|it| it.url == url)
    }

    /// A client's interception has paused the request of the navigation with this loader id.
    pub fn intercepted(&mut self, request: &str, loader: &str) {
        if let Some(navigation) = self.current.as_mut().filter(|it| it.loader == loader) {
            navigation.paused_as.push(request.into());
        }
    }

    /// The page has put `url` in the address bar itself, so its showing there proves nothing.
    pub fn rewritten_to(&mut self, url: &str) {
        if let Some(navigation) = self.current.as_mut().filter(|it| it.url == url) {
            navigation.starter = Starter::Other;
        }
    }

    /// A client has changed or answered a request, so where its navigation leads is the client's doing.
    pub fn taint(&mut self, request: &str) {
        if let Some(navigation) =
            self.current.as_mut().filter(|it| it.paused_as.iter().any(|id| id == request))
        {
            navigation.starter = Starter::Other;
        }
    }
}

impl Guard {
    pub(super) fn navigations(&mut self, id: &str) -> Option<&mut Navigations> {
        Some(&mut self.top_mut(id)?.page.navigations)
    }

    /// A page asks for a navigation. The frame may be in another tab.
    pub(super) fn navigation_requested(&mut self, target: &str, params: &Value) {
        let (frame, url) = (text(params, "frameId"), text(params, "url"));
        if text(params, "disposition") != "currentTab" {
            return self.expect_tab(target, Some(url));
        }
        if let Some(page) = self.targets.get_mut(frame) {
            let navigations = &mut page.page.navigations;
            navigations.requested = Some(url.into());
            navigations.by_person = false;
        }
    }

    pub(super) fn navigation_started(&mut self, page: &str, params: &Value) {
        let (url, loader, kind) =
            (text(params, "url"), text(params, "loaderId"), text(params, "navigationType"));
        let refused = self.policy.refuses(url);
        let Some(target) = self.targets.get_mut(page) else { return };
        let known = &mut target.page.navigations;
        let repeated = known.current.as_ref().is_some_and(|it| it.loader == loader);
        if repeated || matches!(kind, "sameDocument" | "historySameDocument") {
            return;
        }
        // A client's command never starts at a refused URL.
        let commanded = known.commands > 0 && !refused;
        let by_page = known.requested.take().is_some_and(|it| it == url) || known.popup;
        let is_other = commanded || by_page || kind != "differentDocument" || target.url == url;
        let starter = if is_other { Starter::Other } else { Starter::Unsure };
        known.current =
            Some(Navigation { loader: loader.into(), url: url.into(), starter, paused_as: Vec::new() });
        known.by_person = false;
        match (refused && !is_web(url), is_other) {
            // Interception never sees these, so there is no time to ask.
            (true, true) => self.turn_back(page),
            (true, false) => self.hand_over(page, loader),
            (false, true) => {}
            (false, false) => self.find_starter(page.into(), loader.into()),
        }
    }

    /// A service worker or a download link can start a navigation unannounced. The browser shows a
    /// pending URL only if it began the navigation itself.
    fn find_starter(&mut self, page: String, loader: String) {
        self.ask(None, "Target.getTargetInfo", json!({ "targetId": page }), move |guard, reply| {
            let Some(known) = guard.navigations(&page) else { return };
            let unsure =
                known.current.as_mut().filter(|it| it.loader == loader && it.starter == Starter::Unsure);
            let Some(navigation) = unsure else { return };
            known.by_person = reply.is_ok_and(|reply| text(&reply["targetInfo"], "url") == navigation.url);
            navigation.starter = if known.by_person { Starter::Person } else { Starter::Other };
        });
    }

    /// A held page's main frame requests a refused URL.
    pub(super) fn judge_navigation(&mut self, page: &str, paused: Paused) {
        let refusal = self.policy.check_url(&paused.url).err();
        let Some(known) = self.navigations(page) else { return self.block(&paused) };
        match known.current.as_ref().filter(|it| it.loader == paused.network_id).map(|it| it.starter) {
            Some(Starter::Person) => {
                self.hand_over(page, &paused.network_id);
                self.continue_for_person(page, &paused);
            }
            Some(Starter::Unsure) => {
                let page = page.to_owned();
                self.round_trip(move |guard| guard.judge_navigation(&page, paused));
            }
            _ => {
                known.refusal = refusal;
                self.block(&paused);
            }
        }
    }

    /// Detaches the clients, and lifts what would hamper the protected page.
    fn hand_over(&mut self, page: &str, loader: &str) {
        if self.leave(page, Some(loader.into())) {
            self.navigations(page).into_iter().for_each(|it| it.by_person = true);
            self.tell_watch(page, "Network.disable", json!({}));
        }
    }

    /// A page is heading for a refused URL that interception cannot stop. Stopping it may come too
    /// late, so the clients are detached as well.
    pub(super) fn turn_back(&mut self, page: &str) {
        if self.leave(page, None) {
            self.tell_watch(page, "Page.stopLoading", json!({}));
        }
    }

    fn leave(&mut self, page: &str, loader: Option<String>) -> bool {
        let reached = self.is_reached(page);
        if reached {
            self.set_grip(page, Grip::Leaving(loader));
        }
        reached
    }

    /// A navigation that ends without a document, as a download does, leaves the page as it was.
    pub(super) fn navigation_ended(&mut self, page: &str) {
        if matches!(self.grip(page), Grip::Leaving(_)) {
            for (method, params) in self.network_commands() {
                self.tell_watch(page, method, params);
            }
            self.set_grip(page, Grip::Held);
        }
    }

    /// A reached page has a new document. Says whether the page stays held.
    pub(super) fn page_committed(&mut self, page: &str, frame: &Value) -> bool {
        let unattended = self.family(page).iter().all(|member| self.sessions_on(member).is_empty())
            && self.linked_pages(page).iter().all(|linked| !self.is_reached(linked));
        let Some(target) = self.targets.get_mut(page) else { return false };
        let known = &mut target.page.navigations;
        let by_person = known
            .current
            .take_if(|it| it.loader == text(frame, "loaderId"))
            .is_some_and(|it| it.starter == Starter::Person);
        (known.requested, known.popup) = (None, false);
        target.fresh = false;
        let url = id_in(frame, "unreachableUrl").unwrap_or_else(|| text(frame, "url").into());
        if matches!(target.grip, Grip::Leaving(_)) || mem::take(&mut target.page.withheld) {
            self.set_url(page, &url);
            self.release(page);
        } else if by_person && unattended && is_web(&url) {
            // Whatever a client left in the old document went with it.
            self.set_url(page, &url);
            self.set_free(page);
        }
        self.is_reached(page)
    }

    /// Detaches the clients, then the guard. The page may be stopped in the backstop, and must not go
    /// on until its renderer has dropped the clients' scripts: an answer from it proves that.
    pub(super) fn release(&mut self, page: &str) {
        if !self.is_reached(page) {
            return self.refresh(page);
        }
        self.set_grip(page, Grip::Releasing);
        let mut watches: Vec<_> = self
            .family(page)
            .iter()
            .filter(|id| *id == page || self.has_backstop(id))
            .filter_map(|id| self.watch_session(id))
            .collect();
        watches.reverse();
        self.free_after_answers(page.into(), watches);
    }

    fn free_after_answers(&mut self, page: String, mut watches: Vec<String>) {
        let Some(watch) = watches.pop() else { return self.set_free(&page) };
        self.ask(Some(&watch), "Page.getFrameTree", json!({}), |guard, _| {
            guard.free_after_answers(page, watches)
        });
    }

    fn set_free(&mut self, page: &str) {
        self.drop_watch(page);
        self.frames.release_page(page);
        if let Some(target) = self.targets.get_mut(page) {
            let old = &target.page.navigations;
            target.page.navigations = Navigations { commands: old.commands, ..Navigations::default() };
            target.page.extension_frames.clear();
            target.page.unreachable = None;
        }
        self.set_grip(page, Grip::Free);
    }

    fn set_grip(&mut self, page: &str, grip: Grip) {
        if let Some(target) = self.targets.get_mut(page) {
            target.grip = grip;
        }
        self.refresh(page);
    }

    pub(super) fn tell_watch(&mut self, id: &str, method: &str, params: Value) {
        if let Some(session) = self.watch_session(id) {
            self.tell(Some(&session), method, params);
        }
    }
}
