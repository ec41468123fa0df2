//! Cuts a case down to what its list depends on, by replaying it without each part.
//!
//! No list of what is private could be complete, and this needs none.

use std::collections::BTreeMap;

use browser_almanac::{Catalog, Os};
use serde_json::Value;

use crate::replay::case::{CaseFile, FileDescription};
use crate::replay::{Case, FakeMachine, ReplayError};

pub(super) fn shrink(case: &mut Case, catalog: &Catalog, os: Os, home: &str) -> Result<(), ReplayError> {
    let replay = |case: &Case| case.list_on(catalog, &FakeMachine::new(case.clone(), os, home)?);
    let list = replay(case)?;
    let mut shrinker = Shrinker { case, is_same: &|case| replay(case).is_ok_and(|it| it == list) };

    shrinker.map(|case| &mut case.files);
    shrinker.map(|case| &mut case.links);
    for path in shrinker.case.files.keys().cloned().collect::<Vec<_>>() {
        shrinker.file(&path);
    }
    shrinker.map(|case| &mut case.env);
    let separator = if os == Os::Windows { ";" } else { ":" };
    for (name, value) in shrinker.case.env.clone() {
        shrinker.parts(value.split(separator).collect(), |case, parts| {
            case.env.insert(name.clone(), parts.join(separator));
        });
    }
    shrinker.map(|case| &mut case.registry);
    shrinker.map(|case| &mut case.hosts);
    shrinker.parts(shrinker.case.processes.clone(), |case, parts| case.processes = parts.to_vec());
    shrinker.parts(shrinker.case.listeners.clone(), |case, parts| case.listeners = parts.to_vec());
    shrinker
        .parts(Vec::from_iter(shrinker.case.cwd.clone()), |case, parts| case.cwd = parts.first().cloned());
    Ok(())
}

struct Shrinker<'a> {
    case: &'a mut Case,
    is_same: &'a dyn Fn(&Case) -> bool,
}

impl Shrinker<'_> {
    /// Leaves in the case, by way of `put`, only those of `parts` that matter.
    fn parts<T: Clone>(&mut self, mut parts: Vec<T>, put: impl Fn(&mut Case, &[T])) {
        // Long runs go first. Pairs are tried at every place, for the keys and values of a plist.
        let mut run = parts.len().next_power_of_two();
        while run > 0 {
            let mut start = 0;
            while start < parts.len() {
                let rest = [&parts[..start], parts.get(start + run..).unwrap_or_default()].concat();
                put(self.case, &rest);
                if (self.is_same)(self.case) {
                    parts = rest;
                } else {
                    start += if run == 2 { 1 } else { run };
                }
            }
            run /= 2;
        }
        put(self.case, &parts);
    }

    fn map<V: Clone>(&mut self, field: impl Fn(&mut Case) -> &mut BTreeMap<String, V>) {
        let whole = std::mem::take(field(self.case));
        self.parts(whole.iter().collect(), |case, parts| {
            *field(case) = parts.iter().map(|(key, value)| ((*key).clone(), (*value).clone())).collect();
        });
    }

    fn file(&mut self, path: &str) {
        let FileDescription { text, chunks, .. } = description(self.case, path).clone();
        if let Some(text) = text {
            self.parts(text.split_inclusive('\n').collect(), |case, lines| {
                description(case, path).text = Some(lines.concat());
            });
        }
        self.parts(chunks.into_iter().collect(), |case, chunks| {
            description(case, path).chunks = chunks.iter().cloned().collect();
        });
        self.json(path, "");
    }

    fn json(&mut self, path: &str, pointer: &str) {
        fn at<'c>(case: &'c mut Case, path: &str, pointer: &str) -> Option<&'c mut Value> {
            description(case, path).json.as_mut()?.pointer_mut(pointer)
        }
        let put =
            |case: &mut Case, value| *at(case, path, pointer).expect("only what is below is cut") = value;
        match at(self.case, path, pointer).cloned() {
            Some(Value::Object(object)) => self.parts(object.into_iter().collect(), |case, parts| {
                put(case, Value::Object(parts.iter().cloned().collect()));
            }),
            Some(Value::Array(items)) => self.parts(items, |case, parts| put(case, parts.into())),
            _ => return,
        }
        let steps: Vec<_> = match at(self.case, path, pointer) {
            Some(Value::Object(object)) => {
                object.keys().map(|key| key.replace('~', "~0").replace('/', "~1")).collect()
            }
            Some(Value::Array(items)) => (0..items.len()).map(|index| index.to_string()).collect(),
            _ => Vec::new(),
        };
        steps.iter().for_each(|step| self.json(path, &format!("{pointer}/{step}")));
    }
}

fn description<'c>(case: &'c mut Case, path: &str) -> &'c mut FileDescription {
    match case.files.get_mut(path) {
        Some(CaseFile::Described(file)) => file,
        _ => unreachable!("a captured file is described"),
    }
}
