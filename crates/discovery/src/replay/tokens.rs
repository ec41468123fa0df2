//! Tokens such as `{home}`, which let one case serve every OS.

use browser_almanac::{Catalog, Host, Os};
use serde_json::Value;

use super::{Case, ReplayError};
use crate::process::command_line::unquoted_value;

pub(super) struct Tokens<'a> {
    catalog: &'a Catalog,
    host: Host,
}

impl<'a> Tokens<'a> {
    pub fn new(catalog: &'a Catalog, case: &Case, os: Os, home: &str) -> Self {
        // The other tokens depend on variables, so only those with no token but the home count here.
        let bare = Self { catalog, host: Host::new(os, home) };
        let settled = case.env.iter().filter(|(_, value)| !value.replace("{home}", "").contains('{'));
        let vars = settled.filter_map(|(name, value)| Some((name, bare.text(value).ok()?)));
        Self { catalog, host: Host::new(os, home).with_vars(vars) }
    }

    /// Expands everything but what servers say and what describes the case.
    pub fn case(&self, case: &Case) -> Result<Case, ReplayError> {
        let malformed = |error: serde_json::Error| ReplayError::Malformed(error.to_string());
        let rest = Case { description: String::new(), http: Default::default(), ..case.clone() };
        let mut value = serde_json::to_value(rest).map_err(malformed)?;
        self.value(&mut value)?;
        let rest = serde_json::from_value(value).map_err(malformed)?;
        Ok(Case { description: case.description.clone(), http: case.http.clone(), ..rest })
    }

    /// Expands every string and key in `value`.
    pub fn value(&self, value: &mut Value) -> Result<(), ReplayError> {
        map_text(value, &|text| self.text(text))
    }

    fn text(&self, text: &str) -> Result<String, ReplayError> {
        let mut pieces = text.split('{');
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (name, rest) = piece.split_once('}').unwrap_or(("", piece));
            let Some(path) = self.token(name)? else {
                expanded.extend(["{", piece]);
                continue;
            };
            let tail = rest.split(['"', '\'', '<', '\n']).next().unwrap_or_default();
            let tail = unquoted_value(tail, &self.catalog.discovery.process);
            let separator = self.host.os().separator().to_string();
            expanded.extend([&path, &tail.replace('/', &separator), &rest[tail.len()..]]);
        }
        Ok(expanded)
    }

    fn token(&self, name: &str) -> Result<Option<String>, ReplayError> {
        let paths = self.catalog.paths(&self.host);
        Ok(Some(match (name, name.strip_prefix("userData:")) {
            ("home", _) => self.host.home().to_owned(),
            ("config", _) => paths.config(),
            ("sevenProfiles", _) => paths.seven_profiles(),
            ("sixProfiles", _) => paths.six_profiles(),
            (_, Some(id)) => {
                let dir = self.catalog.browser(id).and_then(|it| paths.user_data_dirs(it).into_iter().next());
                let os = self.host.os();
                dir.ok_or_else(|| {
                    ReplayError::Malformed(format!(
                        "{{{name}}}: no browser {id:?} has a user-data dir on {os}"
                    ))
                })?
            }
            _ => return Ok(None),
        }))
    }
}

/// Passes every string and key in `value` through `change`.
pub(crate) fn map_text<E>(value: &mut Value, change: &impl Fn(&str) -> Result<String, E>) -> Result<(), E> {
    match value {
        Value::String(text) => *text = change(text)?,
        Value::Array(items) => items.iter_mut().try_for_each(|item| map_text(item, change))?,
        Value::Object(map) => {
            for (key, mut item) in std::mem::take(map) {
                map_text(&mut item, change)?;
                map.insert(change(&key)?, item);
            }
        }
        _ => {}
    }
    Ok(())
}
