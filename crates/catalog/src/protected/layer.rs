//! Allow-lists.

use super::Pattern;
use super::sites::{Site, SiteSet};

/// A named allow-list. A URL must pass every layer of a matcher, so a layer can only narrow.
#[derive(Clone, Debug)]
pub struct Layer {
    name: String,
    pub(super) set: SiteSet<()>,
}

impl Layer {
    /// A layer that allows what `patterns` match. With none, it allows no http or https URL.
    pub fn new(name: impl Into<String>, patterns: impl IntoIterator<Item = Pattern>) -> Self {
        let mut set = SiteSet::new();
        for pattern in patterns {
            pattern.sites().for_each(|site| set.insert(site, ()));
        }
        Self { name: name.into(), set }
    }

    /// The name that its refusals carry.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Everything that it allows.
    pub fn sites(&self) -> &[Site] {
        self.set.sites()
    }

    /// Whether everything that `inner` allows stays within this layer.
    ///
    /// ```
    /// # use browser_almanac::protected::Layer;
    /// let enrolment = Layer::new("enrolment", ["example.com".parse()?]);
    /// let job = Layer::new("job", ["https://docs.example.com".parse()?]);
    /// assert!(enrolment.covers(&job));
    /// assert!(!job.covers(&enrolment));
    /// # Ok::<(), browser_almanac::protected::PatternError>(())
    /// ```
    pub fn covers(&self, inner: &Self) -> bool {
        inner.sites().iter().all(|site| self.set.covers(site))
    }
}
