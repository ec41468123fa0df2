//! Managed policies that forbid debugging.

use browser_almanac::model::DebuggingPolicy;
use browser_almanac::{Browser, Engine, Os};
use serde_json::{Map, Value};

use super::survey::Survey;
use crate::machine::RegistryValue;
use crate::{BlockingPolicy, SkipCode};

const MANAGED_PREFERENCES: &str = "/Library/Managed Preferences";

/// The policies that one file or registry key sets.
struct Layer {
    location: String,
    values: Map<String, Value>,
}

/// The policy that forbids debugging `browser`, if one does.
pub(super) fn blocking(survey: &Survey<'_>, browser: &Browser) -> Option<BlockingPolicy> {
    let locations = browser.policy.as_ref().filter(|_| browser.engine == Engine::CHROMIUM)?;
    let layers = match survey.os() {
        // A build reads one folder, so the likeliest that exists is taken for it.
        Os::Linux => json_layers(survey, &linux_dirs(browser).find(|dir| survey.exists(dir))?),
        Os::Darwin => plist_layers(survey, locations.macos_domain.as_ref()?),
        Os::Windows => registry_layers(survey, locations.windows_key.as_ref()?),
    };
    first_blocking(survey, &layers)
}

/// The same for the browser's snap, which reads the last of its folders.
pub(super) fn blocking_snap(survey: &Survey<'_>, browser: &Browser) -> Option<BlockingPolicy> {
    let dir = linux_dirs(browser).last().filter(|_| browser.engine == Engine::CHROMIUM)?;
    first_blocking(survey, &json_layers(survey, &dir))
}

/// `layers` come strongest first, and only the strongest that sets a policy counts.
fn first_blocking(survey: &Survey<'_>, layers: &[Layer]) -> Option<BlockingPolicy> {
    survey.catalog.installed.debugging_policies.iter().find_map(|policy| {
        let (layer, value) =
            layers.iter().find_map(|layer| Some((layer, layer.values.get(&policy.name)?)))?;
        (*value == policy.forbids)
            .then(|| BlockingPolicy { name: policy.name.clone(), location: layer.location.clone() })
    })
}

fn linux_dirs(browser: &Browser) -> impl Iterator<Item = String> {
    browser.policy.iter().flat_map(|policy| &policy.linux_dirs).map(|dir| Os::Linux.join("/", dir))
}

/// Chromium reads every file, whatever its name ends in, and the last name wins.
fn json_layers(survey: &Survey<'_>, dir: &str) -> Vec<Layer> {
    let layer = |name: &String| {
        let location = Os::Linux.join(dir, [name]);
        // Chromium allows comments and trailing commas here.
        let values = serde_json_lenient::from_str(&survey.text(&location)?)
            .inspect_err(|error| {
                survey.skip(SkipCode::MALFORMED, &location, format_args!("not a valid policy file: {error}"));
            })
            .ok()?;
        Some(Layer { location, values })
    };
    survey.names(dir).iter().rev().filter_map(layer).collect()
}

fn plist_layers(survey: &Survey<'_>, domain: &str) -> Vec<Layer> {
    let user = Os::Darwin.file_name(survey.machine.host().home());
    let layer = |location: String| {
        let plist = survey.plist(&location)?;
        let values = known_values(survey, |policy| {
            let value = plist.get(&policy.name)?;
            value.as_boolean().map(Value::from).or_else(|| value.as_unsigned_integer().map(Value::from))
        });
        Some(Layer { location, values })
    };
    [format!("{MANAGED_PREFERENCES}/{user}/{domain}.plist"), format!("{MANAGED_PREFERENCES}/{domain}.plist")]
        .into_iter()
        .filter_map(layer)
        .collect()
}

/// The machine's hive, which the catalog lists last, outranks the user's.
fn registry_layers(survey: &Survey<'_>, key: &str) -> Vec<Layer> {
    let layer = |hive: &String| {
        let location = format!("{hive}\\{key}");
        let values = known_values(survey, |policy| {
            let number = match survey.registry(&location, &policy.name)? {
                RegistryValue::Number(number) => Some(number),
                RegistryValue::Text(text) => text.parse().ok(),
                RegistryValue::Bytes(_) => None,
            };
            if number.is_none() {
                survey.skip(SkipCode::MALFORMED, &location, format_args!("{} is not a number", policy.name));
            }
            number
                .map(|number| if policy.forbids.is_boolean() { (number != 0).into() } else { number.into() })
        });
        Layer { location, values }
    };
    survey.catalog.platforms.windows.registry.hives.iter().rev().map(layer).collect()
}

fn known_values(survey: &Survey<'_>, read: impl Fn(&DebuggingPolicy) -> Option<Value>) -> Map<String, Value> {
    let policies = survey.catalog.installed.debugging_policies.iter();
    policies.filter_map(|policy| Some((policy.name.clone(), read(policy)?))).collect()
}
