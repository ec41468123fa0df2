//! Just enough of a browser to answer the guard: pages, sessions, and `{}` for the rest.
//!
//! The guard's session on the page `A` is `watch-A`. The first client's root is `root1`, and its
//! session on that page is `root1-A`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

#[derive(Default)]
pub struct FakeBrowser {
    /// Each target's description.
    pub targets: BTreeMap<String, Value>,
    /// Results that replace the usual ones, by method. One with a `code` is an error.
    pub answers: BTreeMap<String, Value>,
    roots: usize,
}

impl FakeBrowser {
    /// The events for a new target. It is a page unless `extra` says otherwise.
    pub fn open(&mut self, id: &str, url: &str, waiting: bool, extra: &Value) -> Vec<Value> {
        let mut info = json!({ "targetId": id, "type": "page", "title": url, "url": url });
        for (key, value) in extra.as_object().into_iter().flatten() {
            info[key] = value.clone();
        }
        self.targets.insert(id.into(), info.clone());
        let attached =
            json!({ "sessionId": format!("watch-{id}"), "targetInfo": info, "waitingForDebugger": waiting });
        vec![
            event("Target.targetCreated", None, json!({ "targetInfo": info })),
            event("Target.attachedToTarget", None, attached),
        ]
    }

    /// The events that a command causes, then its reply.
    pub fn answer(&mut self, command: &Value) -> Vec<Value> {
        let (method, params) = (command["method"].as_str().unwrap_or_default(), &command["params"]);
        let session = command["sessionId"].as_str();
        let own = session.and_then(|it| it.rsplit('-').next());
        let id = params["targetId"].as_str().or(own).unwrap_or_default();
        let info = self.targets.get(id).cloned().unwrap_or_default();
        let mut messages = Vec::new();
        let result = match method {
            _ if self.answers.contains_key(method) => self.answers[method].clone(),
            "Target.attachToBrowserTarget" => {
                self.roots += 1;
                json!({ "sessionId": format!("root{}", self.roots) })
            }
            "Target.attachToTarget" => {
                let child = format!("{}-{id}", session.unwrap_or("watch"));
                messages.push(event(
                    "Target.attachedToTarget",
                    session,
                    json!({ "sessionId": child, "targetInfo": info }),
                ));
                json!({ "sessionId": child })
            }
            "Target.detachFromTarget" => {
                messages.push(event("Target.detachedFromTarget", session, params.clone()));
                json!({})
            }
            "Target.createTarget" => {
                let id = format!("N{}", self.targets.len());
                messages = self.open(&id, params["url"].as_str().unwrap_or_default(), true, &Value::Null);
                json!({ "targetId": id })
            }
            "Target.getTargets" => json!({ "targetInfos": self.targets.values().collect::<Vec<_>>() }),
            "Target.getTargetInfo" => json!({ "targetInfo": info }),
            "Page.getFrameTree" => json!({ "frameTree": { "frame": { "id": id, "url": info["url"] } } }),
            _ => json!({}),
        };
        let key = if result.get("code").is_some() { "error" } else { "result" };
        messages.push(addressed(json!({ "id": command["id"], key: result }), session));
        messages
    }
}

pub fn event(method: &str, session: Option<&str>, params: Value) -> Value {
    addressed(json!({ "method": method, "params": params }), session)
}

pub fn addressed(mut message: Value, session: Option<&str>) -> Value {
    if let Some(session) = session {
        message["sessionId"] = session.into();
    }
    message
}
