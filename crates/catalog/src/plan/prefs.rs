//! The changes to a Chromium profile's prefs.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::flags::Flag;
use super::{LaunchRules, Options, PlanError, Refusal};
use crate::Catalog;
use crate::model::{Pref, Segments, SiteListKind};

/// One change to a JSON file of prefs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PrefEdit {
    /// The file, under the user-data dir.
    pub file: Segments,
    /// The pref's keys, outermost first.
    pub path: Segments,
    /// What to store.
    pub value: Value,
    /// If present, the pref is a set of sites of this kind, and `value` is added to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub add_to: Option<SiteListKind>,
}

pub(super) fn edits(
    catalog: &Catalog,
    options: &Options,
    flags: &[Flag],
    with_seven: bool,
) -> Result<Vec<PrefEdit>, PlanError> {
    let (rules, seven) = (LaunchRules::of(catalog).chromium(), &catalog.seven);
    let mut preferences = rules.preferences.clone();
    let chosen = flags.iter().find(|flag| flag.matches(&rules.profile_directory_flag));
    if let (Some(Flag { name, value: Some(folder), .. }), Some(first)) = (chosen, preferences.first_mut()) {
        if matches!(folder.as_str(), "" | "." | "..") || folder.contains(['/', '\\', ':']) {
            let message = format!("{name}={folder:?} is not a folder's name; for a path use --user-data-dir");
            return Err(Refusal::BAD_VALUE.because(message));
        }
        first.clone_from(folder);
    }

    let set = |file: &Segments, pref: &Pref| PrefEdit {
        file: file.clone(),
        path: pref.path.clone(),
        value: pref.value.clone(),
        add_to: None,
    };
    let mut edits = Vec::new();
    if with_seven {
        edits.extend(seven.prefs.iter().map(|pref| set(&rules.local_state, pref)));
        edits.extend(seven.clean_exit.iter().map(|pref| set(&preferences, pref)));
        edits.extend(seven.discard_exceptions.iter().map(|sites| PrefEdit {
            file: preferences.clone(),
            path: sites.path.clone(),
            value: seven.site_pattern.as_str().into(),
            add_to: Some(sites.kind.clone()),
        }));
    }
    edits.extend(options.local_state.iter().map(|pref| set(&rules.local_state, pref)));
    edits.extend(options.preferences.iter().map(|pref| set(&preferences, pref)));
    if edits.iter().any(|edit| edit.path.is_empty()) {
        return Err(Refusal::BAD_VALUE.because("a pref has an empty path; give its keys, outermost first"));
    }
    Ok(edits)
}
