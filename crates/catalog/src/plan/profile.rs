//! Which user-data dir a launch uses.

use super::request::Target;
use super::{PlanError, Refusal, Request};
use crate::{Catalog, Engine, Host, Paths};

pub(super) fn user_data_dir(
    catalog: &Catalog,
    host: &Host,
    request: &Request,
    target: &Target<'_>,
) -> Result<Option<String>, PlanError> {
    let (options, paths) = (&request.options, catalog.paths(host));
    let named = |name: &str| {
        if !catalog.is_profile_name(name) {
            return Err(Refusal::BAD_VALUE.because(format!(
                "--profile {name:?} is not a profile's name, which matches {}; for a path use --user-data-dir",
                catalog.profiles.name_pattern
            )));
        }
        let root = target.snap.map_or_else(|| paths.seven_profiles(), |snap| paths.snap_seven_profiles(snap));
        Ok(host.os().join(&root, [name]))
    };
    let dir = match (options.profile.as_deref(), &options.user_data_dir, options.temp_profile) {
        (None, None, true) => return Ok(Some(request.temp_dir.as_deref().unwrap_or("{profile}").to_owned())),
        (None, None, false) if target.engine == Engine::ELECTRON => return Ok(None),
        (None, None, false) => named(target.id)?,
        (Some(Paths::SIX_PROFILE_NAME), None, false) => paths.six_profile(),
        (Some(name), None, false) => named(name)?,
        (None, Some(dir), false) => dir.clone(),
        _ => {
            return Err(
                Refusal::CONFLICT.because("use only one of --profile, --user-data-dir and --temp-profile")
            );
        }
    };
    // Chromium trims each argument, and so would use another folder.
    if !host.os().is_absolute(&dir) || dir.contains('\0') || dir.ends_with(char::is_whitespace) {
        let message =
            format!("{dir:?} cannot be a user-data dir; use an absolute path with no space at its end");
        return Err(Refusal::BAD_VALUE.because(message));
    }
    if let Some(entry) = target.entry
        && let Some(since) = entry.default_dir_blocked_since
        && target.major.is_none_or(|major| major >= since)
        && paths.user_data_dirs(entry).iter().any(|default| host.os().same_path(default, &dir))
    {
        return Err(Refusal::DEFAULT_DIR.because(format!(
            "{} {since} and later ignore debugging on the default user-data dir, {dir}; \
             use --profile NAME or another --user-data-dir",
            entry.name
        )));
    }
    Ok(Some(dir))
}

/// A warning for a folder that a snap's confinement hides: all but its own and the home's visible ones.
pub(super) fn snap_notice(host: &Host, snap: &str, dir: &str) -> Option<String> {
    let under_home = dir.strip_prefix(host.home()).map(|rest| rest.trim_start_matches('/'));
    (host.os().is_absolute(dir) && under_home.is_none_or(|rest| rest.starts_with('.'))).then(|| {
        format!("the {snap} snap may be unable to reach {dir}; --profile NAME is always within reach")
    })
}
