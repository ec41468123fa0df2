//! How a guard is set up.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use browser_almanac::model::GuardSettings;
use browser_almanac::protected::Matcher;

/// The guard's questions about local files. Without an answerer, uploads and download folders are refused.
pub trait Files: Send + Sync {
    /// The real path of a file that a client may upload, or why it may not.
    fn upload(&self, path: &Path) -> Result<PathBuf, String>;

    /// The real path of a folder that may receive a client's downloads, or why it may not.
    fn download_folder(&self, path: &Path) -> Result<PathBuf, String>;

    /// The private folder where downloads land before they are delivered.
    fn staging(&self) -> &Path;
}

/// What a [`Guard`](crate::Guard) protects, and how.
#[derive(Clone)]
#[must_use]
pub struct Options {
    pub(crate) matcher: Matcher,
    pub(crate) own_tabs: bool,
    pub(crate) files: Option<Arc<dyn Files>>,
    pub(crate) audit: Option<GuardSettings>,
    pub(crate) debugging_port: Option<u16>,
}

impl Options {
    /// Keeps clients out of whatever `matcher` refuses.
    pub fn new(matcher: Matcher) -> Self {
        Self { matcher, own_tabs: false, files: None, audit: None, debugging_port: None }
    }

    /// Sets whether each client sees only the tabs that it made, and their popups.
    pub fn own_tabs(self, own_tabs: bool) -> Self {
        Self { own_tabs, ..self }
    }

    /// Sets who decides about uploads and download folders.
    pub fn files(self, files: Arc<dyn Files>) -> Self {
        Self { files: Some(files), ..self }
    }

    /// Keeps clients' pages from the browser's own debugging port, whose `/json/list` names every tab.
    pub fn debugging_port(self, port: u16) -> Self {
        Self { debugging_port: Some(port), ..self }
    }

    /// Warns if the browser, which somebody else started, lacks these settings.
    pub fn audit(self, settings: GuardSettings) -> Self {
        Self { audit: Some(settings), ..self }
    }
}
