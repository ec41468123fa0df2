//! The browser's replies to clients' commands.

use serde_json::Value;

use super::calls::Forwarded;
use super::{Guard, id_in, text};
use crate::denial::{Checked, Denial};
use crate::redact::redact;
use crate::table::Rule;
use crate::wire::Message;

impl Guard {
    pub(super) fn filter_reply(&mut self, call: Forwarded, mut message: Message) {
        if !self.sessions.contains_key(&call.caller.session) {
            return self.abandon(call, &Denial::no_session());
        }
        if let Some(page) = call.subject.as_ref().filter(|_| call.row.rule == Rule::Navigate) {
            self.navigation_answered(page);
        }
        if message.session().is_none() {
            return self.reply(&call.caller, Err(Denial::no_session()));
        }
        if message.is_error() {
            self.unpin_error(&call, &mut message);
        } else if let Err(denial) = self.apply_reply_rule(&call, &mut message) {
            return self.refuse(&call.caller, call.row.method, denial);
        }
        if let Some(text) = redact(&self.policy, call.row.reply, message.text()) {
            message.set_text(text);
        }
        self.pass_if_unwitnessed(call, message);
    }

    /// Ends a command whose session has ended.
    pub(super) fn abandon(&mut self, call: Forwarded, denial: &Denial) {
        // The navigation may be about to start still, and must not pass for the person's.
        if let Some(page) = call.subject.filter(|_| call.row.rule == Rule::Navigate) {
            self.round_trip(move |guard| guard.navigation_answered(&page));
        }
        self.reply(&call.caller, Err(denial.clone()));
    }

    fn apply_reply_rule(&mut self, call: &Forwarded, message: &mut Message) -> Checked {
        let (client, session) = (call.caller.client, call.caller.session.as_str());
        let subject = call.subject.as_deref().unwrap_or_default();
        match call.row.rule {
            Rule::ListTargets => edit_list(message, "targetInfos", |info| {
                let visible = self.check_target(client, text(info, "targetId")).is_ok();
                self.make_presentable(client, info);
                visible
            }),
            Rule::DescribeTarget => {
                let mut result = message.payload();
                if text(&result["targetInfo"], "type") != "browser" {
                    self.check_target(client, text(&result["targetInfo"], "targetId"))?;
                    self.make_presentable(client, &mut result["targetInfo"]);
                    message.set_payload(&result);
                }
            }
            // The session was let go when it was announced, if its target had become hidden by then.
            Rule::Attach if !self.sessions.contains_key(text(&message.payload(), "sessionId")) => {
                return Err(self.policy.protected());
            }
            Rule::CreateContext => {
                self.contexts.claim(text(&message.payload(), "browserContextId").into(), client)
            }
            Rule::DisposeContext => {
                self.contexts.forget(subject);
                self.downloads.forget_context(subject);
            }
            Rule::ListContexts => edit_list(message, "browserContextIds", |context| {
                self.check_context(client, context.as_str().unwrap_or_default()).is_ok()
            }),
            Rule::FindWindow => {
                self.clients
                    .entry(client)
                    .and_modify(|it| it.windows.extend(message.payload()["windowId"].as_i64()));
            }
            Rule::ReadCookies => {
                edit_list(message, "cookies", |cookie| self.policy.check_cookie(cookie).is_ok())
            }
            Rule::Navigate if message.text().contains(r#""errorText":"net::ERR_ABORTED""#) => {
                self.navigations(subject).and_then(|it| it.refusal.take()).map_or(Ok(()), Err)?;
            }
            // A PDF that is returned whole has no stream, and is not worth parsing.
            Rule::OpenStream if message.text().len() < 1024 => {
                let result = message.payload();
                let handle =
                    id_in(&result, "stream").or_else(|| Some(format!("blob:{}", id_in(&result, "uuid")?)));
                self.clients
                    .entry(client)
                    .and_modify(|it| handle.into_iter().for_each(|id| it.streams.insert(id)));
            }
            Rule::CreateWorld => {
                let world = message.payload()["executionContextId"].as_i64();
                self.sessions
                    .entry(session.into())
                    .and_modify(|it| world.into_iter().for_each(|id| it.worlds.grant(id)));
            }
            // A new process numbers its scripts afresh, so the id may have changed hands meanwhile.
            Rule::ReadScript
                if !self.sessions[session].debugger.as_ref().is_some_and(|it| it.shows_script(subject)) =>
            {
                return Err(self.policy.protected());
            }
            _ => {}
        }
        Ok(())
    }
}

/// Keeps the items of a list in the payload that `keep` accepts, as it leaves them.
pub fn edit_list(message: &mut Message, key: &str, keep: impl FnMut(&mut Value) -> bool) {
    let mut payload = message.payload();
    if let Some(list) = payload.get_mut(key).and_then(Value::as_array_mut) {
        list.retain_mut(keep);
    }
    message.set_payload(&payload);
}
