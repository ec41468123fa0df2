//! Paused requests, from the browser's `Fetch`, from a watch's, or from a client's own.

use serde_json::{Value, json};

use super::targets::{Grip, Kind};
use super::{Guard, text};

/// What Chromium asks for in a navigation, less the formats that come and go.
const DOCUMENT_ACCEPT: &str = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";

pub struct Paused {
    session: Option<String>,
    id: String,
    pub url: String,
    /// For a navigation, its loader id.
    pub network_id: String,
    headers: Value,
}

impl Paused {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?.1.as_str()
    }
}

impl Guard {
    /// Answers a request that `session` has paused. Only the browser's session has no `target`.
    pub(super) fn request_paused(&mut self, session: Option<&str>, target: Option<&str>, params: &Value) {
        let request = &params["request"];
        let paused = Paused {
            session: session.map(Into::into),
            id: text(params, "requestId").into(),
            url: text(request, "url").into(),
            network_id: text(params, "networkId").into(),
            headers: request["headers"].clone(),
        };
        // A site worker's requests carry its target id in place of a frame's.
        let frame = text(params, "frameId");
        let owner = target.or(self.frames.page_of(frame)).unwrap_or(frame);
        let refused = self.policy.refuses(&paused.url);
        let Some(top) = self.top_of(owner).map(String::from) else {
            let orphaned = target.is_some() || self.frames.is_retired(frame);
            return if refused && orphaned { self.block(&paused) } else { self.allow(&paused) };
        };
        let is_document = text(params, "resourceType") == "Document";
        let is_navigation = is_document && frame == top && self.targets[&top].kind == Kind::Page;
        match self.grip(&top) {
            Grip::Leaving(Some(loader)) if is_navigation && *loader == paused.network_id => {
                self.continue_for_person(&top, &paused);
            }
            _ if !refused => self.allow(&paused),
            Grip::Free | Grip::Releasing => {
                // Arming waits for any other page's navigation to end, and so sees where it led.
                if is_navigation && self.targets[&top].fresh {
                    self.set_url(&top, &paused.url);
                    self.refresh(&top);
                }
                self.allow(&paused);
            }
            _ if is_navigation => self.judge_navigation(&top, paused),
            // The protected page's first requests can overtake the news that it has committed.
            Grip::Leaving(Some(_))
                if paused.header("referer").is_some_and(|it| self.policy.names_refused(it)) =>
            {
                self.allow(&paused);
            }
            _ if !is_document && self.frames.is_in_extension(&self.policy, frame) => self.allow(&paused),
            _ => self.block(&paused),
        }
    }

    fn allow(&mut self, paused: &Paused) {
        self.tell(paused.session.as_deref(), "Fetch.continueRequest", json!({ "requestId": paused.id }));
    }

    /// An aborted navigation leaves the tab where it was, with no error page.
    pub(super) fn block(&mut self, paused: &Paused) {
        let params = json!({ "requestId": paused.id, "errorReason": "Aborted" });
        self.tell(paused.session.as_deref(), "Fetch.failRequest", params);
        if let Err(denial) = self.policy.check_url(&paused.url) {
            self.record(None, "request", &denial);
        }
    }

    /// The clients' header overrides went into the request when it began, so they are taken out again.
    pub(super) fn continue_for_person(&mut self, page: &str, paused: &Paused) {
        let Some(uncached) = self.navigations(page).filter(|it| it.shaped).map(|it| it.uncached) else {
            return self.allow(paused);
        };
        let headers = [
            ("Accept", DOCUMENT_ACCEPT),
            ("Upgrade-Insecure-Requests", "1"),
            ("User-Agent", text(&self.version, "userAgent")),
        ];
        // With the cache off the browser adds these later, unless they are there already.
        let blanks = [("Pragma", ""), ("Cache-Control", "")].into_iter().filter(|_| uncached);
        let headers = headers.into_iter().chain(blanks);
        let headers: Vec<_> = headers.map(|(name, value)| json!({ "name": name, "value": value })).collect();
        let params = json!({ "requestId": paused.id, "headers": headers });
        self.tell(paused.session.as_deref(), "Fetch.continueRequest", params);
    }
}
