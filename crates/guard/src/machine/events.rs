//! The browser's events on clients' sessions.

use super::{Guard, text};
use crate::Output;
use crate::denial::Denial;
use crate::redact::redact;
use crate::table::event_filter;
use crate::wire::Message;

impl Guard {
    pub(super) fn filter_event(&mut self, mut message: Message) {
        let Some(filter) = event_filter(message.method()) else { return };
        let Some(session) = message.session().map(String::from) else { return };
        let Some(client) = self.sessions.get(&session).map(|it| it.client) else { return };
        let redacted = redact(&self.policy, filter, message.text());
        if !self.screen_event(&session, &mut message, redacted.is_some())
            || !self.sessions.contains_key(&session)
        {
            return;
        }
        if let Some(text) =
            if message.is_edited() { redact(&self.policy, filter, message.text()) } else { redacted }
        {
            message.set_text(text);
        }
        let named = self.is_named(&session);
        self.outputs.push_back(Output::Client(client, message.into_text(None, named)));
    }

    /// Acts on an event, and says whether to pass it on. It is `suspect` if it names a refused URL.
    fn screen_event(&mut self, session: &str, message: &mut Message, suspect: bool) -> bool {
        match message.method().split_once('.').unwrap_or_default() {
            ("Network", _) => self.screen_network_event(session, message, suspect),
            ("Fetch", _) => self.screen_paused_request(session, message),
            ("Runtime", _) => self.screen_runtime_event(session, message),
            ("Debugger", _) => self.screen_debugger_event(session, message),
            ("Page", _) => self.screen_page_event(session, message),
            // A renderer reports the storage of every page that it hosts.
            ("DOMStorage", _) => self.check_storage_id(&message.payload()["storageId"]).is_ok(),
            ("Target", "attachedToTarget") => {
                self.admit(session, message.payload());
                false
            }
            ("Target", _) => {
                self.forget_session(text(&message.payload(), "sessionId"), &Denial::no_session());
                false
            }
            _ => true,
        }
    }

    fn screen_page_event(&mut self, session: &str, message: &mut Message) -> bool {
        let Some(target) = self.target_of(session) else { return false };
        match message.method() {
            // The watch hears of it too, but not always first.
            "Page.frameNavigated" => {
                let frame = &message.payload()["frame"];
                let refused = self.policy.refuses(text(frame, "url"));
                if refused {
                    self.take_document(&target, frame);
                }
                !refused
            }
            // A client would wait for the frame's own session, which it will never get.
            "Page.frameDetached" => {
                let mut params = message.payload();
                if self
                    .top(&target)
                    .is_some_and(|top| top.page.extension_frames.contains(text(&params, "frameId")))
                {
                    params["reason"] = "remove".into();
                    message.set_payload(&params);
                }
                true
            }
            "Page.screencastFrame" => self.screen_screencast_frame(session, &target, message),
            "Page.downloadWillBegin" | "Page.downloadProgress" => self.screen_page_download(session, message),
            _ => true,
        }
    }
}
