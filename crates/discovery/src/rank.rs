//! The order of the list, and its pick.

use std::collections::HashMap;

use browser_almanac::{Catalog, Engine};

use crate::endpoints::Running;
use crate::{BrowserList, Endpoint, Entry, EntryKind, Installed, Options, SkipCode, Skipped, Source};

const LIST_SCHEMA: u32 = 1;

pub(crate) fn rank(
    catalog: &Catalog,
    options: &Options,
    mut running: Vec<Running>,
    mut installed: Vec<Installed>,
    mut skipped: Vec<Skipped>,
) -> BrowserList {
    installed.retain(|it| unlisted(catalog, options, it).map(|why| skipped.push(why)).is_none());
    running.sort_by(|a, b| (&a.host, a.port).cmp(&(&b.host, b.port)));
    installed.sort_by_cached_key(|it| {
        let is_app = it.engine == Engine::ELECTRON;
        let name = if is_app { it.name.to_lowercase() } else { String::new() };
        (catalog.priority(&it.id).unwrap_or(usize::MAX), name, it.id.clone(), it.path.clone())
    });

    let mut uses = HashMap::new();
    let mut entries: Vec<_> = running.into_iter().map(|it| endpoint_entry(catalog, it, &mut uses)).collect();
    entries.extend(installed.into_iter().map(|it| installed_entry(catalog, it)));

    let mut list = BrowserList {
        schema: LIST_SCHEMA,
        min_chromium: catalog.min_chromium_major,
        entries,
        pick: None,
        skipped: options.explain.then_some(skipped),
    };
    order_by_tier(&mut list);
    list
}

/// Sorts by tier, keeping the order within each, and sets the pick.
pub(crate) fn order_by_tier(list: &mut BrowserList) {
    list.entries.sort_by_key(|entry| entry.tier);
    list.pick = list.picked().map(|entry| entry.id.clone());
}

/// Why a browser on a Chromium of this major version is left out, if it is.
pub(crate) fn too_old(catalog: &Catalog, major: Option<u32>) -> Option<String> {
    let minimum = catalog.min_chromium_major;
    let major = major.filter(|major| *major < minimum)?;
    Some(format!("its Chromium is {major}, and the minimum is {minimum}"))
}

/// Why a browser of this engine is left out, if it is.
pub(crate) fn other_engine(options: &Options, engine: &Engine) -> Option<String> {
    (!options.engines.includes(engine)).then(|| format!("its engine, {engine}, was not asked for"))
}

fn unlisted(catalog: &Catalog, options: &Options, installed: &Installed) -> Option<Skipped> {
    let has_chromium_version = catalog.browser(&installed.id).is_some_and(|it| it.chromium_version);
    let major = installed.major_version().filter(|_| has_chromium_version);
    let (code, reason) = (too_old(catalog, major).map(|reason| (SkipCode::TOO_OLD, reason)))
        .or_else(|| Some((SkipCode::OTHER_ENGINE, other_engine(options, &installed.engine)?)))?;
    Some(Skipped::new(Source::INSTALLED, code, reason).at_path(&installed.path).of_browser(&installed.id))
}

/// `uses` counts the ids given out, as several WebSocket URLs may share an address.
fn endpoint_entry(catalog: &Catalog, running: Running, uses: &mut HashMap<String, u32>) -> Entry {
    let entry = Entry::running(catalog, running.endpoint);
    match uses.entry(entry.id.clone()).and_modify(|count| *count += 1).or_insert(1) {
        1 => entry,
        nth => Entry { id: format!("{}#{nth}", entry.id), ..entry },
    }
}

impl Entry {
    /// The entry that `endpoint` would have in a list.
    pub fn running(catalog: &Catalog, endpoint: Endpoint) -> Self {
        let protocol = if endpoint.engine == Some(Engine::GECKO) { "bidi" } else { "cdp" };
        let tiers = &catalog.rank.tiers;
        Self {
            id: format!("{protocol}:{}", endpoint.cdp.rsplit('/').next().unwrap_or_default()),
            kind: EntryKind::ENDPOINT,
            tier: match (endpoint.six, endpoint.seven_open) {
                (true, _) => tiers.six,
                (false, true) => tiers.seven_open,
                (false, false) => tiers.endpoint,
            },
            name: endpoint.name.clone(),
            version: endpoint.version.clone(),
            endpoint: Some(endpoint),
            installed: None,
        }
    }
}

fn installed_entry(catalog: &Catalog, installed: Installed) -> Entry {
    let tiers = &catalog.rank.tiers;
    Entry {
        id: installed.id.clone(),
        kind: EntryKind::INSTALLED,
        tier: if installed.engine == Engine::ELECTRON {
            tiers.electron
        } else if installed.id == catalog.rank.chrome_id {
            tiers.chrome
        } else {
            tiers.chromium
        },
        name: installed.name.clone(),
        version: installed.version.clone(),
        endpoint: None,
        installed: Some(installed),
    }
}
