//! Setting Gecko's prefs, as marked lines of `user.js`. The person's own lines stay.

use std::path::Path;

use browser_almanac::model::GeckoLaunch;
use serde_json::{Map, Value};

use crate::{Error, files};

const MARK: &str = " // set by almanac";

pub fn merge(dir: &Path, rules: &GeckoLaunch, prefs: &Map<String, Value>) -> Result<(), Error> {
    let (user_path, saved_path) = (dir.join(&rules.user_prefs), dir.join(&rules.saved_prefs));
    let old = files::read_if_present(&user_path)?.unwrap_or_default();
    let (ours, theirs): (Vec<_>, Vec<_>) =
        old.split_inclusive('\n').partition(|line| line.trim_end().ends_with(MARK));

    // Gecko saves what it read in user.js, so the last launch's proxy would outlive its line.
    let earlier: Vec<_> = ours.into_iter().filter_map(pref_name).collect();
    if let Some(saved) = files::read_if_present(&saved_path)? {
        let is_kept = |line: &&str| pref_name(line).is_none_or(|name| !earlier.contains(&name));
        let kept: String = saved.split_inclusive('\n').filter(is_kept).collect();
        if kept != saved {
            files::replace(&saved_path, &kept)?;
        }
    }

    let mut new = theirs.concat();
    if !new.is_empty() && !new.ends_with('\n') {
        new.push('\n');
    }
    new.extend(
        prefs.iter().map(|(name, value)| format!("user_pref({}, {value});{MARK}\n", Value::from(&**name))),
    );
    if new == old { Ok(()) } else { files::replace(&user_path, &new) }
}

fn pref_name(line: &str) -> Option<&str> {
    line.strip_prefix("user_pref(\"")?.split('"').next()
}
