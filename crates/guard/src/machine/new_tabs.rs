//! Whose a new tab is: the person's, a client's own, or one that a held page opened.

use std::time::{Duration, Instant};

use browser_almanac::protected::Opener;
use serde_json::{Value, json};
use url::{Position, Url};

use super::calls::{Answer, Caller};
use super::{Guard, id_in, text};
use crate::ClientId;
use crate::denial::{Checked, Denial};
use crate::wire::Params;

const BLANK: &str = "about:blank";
/// How long after a Ctrl-click or a drop its tab may appear.
const EXPECTATION: Duration = Duration::from_secs(10);
const MAX_EXPECTED: usize = 1024;
/// How long `createTarget` waits for its page to commit, so that a list shows it at its URL.
const COMMIT_WAIT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct NewTabs {
    /// For each `createTarget` in flight, the blank pages that have appeared since and may be its.
    creations: Vec<(u64, Vec<String>)>,
    created: u64,
    expected: Vec<Expected>,
}

/// A tab that a held page is about to open without becoming its opener.
struct Expected {
    owner: Option<ClientId>,
    url: Option<String>,
    until: Instant,
}

impl Guard {
    pub(super) fn expect_tab(&mut self, source: &str, url: Option<&str>) {
        let owner = self.top(source).and_then(|top| top.page.owner);
        let expected = &mut self.new_tabs.expected;
        expected.retain(|it| it.until > self.now);
        if expected.len() >= MAX_EXPECTED {
            // Too many to tell apart, so the next tab counts whatever its URL.
            expected.truncate(MAX_EXPECTED - 1);
            return expected.push(Expected { owner, url: None, until: self.now + EXPECTATION });
        }
        expected.push(Expected { owner, url: url.and_then(comparable), until: self.now + EXPECTATION });
    }

    /// Holds a new page if a client is behind it.
    pub(super) fn place_new_page(&mut self, id: &str) {
        let target = &self.targets[id];
        let url = target.url.clone();
        if let Some(opener) = target.opener_id() {
            if self.is_reached(&opener) && target.page.opener == Some(Opener::UNPROTECTED) {
                self.adopt(id, self.top(&opener).and_then(|top| top.page.owner));
            }
        } else if url == BLANK && !self.new_tabs.creations.is_empty() {
            for (_, candidates) in &mut self.new_tabs.creations {
                candidates.push(id.into());
                self.targets.entry(id.into()).and_modify(|target| target.doubts += 1);
            }
        } else if let Some(expected) = self.take_expected(&url) {
            self.adopt(id, expected.owner);
            // Its navigation began before it could be armed, and a service worker might serve it.
            if let Err(denial) = self.policy.check_url(&url) {
                self.record(None, "request", &denial);
                self.tell(None, "Target.closeTarget", json!({ "targetId": id }));
            }
        }
    }

    fn take_expected(&mut self, url: &str) -> Option<Expected> {
        let url = comparable(url);
        let fits =
            |it: &Expected| it.until > self.now && (it.url.is_none() || url.is_none() || it.url == url);
        let index = self.new_tabs.expected.iter().position(fits)?;
        Some(self.new_tabs.expected.remove(index))
    }

    fn adopt(&mut self, id: &str, owner: Option<ClientId>) {
        self.hold(id);
        if let Some(target) = self.targets.get_mut(id) {
            target.page.owner = owner;
            target.page.navigations.popup = true;
        }
    }

    /// `Target.createTarget`: a tab made at its URL would start loading before it could be armed.
    pub(super) fn create_target(&mut self, caller: &Caller, params: &Params) -> Checked {
        let url = params.text("url").ok_or_else(|| Denial::invalid("url"))?;
        let mut params = params.to_value().ok_or_else(|| Denial::invalid("params"))?;
        params["url"] = BLANK.into();
        self.new_tabs.created += 1;
        let (creation, caller) = (self.new_tabs.created, caller.clone());
        self.new_tabs.creations.push((creation, Vec::new()));
        self.ask(None, "Target.createTarget", params, move |guard, reply| {
            let page = reply.as_ref().ok().and_then(|reply| id_in(reply, "targetId"));
            if let Some(target) = page.as_ref().and_then(|page| guard.targets.get_mut(page)) {
                target.page.owner = Some(caller.client);
            }
            page.iter().for_each(|page| guard.hold(page));
            let ours = guard.new_tabs.creations.extract_if(.., |(it, _)| *it == creation);
            for candidate in ours.flat_map(|(_, candidates)| candidates).collect::<Vec<_>>() {
                guard.dispel(&candidate);
            }
            match page.filter(|_| !url.is_empty() && url != BLANK) {
                Some(page) => guard.navigate_new_page(caller, page, url),
                None => guard.reply(&caller, reply),
            }
        });
        Ok(())
    }

    fn navigate_new_page(&mut self, caller: Caller, page: String, url: String) {
        self.when_attachable(caller.client, page.clone(), move |guard, verdict| {
            let reply: Answer = Ok(json!({ "targetId": page }));
            let Some(watch) = guard.watch_session(&page).filter(|_| verdict.is_ok()) else {
                return guard.reply(&caller, verdict.and(reply));
            };
            guard.navigation_commanded(&page);
            let id = page.clone();
            guard.ask(Some(&watch), "Page.navigate", json!({ "url": url }), move |guard, _| {
                guard.navigation_answered(&id);
            });
            let until = guard.now + COMMIT_WAIT;
            guard.after(COMMIT_WAIT, |_| {});
            let settled = move |guard: &Self| {
                let loading = guard.targets.get(&page).is_some_and(|target| {
                    let known = &target.page.navigations;
                    known.commands > 0 || (known.refusal.is_none() && text(&target.info, "url") == BLANK)
                });
                !loading || guard.now >= until
            };
            guard.when(settled, move |guard| guard.reply(&caller, reply));
        });
    }

    pub(super) fn navigation_commanded(&mut self, page: &str) {
        if let Some(known) = self.navigations(page) {
            known.commands += 1;
            known.refusal = None;
        }
    }

    pub(super) fn navigation_answered(&mut self, page: &str) {
        if let Some(known) = self.navigations(page) {
            known.commands = known.commands.saturating_sub(1);
        }
        self.stirred = true;
    }

    /// A link that is dropped on a page can open in a new tab.
    pub(super) fn expect_dropped_tab(&mut self, page: &str, data: &Value) {
        for item in
            super::items(data, "items").filter(|item| Url::parse(text(item, "data").trim()).is_ok()).take(1)
        {
            let is_list = text(item, "data").trim().contains('\n');
            self.expect_tab(page, Some(text(item, "data")).filter(|_| !is_list));
        }
    }
}

/// Enough of a URL to tell it from the person's, in a form that the renderer and the browser agree on.
fn comparable(url: &str) -> Option<String> {
    Url::parse(url)
        .ok()
        .map(|url| format!("{}:{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPort]))
}
