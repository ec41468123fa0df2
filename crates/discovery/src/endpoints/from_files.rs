//! Candidates from port files.

use std::collections::HashSet;

use browser_almanac::Engine;

use super::Search;
use super::candidate::{Candidate, FileClaim};
use crate::profile::{MAX_SMALL_FILE, parse_gecko_port, signs};
use crate::{CdpAddress, PortFile, SkipCode, Skipped, Source};

pub(super) fn candidates(search: &Search, skipped: &mut Vec<Skipped>) -> Vec<Candidate> {
    let mut profiles = search.dirs.app_profiles(skipped);
    profiles.extend(search.options.user_data_dirs.iter().cloned());
    let mut candidates = Vec::new();
    for engine in [Engine::CHROMIUM, Engine::GECKO] {
        if !search.options.engines_sought().includes(&engine) {
            continue;
        }
        let defaults = if engine == Engine::GECKO {
            search.dirs.gecko_profiles(skipped)
        } else {
            search.dirs.default_dirs().collect()
        };
        let mut seen = HashSet::new();
        let dirs = defaults.iter().chain(&profiles).filter(|dir| seen.insert(*dir));
        candidates.extend(dirs.filter_map(|dir| read(search, Source::PORT_FILE, dir, &engine, skipped)));
    }
    candidates
}

/// The candidate in the port file of `dir`. A file that is there but of no use leaves a reason.
pub(super) fn read(
    search: &Search,
    source: Source,
    dir: &str,
    engine: &Engine,
    skipped: &mut Vec<Skipped>,
) -> Option<Candidate> {
    let is_gecko = *engine == Engine::GECKO;
    let catalog = search.catalog;
    let name = if is_gecko { &signs(catalog).gecko.port_file } else { &catalog.discovery.active_port_file };
    let path = search.machine.os().join(dir, [name]);
    let user_data_dir = Some(dir.to_owned());
    let text = match search.machine.read_text(&path, MAX_SMALL_FILE) {
        Ok(text) => text,
        Err(error) => {
            skipped
                .extend(Skipped::unreadable(source, &path, &error).map(|it| Skipped { user_data_dir, ..it }));
            return None;
        }
    };
    let parsed = if is_gecko {
        parse_gecko_port(&text).map(|port| (port, None))
    } else {
        PortFile::parse(&text).map(|file| (file.port, Some(file.path)))
    };
    let Some((port, socket_path)) = parsed else {
        let skip =
            Skipped::new(source, SkipCode::STALE_PORT_FILE, "the port file is stale: it is empty or garbled");
        skipped.push(Skipped { user_data_dir, ..skip.at_path(path) });
        return None;
    };
    let file = Some(FileClaim { path, socket_path });
    Some(Candidate { user_data_dir, file, ..Candidate::new(source, CdpAddress::loopback(port)) })
}
