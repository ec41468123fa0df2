//! Which targets a client may see.

use browser_almanac::protected::{self, Opener};

use super::targets::{Grip, Kind, Target};
use super::{Guard, text};
use crate::ClientId;
use crate::denial::{Checked, Denial};
use crate::policy::{is_web, origin_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    Visible,
    Hidden,
    /// The guard is asking the browser.
    Pending,
}

impl Guard {
    pub(super) fn sight(&self, id: &str) -> Sight {
        let Some(target) = self.targets.get(id) else { return Sight::Hidden };
        if target.doubts > 0 {
            return Sight::Pending;
        }
        let visible = match target.kind {
            Kind::Other => false,
            Kind::Page => self.page_is_visible(id, target),
            Kind::SiteWorker => {
                (is_web(&target.url) || target.url.starts_with("blob:")) && !self.policy.refuses(&target.url)
            }
            Kind::Frame if self.policy.refuses(&target.url) || self.frames.is_turning_away(id) => false,
            Kind::PageWorker if self.policy.names_refused(&target.url) => false,
            Kind::Tab | Kind::Frame | Kind::PageWorker => {
                let parent = self.top_of(id).and(target.parent.as_ref());
                return parent.map_or(Sight::Hidden, |parent| self.sight(parent));
            }
        };
        if visible { Sight::Visible } else { Sight::Hidden }
    }

    fn page_is_visible(&self, id: &str, target: &Target) -> bool {
        let page = &target.page;
        // Through `opener` its script could steer the protected page.
        let tied = page.opener == Some(Opener::PROTECTED) && target.linked_opener().is_some();
        if page.holds_protected || page.failed_from_protected || page.withheld || tied {
            return false;
        }
        match target.grip {
            // The watch reports each commit, in every frame.
            Grip::Held => !self.policy.refuses(&target.url),
            Grip::Leaving(_) | Grip::Releasing => false,
            Grip::Free => {
                let unknown = target.url.is_empty() && page.opener.is_none();
                !unknown && !self.document_is_refused(target) && !self.has_protected_frame_target(id)
            }
        }
    }

    pub(super) fn document_is_refused(&self, target: &Target) -> bool {
        let judged = protected::Target::new(&target.url).kind(text(&target.info, "type"));
        let judged = match target.page.opener.clone() {
            Some(opener) => judged.opener(opener),
            None => judged,
        };
        self.policy.matcher.target(&judged.previous(target.page.previous)).is_refused()
    }

    fn has_protected_frame_target(&self, page: &str) -> bool {
        self.targets.iter().any(|(id, frame)| {
            frame.kind == Kind::Frame
                && self.top_of(id) == Some(page)
                && self.policy.refuses(&frame.url)
                && !self.is_extension_target(id)
        })
    }

    /// Whether it is another extension's frame, or is nested in one.
    pub(super) fn is_extension_target(&self, id: &str) -> bool {
        let Some(target) = self.targets.get(id).filter(|it| it.kind.is_nested() && self.top_of(id).is_some())
        else {
            return false;
        };
        self.policy.is_extension(&target.url)
            || self.top(id).is_some_and(|top| top.page.extension_frames.contains(id))
            || target.parent.as_ref().is_some_and(|parent| self.is_extension_target(parent))
    }

    /// Whether `client` may see and use a target. A hidden one and a made-up one get the same answer.
    pub(super) fn check_target(&self, client: ClientId, id: &str) -> Checked {
        let top = self.top(id).filter(|_| self.sight(id) == Sight::Visible).ok_or_else(|| self.hidden(id))?;
        let context_owner = self.contexts.owner(text(&top.info, "browserContextId"));
        let allowed = match context_owner {
            Some(owner) => owner == client,
            None => !self.own_tabs || top.page.owner == Some(client),
        };
        if allowed { Ok(()) } else { Err(self.policy.protected()) }
    }

    /// The refusal for a hidden target.
    pub(super) fn hidden(&self, id: &str) -> Denial {
        if self.is_extension_target(id) {
            return self.policy.extension_refusal("attach");
        }
        Denial { origin: self.targets.get(id).and_then(|it| origin_of(&it.url)), ..self.policy.protected() }
    }
}
