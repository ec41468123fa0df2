//! Looks for the settings that the guard would have launched the browser with.

use serde_json::json;

use super::targets::Kind;
use super::{Guard, text};
use crate::Output;
use crate::wire::Message;

impl Guard {
    pub(super) fn audit_features(&mut self) {
        let Some(features) = self.audit.as_ref().map(|it| it.disabled_features.clone()) else { return };
        self.ask(None, "SystemInfo.getInfo", json!({}), move |guard, reply| {
            let reply = reply.unwrap_or_default();
            // Of a repeated flag the last counts.
            let lists = text(&reply, "commandLine")
                .split([' ', '"'])
                .filter_map(|it| it.split_once("disable-features="));
            let disabled: Vec<_> =
                { lists }.next_back().map(|(_, list)| list.split(',').collect()).unwrap_or_default();
            for feature in features.iter().filter(|feature| !disabled.contains(&feature.as_str())) {
                guard.outputs.push_back(Output::Warning(format!(
                    "the browser was not started with the feature {feature} disabled, so a page can \
                     return without a request; only the history reset and the backstop cover that"
                )));
            }
        });
    }

    /// CDP cannot read a pref, but any page can say whether preloading is off.
    pub(super) fn audit_preloading(&mut self, id: &str) {
        if self.audit.is_some() && self.targets.get(id).is_some_and(|target| target.kind == Kind::Page) {
            self.tell_watch(id, "Preload.enable", json!({}));
            self.tell_watch(id, "Preload.disable", json!({}));
        }
    }

    pub(super) fn preloading_reported(&mut self, message: &Message) {
        let Some(settings) = self.audit.take().filter(|_| message.payload()["disabledByPreference"] != true)
        else {
            return;
        };
        let prefs: Vec<_> =
            settings.prefs.iter().map(|pref| format!("{}={}", pref.path.join("."), pref.value)).collect();
        self.outputs.push_back(Output::Warning(format!(
            "the browser preloads pages, so a client can have it prefetch a protected URL; turn that off \
             in its settings, or set the pref {}",
            prefs.join(" and ")
        )));
    }
}
