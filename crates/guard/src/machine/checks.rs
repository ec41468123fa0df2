//! The checks that the method table names for parameters.

use std::path::Path;

use serde_json::Value;

use super::backstop::WORLD;
use super::calls::{Caller, Forwarded};
use super::{Guard, items, text};
use crate::denial::{Checked, Denial, code};
use crate::table::{Check, Rule};
use crate::wire::Params;

impl Guard {
    /// Drops the parameters that the table does not list, and checks the rest.
    pub(super) fn check_params(&self, call: &mut Forwarded, params: &mut Params) -> Checked {
        let row = call.row;
        params.keep(|name| row.params.iter().any(|(known, _)| *known == name));
        // Sessions share a world that has the same name.
        if ["worldName", "executionContextName"]
            .iter()
            .any(|name| params.text(name).is_some_and(|it| it == WORLD))
        {
            return Err(self.policy.refused("that world is the guard's"));
        }
        for &(name, check) in &row.params {
            let Some(check) = check.filter(|_| params.has(name)) else { continue };
            match (check, params.get(name)) {
                (_, Value::Null) if params.is_null(name) => params.remove(name),
                (Check::Files, files) => params.set(name, self.real_uploads(&files)?),
                (Check::DragData, data) => params.set(name, self.checked_drag_data(data)?),
                // The attachment waits for the verdict.
                (Check::Target, Value::String(_)) if row.rule == Rule::Attach => {}
                (check, value) => {
                    self.check(&call.caller, check, &value).unwrap_or_else(|| Err(Denial::invalid(name)))?
                }
            }
        }
        self.pin_world(call, params);
        Ok(())
    }

    /// `None` if the value has the wrong type.
    fn check(&self, caller: &Caller, check: Check, value: &Value) -> Option<Checked> {
        let (client, session) = (self.clients.get(&caller.client)?, self.sessions.get(&caller.session)?);
        let policy = &self.policy;
        let known = |is_known: bool, message: &str| {
            if is_known { Ok(()) } else { Err(Denial::new(code::INVALID_PARAMS, message)) }
        };
        let shown = |is_shown: bool| if is_shown { Ok(()) } else { Err(policy.protected()) };
        Some(match check {
            Check::Url => policy.check_url(value.as_str()?),
            Check::Urls => {
                let urls: Option<Vec<_>> = value.as_array()?.iter().map(Value::as_str).collect();
                urls?.into_iter().try_for_each(|url| policy.check_url(url))
            }
            Check::Origin => policy.check_origin(value.as_str()?),
            Check::StorageKey => policy.check_storage_key(value.as_str()?),
            Check::StorageId => self.check_storage_id(value),
            Check::Bucket => policy.check_storage_key(value["storageKey"].as_str()?),
            Check::CacheId => policy.check_storage_key(value.as_str()?.split('|').next()?),
            Check::Cookies => value.as_array()?.iter().try_for_each(|cookie| policy.check_cookie(cookie)),
            Check::Frame => self.check_frame(&caller.session, value.as_str()?),
            Check::Target => self.check_target(caller.client, value.as_str()?),
            Check::Context => self.check_context(caller.client, value.as_str()?),
            Check::Window => known(client.windows.contains(&value.as_i64()?), "Browser window not found"),
            Check::World => session.worlds.check(policy, value.as_i64()?),
            Check::UniqueWorld => session.worlds.check_unique(policy, value.as_str()?),
            Check::Object => session.worlds.check_object(policy, value.as_str()?),
            Check::Script => shown(
                session
                    .debugger
                    .as_ref()
                    .is_some_and(|it| it.shows_script(value.as_str().unwrap_or_default())),
            ),
            Check::CallFrame => shown(session.debugger.as_ref().is_some_and(|it| it.shows_call_frame(value))),
            Check::Stream => known(client.streams.contains(value.as_str()?), "Invalid stream handle"),
            Check::Request => shown(!session.sealed_requests.contains(value.as_str()?)),
            Check::PausedRequest => {
                known(session.paused_requests.contains(value.as_str()?), "Invalid InterceptionId.")
            }
            Check::Never
                if *value == false || *value == "" || value.as_array().is_some_and(Vec::is_empty) =>
            {
                Ok(())
            }
            Check::Never => Err(policy.protected().because("One of the parameters reaches round the guard.")),
            Check::Files | Check::DragData => return None,
        })
    }

    pub(super) fn check_storage_id(&self, id: &Value) -> Checked {
        let mut keys = ["securityOrigin", "storageKey"].into_iter().filter_map(|key| id[key].as_str());
        keys.try_for_each(|key| self.policy.check_storage_key(key))
    }

    /// A frame that the guard has not heard of is left to the browser, which looks in the session's own page.
    fn check_frame(&self, session: &str, frame: &str) -> Checked {
        let page = self.top_of_session(session);
        let Some(holder) = self.frames.page_of(frame).or(self.top_of(frame)) else { return Ok(()) };
        if page.as_deref() != Some(holder) {
            return Err(self.policy.protected());
        }
        let extensions = &self.targets[holder].page.extension_frames;
        if self.frames.lineage(frame).any(|frame| extensions.contains(frame)) {
            return Err(self.policy.extension_refusal("attach"));
        }
        Ok(())
    }

    fn real_uploads(&self, files: &Value) -> Checked<Vec<String>> {
        let real = |file: &Value| {
            let path = Path::new(file.as_str().ok_or_else(|| Denial::invalid("files"))?);
            let real = self.files.as_ref().map_or(Err("uploads are off".into()), |files| files.upload(path));
            let real = real.map_err(|cause| self.policy.refused(cause))?;
            real.into_os_string().into_string().map_err(|_| Denial::invalid("files"))
        };
        files.as_array().ok_or_else(|| Denial::invalid("files"))?.iter().map(real).collect()
    }

    /// A drop can upload a file, and the browser may open a dropped URL as if the person had typed it.
    fn checked_drag_data(&self, mut data: Value) -> Checked<Value> {
        if !data.is_object() {
            return Err(Denial::invalid("data"));
        }
        let words = items(&data, "items").flat_map(|item| text(item, "data").split_whitespace());
        words
            .filter(|word| self.policy.names_refused(word))
            .try_for_each(|url| self.policy.check_url(url))?;
        if !data["files"].is_null() {
            data["files"] = self.real_uploads(&data["files"])?.into();
        }
        Ok(data)
    }
}
