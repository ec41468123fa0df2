//! Managed policies that forbid debugging.

use browser_almanac::model::{DebuggingPolicy, GeckoPolicies, PolicyLocations};
use browser_almanac::{Engine, Os};
use serde::Deserialize;
use serde_json::{Map, Value};
use serde_json_lenient::Deserializer;

use super::survey::Survey;
use crate::machine::{FileKind, RegistryValue};
use crate::{BlockingPolicy, DebugSupport, Installed, SkipCode, Via};

const MANAGED_PREFERENCES: &str = "/Library/Managed Preferences";

/// The policies that one file or registry key sets.
struct Layer {
    location: String,
    values: Map<String, Value>,
}

/// Disables `installed` if a policy forbids debugging it. `file` is the program that it really runs.
pub(super) fn apply(survey: &Survey<'_>, installed: &mut Installed, file: &str) {
    // A flatpak takes its policies from extensions, not from the system's folders.
    if installed.via == Some(Via::FLATPAK) {
        return;
    }
    let rules = &survey.catalog.installed;
    let locations = survey.catalog.browser(&installed.id).and_then(|browser| browser.policy.as_ref());
    let (policies, layers) = match (locations, &rules.gecko_policies) {
        (_, Some(gecko)) if installed.engine == Engine::GECKO => {
            (&gecko.debugging, gecko_layers(survey, gecko, locations, file))
        }
        (Some(locations), _) if installed.engine == Engine::CHROMIUM => {
            let is_snap = installed.via == Some(Via::SNAP);
            (&rules.debugging_policies, chromium_layers(survey, locations, is_snap).unwrap_or_default())
        }
        _ => return,
    };
    installed.policy = first_blocking(policies, &layers, installed.major_version());
    if installed.policy.is_some() {
        installed.debug_support = DebugSupport::DISABLED;
    }
}

/// `layers` come strongest first, and only the strongest that sets a policy counts.
fn first_blocking(
    policies: &[DebuggingPolicy],
    layers: &[Layer],
    major: Option<u32>,
) -> Option<BlockingPolicy> {
    let setting = |name: &String| layers.iter().find_map(|layer| Some((layer, layer.values.get(name)?)));
    policies.iter().find_map(|policy| {
        let (layer, value) = setting(&policy.name)?;
        let is_ignored = policy.replaced_by.as_ref().and_then(setting).is_some()
            || major.zip(policy.since).is_some_and(|(major, since)| major < since);
        (*value == policy.forbids && !is_ignored)
            .then(|| BlockingPolicy { name: policy.name.clone(), location: layer.location.clone() })
    })
}

fn chromium_layers(survey: &Survey<'_>, locations: &PolicyLocations, is_snap: bool) -> Option<Vec<Layer>> {
    let policies = &survey.catalog.installed.debugging_policies;
    Some(match survey.os() {
        Os::Linux => {
            // A build reads one folder: a snap the last, and any other the likeliest that exists.
            let mut dirs = locations.linux_dirs.iter().map(|dir| Os::Linux.join("/", dir));
            let dir = if is_snap { dirs.next_back() } else { dirs.find(|dir| survey.exists(dir)) }?;
            // It reads every file, whatever its name ends in, and the last name wins.
            let files = survey.names(&dir).into_iter().rev().map(|name| Os::Linux.join(&dir, [name]));
            files.filter_map(|file| json_layer(survey, file, parse_as_chromium)).collect()
        }
        Os::Darwin => plist_layers(survey, locations.macos_domain.as_ref()?),
        Os::Windows => registry_layers(survey, locations.windows_key.as_ref()?, policies),
    })
}

/// The system's own store outranks the one JSON file that Firefox reads.
fn gecko_layers(
    survey: &Survey<'_>,
    rules: &GeckoPolicies,
    locations: Option<&PolicyLocations>,
    executable: &str,
) -> Vec<Layer> {
    let os = survey.os();
    let mut layers = match (os, locations) {
        (Os::Darwin, Some(PolicyLocations { macos_domain: Some(domain), .. })) => {
            let layers = plist_layers(survey, domain);
            let switch = layers.iter().find_map(|layer| layer.values.get(&rules.macos_switch));
            if switch == Some(&Value::Bool(true)) { layers } else { Vec::new() }
        }
        (Os::Windows, Some(PolicyLocations { windows_key: Some(key), .. })) => {
            registry_layers(survey, key, &rules.debugging)
        }
        _ => Vec::new(),
    };
    let system_dirs = locations.filter(|_| os == Os::Linux).into_iter().flat_map(|it| &it.linux_dirs);
    let resources = match os {
        Os::Darwin => os.parent(executable).and_then(|it| os.parent(it)).map(|it| os.join(it, ["Resources"])),
        _ => os.parent(executable).map(str::to_owned),
    };
    let dirs =
        (system_dirs.map(|dir| os.join("/", dir))).chain(resources.map(|it| os.join(&it, [&rules.folder])));
    let file = dirs.map(|dir| os.join(&dir, [&rules.file])).find(|file| survey.exists(file));
    let parse = |json: &[u8]| {
        let file: Value = serde_json::from_slice(json).map_err(|error| error.to_string())?;
        file[&rules.key].as_object().cloned().ok_or_else(|| format!("it has no {:?} object", rules.key))
    };
    layers.extend(file.and_then(|file| json_layer(survey, file, parse)));
    layers
}

/// A browser ignores the whole of a file that it cannot parse.
fn json_layer(
    survey: &Survey<'_>,
    location: String,
    parse: impl Fn(&[u8]) -> Result<Map<String, Value>, String>,
) -> Option<Layer> {
    survey.noted(&location, survey.machine.metadata(&location)).filter(|it| it.kind == FileKind::File)?;
    let json = survey.bytes(&location)?;
    match parse(json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&json)) {
        Ok(values) => Some(Layer { location, values }),
        Err(error) => {
            survey.skip(SkipCode::MALFORMED, &location, format_args!("not a valid policy file: {error}"));
            None
        }
    }
}

/// Chromium allows comments, trailing commas, line breaks in strings and `\x` escapes.
fn parse_as_chromium(json: &[u8]) -> Result<Map<String, Value>, String> {
    let mut parser = Deserializer::from_slice_with_options(json, false, true, false, false, true);
    let values = Map::deserialize(&mut parser).and_then(|values| parser.end().map(|()| values));
    values.map_err(|error| error.to_string())
}

/// The user's managed preferences outrank the machine's.
fn plist_layers(survey: &Survey<'_>, domain: &str) -> Vec<Layer> {
    let user = Os::Darwin.file_name(survey.machine.host().home());
    let layer = |location: String| {
        let scalars = survey.plist(&location)?.into_iter().filter_map(|(name, value)| {
            let number = || value.as_unsigned_integer().map(Value::from);
            Some((name, value.as_boolean().map(Value::from).or_else(number)?))
        });
        Some(Layer { location, values: scalars.collect() })
    };
    [format!("{MANAGED_PREFERENCES}/{user}/{domain}.plist"), format!("{MANAGED_PREFERENCES}/{domain}.plist")]
        .into_iter()
        .filter_map(layer)
        .collect()
}

/// The machine's hive, which the catalog lists last, outranks the user's.
fn registry_layers(survey: &Survey<'_>, key: &str, policies: &[DebuggingPolicy]) -> Vec<Layer> {
    let layer = |hive: &String| {
        let location = format!("{hive}\\{key}");
        let setting = |policy: &DebuggingPolicy| {
            let number = match survey.registry(&location, &policy.name)? {
                RegistryValue::Number(number) => Some(number),
                RegistryValue::Text(text) => text.parse().ok(),
                RegistryValue::Bytes(_) => None,
            };
            if number.is_none() {
                survey.skip(SkipCode::MALFORMED, &location, format_args!("{} is not a number", policy.name));
            }
            let value = if policy.forbids.is_boolean() { (number? != 0).into() } else { number?.into() };
            Some((policy.name.clone(), value))
        };
        let values = policies.iter().filter_map(setting).collect();
        Layer { location, values }
    };
    survey.catalog.platforms.windows.registry.hives.iter().rev().map(layer).collect()
}
