//! `Network` and `Fetch` on clients' sessions.

use serde_json::{Value, json};

use super::calls::Forwarded;
use super::cookies::{remove_header, sets_cookie};
use super::{Guard, text};
use crate::wire::{Message, Params};

impl Guard {
    pub(super) fn screen_network_event(
        &mut self,
        session: &str,
        message: &mut Message,
        suspect: bool,
    ) -> bool {
        let sealed =
            message.request_id().is_some_and(|id| self.sessions[session].sealed_requests.contains(id));
        match &message.method()["Network.".len()..] {
            // The client hears that a refused request began and how it ended, so that it does not wait.
            "loadingFailed" | "webSocketClosed" | "webSocketFrameError" => true,
            "requestWillBeSent" | "responseReceived" | "webSocketCreated" if suspect => {
                self.seal(session, message)
            }
            _ if sealed => false,
            "requestWillBeSentExtraInfo" => self.scrub_sent_cookies(message),
            "responseReceivedExtraInfo" => self.scrub_set_cookies(message),
            // These give the cookies that were sent, but not their domains.
            "webSocketWillSendHandshakeRequest" | "webSocketHandshakeResponseReceived" => {
                let mut params = message.payload();
                for path in ["/request/headers", "/response/requestHeaders"] {
                    params.pointer_mut(path).into_iter().for_each(|headers| remove_header(headers, "cookie"));
                }
                params.pointer_mut("/response/requestHeadersText").into_iter().for_each(|it| *it = "".into());
                message.set_payload(&params);
                true
            }
            _ => true,
        }
    }

    /// Shuts the client out of a request if it is for a refused URL. Says whether to pass the event on.
    fn seal(&mut self, session: &str, message: &mut Message) -> bool {
        let mut params = message.payload();
        let url = ["/request/url", "/response/url", "/url"]
            .into_iter()
            .find_map(|path| params.pointer(path)?.as_str());
        let Some(url) = url.filter(|url| self.policy.names_refused(url)).map(String::from) else {
            return params.is_object();
        };
        self.sessions
            .entry(session.into())
            .and_modify(|it| it.sealed_requests.insert(text(&params, "requestId")));
        if let Some(request) = params.get_mut("request").and_then(Value::as_object_mut) {
            request.retain(|key, _| key != "urlFragment" && !key.contains("ostData"));
            request.insert("headers".into(), json!({}));
        }
        message.set_payload(&params);
        !self.policy.is_extension(&url) && params["response"].is_null()
    }

    /// A client's own interception comes before the guard's, so it must not be shown what is refused.
    pub(super) fn screen_paused_request(&mut self, session: &str, message: &mut Message) -> bool {
        let mut params = message.payload();
        let (id, url) = (text(&params, "requestId").to_owned(), text(&params["request"], "url").to_owned());
        if self.policy.refuses(&url) {
            if message.method() == "Fetch.requestPaused" {
                self.request_paused(Some(session), self.target_of(session).as_deref(), &params);
            } else {
                let answer =
                    json!({ "requestId": id, "authChallengeResponse": { "response": "CancelAuth" } });
                self.tell(Some(session), "Fetch.continueWithAuth", answer);
            }
            return false;
        }
        if self.policy.shares_cookies(&url) {
            remove_header(&mut params["request"]["headers"], "cookie");
            if let Some(headers) = params.get_mut("responseHeaders").and_then(Value::as_array_mut) {
                headers.retain(|it| !sets_cookie(it) || !self.sets_refused_cookie(text(it, "value")));
            }
            message.set_payload(&params);
        }
        self.sessions.entry(session.into()).and_modify(|it| it.paused_requests.insert(&id));
        if text(&params, "resourceType") == "Document" {
            let page = self.top_of_session(session).unwrap_or_default();
            self.navigations(&page)
                .into_iter()
                .for_each(|it| it.intercepted(&id, text(&params, "networkId")));
        }
        params.is_object()
    }

    /// A client is answering a request that it paused.
    pub(super) fn note_answer(&mut self, call: &Forwarded, params: &Params) {
        let (session, id) = (&call.caller.session, params.text("requestId").unwrap_or_default());
        if ["url", "method", "postData", "headers", "responseCode", "responseHeaders"]
            .iter()
            .any(|it| params.has(it))
        {
            let page = self.top_of_session(session).unwrap_or_default();
            self.navigations(&page).into_iter().for_each(|it| it.taint(&id));
        }
    }
}
