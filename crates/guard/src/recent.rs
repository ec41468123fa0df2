//! A set that cannot grow without end.

use std::collections::HashSet;
use std::mem;

/// Remembers at least the last `N` ids, and at most twice as many.
#[derive(Debug, Default)]
pub struct Recent<const N: usize = 4096> {
    young: HashSet<String>,
    old: HashSet<String>,
}

impl<const N: usize> Recent<N> {
    pub fn insert(&mut self, id: impl Into<String>) {
        if self.young.len() >= N {
            self.old = mem::take(&mut self.young);
        }
        self.young.insert(id.into());
    }

    pub fn contains(&self, id: &str) -> bool {
        self.young.contains(id) || self.old.contains(id)
    }

    pub fn remove(&mut self, id: &str) {
        self.young.remove(id);
        self.old.remove(id);
    }
}
