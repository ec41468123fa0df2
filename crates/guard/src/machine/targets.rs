//! What the guard knows of each target.

use std::collections::BTreeSet;

use browser_almanac::protected::Opener;
use serde_json::Value;

use super::arming::Watch;
use super::handover::Navigations;
use super::{Guard, id_in, text};
use crate::ClientId;

/// More than any real chain of frames and workers, so that a cycle ends.
pub const MAX_NESTING: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The shell round a page, which Puppeteer attaches to.
    Tab,
    Page,
    /// An out-of-process frame.
    Frame,
    /// A worker or worklet that belongs to one page.
    PageWorker,
    /// A service worker or shared worker.
    SiteWorker,
    /// Never shown.
    Other,
}

impl Kind {
    pub fn of(info: &Value) -> Self {
        match text(info, "type") {
            "tab" => Self::Tab,
            // A subtype marks a page that is not its tab's own, such as a prerender.
            "page" if text(info, "subtype").is_empty() => Self::Page,
            "iframe" => Self::Frame,
            "worker" | "worklet" => Self::PageWorker,
            "service_worker" | "shared_worker" => Self::SiteWorker,
            _ => Self::Other,
        }
    }

    pub fn is_nested(self) -> bool {
        matches!(self, Self::Frame | Self::PageWorker)
    }
}

/// How the guard treats a page or site worker, with all that is nested in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Grip {
    /// No client has reached it, so it goes where it likes.
    #[default]
    Free,
    /// A client has reached it, and may have left script behind. It is kept from what is protected.
    Held,
    /// Its clients are gone, and the navigation with this loader id may go ahead.
    Leaving(Option<String>),
    /// It has a new document, and the guard is detaching.
    Releasing,
}

pub struct Target {
    pub kind: Kind,
    /// The browser's latest description. Its URL may be that of a navigation which has yet to commit.
    pub info: Value,
    /// The URL that it is judged by.
    pub url: String,
    /// For a nested target, the one it is in; for a tab, its page.
    pub parent: Option<String>,
    pub watch: Option<Watch>,
    /// Whether the guard has detached, and so must attach again by hand.
    pub unwatched: bool,
    /// Whether it was created paused and has loaded nothing since.
    pub fresh: bool,
    /// Arming commands that clients must wait for. A page counts those of its frames.
    pub arming: usize,
    /// Questions to the browser that the verdict waits for.
    pub doubts: usize,
    pub grip: Grip,
    /// Auto-attaching sessions that were kept from it.
    pub missed_by: BTreeSet<String>,
    pub page: Page,
}

/// What only a page has.
#[derive(Default)]
pub struct Page {
    /// The client that made it, or made its opener.
    pub owner: Option<ClientId>,
    pub opener: Option<Opener>,
    /// Whether its last document was protected.
    pub previous: bool,
    /// Whether one of its in-process frames is protected.
    pub holds_protected: bool,
    /// Whether it shows an error page in place of a protected document.
    pub failed_from_protected: bool,
    /// Whether it could not be armed.
    pub withheld: bool,
    /// What its error page failed to load.
    pub unreachable: Option<String>,
    pub navigations: Navigations,
    /// Its frames that show another extension, or are about to.
    pub extension_frames: BTreeSet<String>,
    /// How many such frames it has ever had.
    pub extension_arrivals: u64,
}

impl Target {
    pub fn new(info: &Value) -> Self {
        Self {
            kind: Kind::of(info),
            info: info.clone(),
            url: text(info, "url").into(),
            parent: None,
            watch: None,
            unwatched: false,
            fresh: false,
            arming: 0,
            doubts: 0,
            grip: Grip::Free,
            missed_by: BTreeSet::new(),
            page: Page::default(),
        }
    }

    pub fn is_shared_worker(&self) -> bool {
        text(&self.info, "type") == "shared_worker"
    }

    pub fn opener_id(&self) -> Option<String> {
        id_in(&self.info, "openerId")
    }

    /// The opener, if their scripts can reach one another.
    pub fn linked_opener(&self) -> Option<&str> {
        self.info["openerId"].as_str().filter(|_| self.info["canAccessOpener"] == true)
    }
}

impl Guard {
    /// The page or site worker that `id` is, is nested in, or is the tab of.
    pub(super) fn top_of<'a>(&'a self, mut id: &'a str) -> Option<&'a str> {
        for _ in 0..MAX_NESTING {
            let target = self.targets.get(id)?;
            if !target.kind.is_nested() && target.kind != Kind::Tab {
                return Some(id);
            }
            id = target.parent.as_deref()?;
        }
        None
    }

    pub(super) fn top(&self, id: &str) -> Option<&Target> {
        self.targets.get(self.top_of(id)?)
    }

    pub(super) fn top_mut(&mut self, id: &str) -> Option<&mut Target> {
        let top = self.top_of(id)?.to_owned();
        self.targets.get_mut(&top)
    }

    pub(super) fn grip(&self, id: &str) -> &Grip {
        self.top(id).map_or(&Grip::Free, |top| &top.grip)
    }

    /// Whether a client's script may be running in it.
    pub(super) fn is_reached(&self, id: &str) -> bool {
        matches!(self.grip(id), Grip::Held | Grip::Leaving(_))
    }

    /// `top` itself, then its tab and all that is nested in it.
    pub(super) fn family(&self, top: &str) -> Vec<String> {
        let others = self.targets.keys().filter(|id| *id != top && self.top_of(id) == Some(top));
        [top.to_owned()].into_iter().chain(others.cloned()).collect()
    }

    /// The pages that `top` opened or was opened by, and can script.
    pub(super) fn linked_pages(&self, top: &str) -> Vec<String> {
        let opener_of = |target| Target::linked_opener(target).and_then(|opener| self.top_of(opener));
        let opened =
            self.targets.iter().filter(|(_, it)| it.kind == Kind::Page && opener_of(it) == Some(top));
        let opener = self.targets.get(top).and_then(opener_of);
        opened.map(|(id, _)| id.as_str()).chain(opener).map(Into::into).collect()
    }
}
