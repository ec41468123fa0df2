//! Merging into Chromium's JSON prefs. What is not edited keeps its exact text.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use browser_almanac::model::SiteListKind;
use browser_almanac::plan::PrefEdit;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use crate::{Error, files};

/// From 1601, where Chromium's clock starts, to 1970.
const EPOCH_GAP_MICROS: u128 = 11_644_473_600_000_000;

/// Makes the edits. If any file cannot take its own, none is written.
pub fn merge(dir: &Path, edits: &[PrefEdit]) -> Result<(), Error> {
    let mut by_file = BTreeMap::<PathBuf, Vec<&PrefEdit>>::new();
    for edit in edits {
        by_file.entry(dir.join(edit.file.iter().collect::<PathBuf>())).or_default().push(edit);
    }
    let mut changed = Vec::new();
    for (path, edits) in by_file {
        let old = files::read_if_present(&path)?;
        let new = edited(old.as_deref().unwrap_or("{}"), &edits);
        let new = new.map_err(|problem| Error::Prefs { path: path.clone(), problem })?;
        if old.as_ref() != Some(&new) {
            changed.push((path, new));
        }
    }
    changed.iter().try_for_each(|(path, json)| files::replace(path, json))
}

fn edited(json: &str, edits: &[&PrefEdit]) -> Result<String, String> {
    let mut root =
        RawValue::from_string(json.to_owned()).map_err(|error| format!("it is not JSON ({error})"))?;
    for edit in edits {
        root = apply(Some(&root), &edit.path, edit)
            .map_err(|_| format!("it has another kind of value on the way to {}", edit.path.join(".")))?;
    }
    Ok(root.get().to_owned())
}

fn apply(node: Option<&RawValue>, path: &[String], edit: &PrefEdit) -> serde_json::Result<Box<RawValue>> {
    let text = node.map(RawValue::get).filter(|text| *text != "null");
    let Some((key, rest)) = path.split_first() else { return to_raw_value(&new_value(text, edit)?) };
    let mut object: BTreeMap<String, &RawValue> = serde_json::from_str(text.unwrap_or("{}"))?;
    let child = apply(object.get(key).copied(), rest, edit)?;
    object.insert(key.clone(), &child);
    to_raw_value(&object)
}

fn new_value(old: Option<&str>, edit: &PrefEdit) -> serde_json::Result<Value> {
    Ok(match &edit.add_to {
        None => edit.value.clone(),
        Some(kind) if *kind == SiteListKind::CHROME_TIME_MAP => {
            let mut sites: serde_json::Map<_, _> = serde_json::from_str(old.unwrap_or("{}"))?;
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() + EPOCH_GAP_MICROS;
            sites.entry(edit.value.as_str().unwrap_or_default()).or_insert(json!(now.to_string()));
            sites.into()
        }
        Some(_) => {
            let mut sites: Vec<Value> = serde_json::from_str(old.unwrap_or("[]"))?;
            if !sites.contains(&edit.value) {
                sites.push(edit.value.clone());
            }
            sites.into()
        }
    })
}
