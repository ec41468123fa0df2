//! Downloads. The browser has one download folder for a whole context, so a client that set it would
//! capture the person's downloads too. The guard sets it to a folder of its own, and delivers each file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::calls::Forwarded;
use super::targets::Grip;
use super::{Guard, id_in, text};
use crate::denial::{Checked, Denial};
use crate::wire::{Message, Params};
use crate::{ClientId, Delivery, Destination, Output};

#[derive(Default)]
pub struct Downloads {
    wishes: Vec<Wish>,
    running: HashMap<String, Download>,
}

/// What a client asked of downloads in a context.
#[derive(Clone)]
struct Wish {
    client: ClientId,
    session: String,
    context: Option<String>,
    folder: Option<PathBuf>,
    named_by_guid: bool,
    deny: bool,
    events: bool,
}

struct Download {
    name: String,
    /// The clients that hear of it. Those with a folder get a copy.
    takers: Vec<Wish>,
    for_person: bool,
    /// Whether page sessions may hear of it.
    visible: bool,
    /// Events that say it is complete, which wait until the file is in place.
    completions: Vec<(String, &'static str, Value)>,
}

impl Downloads {
    pub fn forget_context(&mut self, context: &str) {
        self.wishes.retain(|wish| wish.context.as_deref() != Some(context));
    }
}

impl Guard {
    /// `setDownloadBehavior`.
    pub(super) fn set_download_wish(&mut self, call: &Forwarded, params: &Params) -> Checked {
        let caller = call.caller.clone();
        let context = self.context_of(&caller.session, params);
        if context.is_some() {
            self.require_own_context(caller.client, context.as_ref())?;
        }
        let behavior = params.text("behavior").unwrap_or_default();
        let folder = match behavior.as_str() {
            "allow" => Some(self.download_folder(params)?),
            // Playwright sends this as it connects, and must get in even if it never downloads.
            "allowAndName" => self
                .download_folder(params)
                .inspect_err(|it| self.record(Some(caller.client), call.row.method, it))
                .ok(),
            "deny" | "default" => None,
            _ => return Err(Denial::invalid("behavior")),
        };
        let wishes = &mut self.downloads.wishes;
        wishes.retain(|wish| wish.client != caller.client || wish.context != context);
        wishes.push(Wish {
            client: caller.client,
            session: caller.session.clone(),
            context: context.clone(),
            folder,
            named_by_guid: behavior == "allowAndName",
            deny: behavior == "deny",
            events: params.is_true("eventsEnabled"),
        });
        let params = self.download_behavior(context);
        self.ask(None, "Browser.setDownloadBehavior", params, move |guard, reply| {
            guard.reply(&caller, reply)
        });
        Ok(())
    }

    fn download_folder(&self, params: &Params) -> Checked<PathBuf> {
        let path = params.text("downloadPath").ok_or_else(|| Denial::invalid("downloadPath"))?;
        let files = self.files.as_ref().ok_or_else(|| self.policy.refused("download folders are off"))?;
        files.download_folder(Path::new(&path)).map_err(|cause| self.policy.refused(cause))
    }

    fn download_behavior(&self, context: Option<String>) -> Value {
        let wanted =
            self.downloads.wishes.iter().any(|wish| wish.context == context && wish.folder.is_some());
        let mut params = match self.files.as_ref().filter(|_| wanted) {
            Some(files) => {
                json!({ "behavior": "allowAndName", "downloadPath": files.staging().to_string_lossy() })
            }
            None => json!({ "behavior": "default" }),
        };
        params["eventsEnabled"] = true.into();
        context.into_iter().for_each(|context| params["browserContextId"] = context.into());
        params
    }

    pub(super) fn forget_download_wishes(&mut self, client: ClientId) {
        let gone: Vec<_> = self.downloads.wishes.extract_if(.., |wish| wish.client == client).collect();
        if gone.iter().any(|wish| wish.context.is_none()) {
            self.tell(None, "Browser.setDownloadBehavior", self.download_behavior(None));
        }
    }

    pub(super) fn check_download(&self, client: ClientId, guid: &str) -> Checked {
        let download = self.downloads.running.get(guid).filter(|it| !it.for_person);
        let own = download.is_some_and(|it| it.takers.iter().any(|wish| wish.client == client));
        if own {
            Ok(())
        } else {
            Err(Denial::new(crate::denial::code::INVALID_PARAMS, "No download item found for the given GUID"))
        }
    }

    /// The held page that a download comes from, unless it is the person's or is protected.
    fn download_source(&self, params: &Value) -> Option<&str> {
        let frame = text(params, "frameId");
        let page = self.frames.page_of(frame).filter(|page| *self.grip(page) == Grip::Held)?;
        let ordinary = !self.policy.names_refused(text(params, "url"))
            && !self.frames.is_in_extension(&self.policy, frame);
        (ordinary && !self.targets[page].page.navigations.by_person).then_some(page)
    }

    pub(super) fn download_began(&mut self, params: &Value) {
        let page = self.download_source(params);
        let target = page.map(|page| &self.targets[page]);
        let context = self.contexts.named(target.and_then(|it| id_in(&it.info, "browserContextId")));
        let sees = |wish: &&Wish| {
            page.is_some_and(|page| wish.context == context && self.check_target(wish.client, page).is_ok())
        };
        let takers: Vec<_> = self.downloads.wishes.iter().filter(sees).cloned().collect();
        // In a tab that the person opened, nothing says who clicked, so the person gets a copy.
        let owner = target.and_then(|it| it.page.owner);
        let denied = takers.iter().any(|wish| wish.deny && Some(wish.client) == owner);
        let for_person = owner.is_none() || takers.iter().all(|wish| wish.folder.is_none());
        let (guid, visible) = (text(params, "guid"), page.is_some());
        if denied {
            let mut cancel = json!({ "guid": guid });
            context.into_iter().for_each(|context| cancel["browserContextId"] = context.into());
            self.tell(None, "Browser.cancelDownload", cancel);
        }
        for wish in takers.iter().filter(|wish| wish.events) {
            self.emit(&wish.session, "Browser.downloadWillBegin", params.clone());
        }
        let name = text(params, "suggestedFilename").into();
        self.downloads
            .running
            .insert(guid.into(), Download { name, takers, for_person, visible, completions: Vec::new() });
    }

    pub(super) fn download_progressed(&mut self, mut params: Value) {
        let guid = text(&params, "guid").to_owned();
        let Some(download) = self.downloads.running.get_mut(&guid) else { return };
        params.as_object_mut().map(|params| params.remove("filePath"));
        let listeners: Vec<_> =
            download.takers.iter().filter(|it| it.events).map(|it| it.session.clone()).collect();
        if text(&params, "state") == "completed" {
            download
                .completions
                .extend(listeners.into_iter().map(|it| (it, "Browser.downloadProgress", params.clone())));
            let name = |by_guid| if by_guid { guid.clone() } else { download.name.clone() };
            let copies = download.takers.iter().filter(|wish| wish.folder.is_some());
            let copies = copies
                .map(|wish| Destination { folder: wish.folder.clone(), name: name(wish.named_by_guid) });
            let own = download.for_person.then(|| Destination { folder: None, name: name(false) });
            let destinations = copies.chain(own).collect();
            return self.outputs.push_back(Output::Deliver(Delivery { guid, destinations }));
        }
        if text(&params, "state") == "canceled" {
            self.downloads.running.remove(&guid);
        }
        for session in listeners {
            self.emit(&session, "Browser.downloadProgress", params.clone());
        }
    }

    pub(super) fn delivered(&mut self, guid: &str, paths: &[Option<PathBuf>]) {
        let Some(download) = self.downloads.running.remove(guid) else { return };
        let copies: Vec<_> = download.takers.iter().filter(|wish| wish.folder.is_some()).zip(paths).collect();
        for (session, method, mut params) in download.completions {
            match copies.iter().find(|(wish, _)| wish.session == session && method.starts_with("Browser.")) {
                Some((_, Some(path))) => params["filePath"] = path.to_string_lossy().into(),
                Some((_, None)) => params["state"] = "canceled".into(),
                None => {}
            }
            self.emit(&session, method, params);
        }
    }

    /// The older events, which each page session gets for its own page.
    pub(super) fn screen_page_download(&mut self, session: &str, message: &Message) -> bool {
        let params = message.payload();
        if message.method() == "Page.downloadWillBegin" {
            return self.download_source(&params).is_some();
        }
        let Some(download) = self.downloads.running.get_mut(text(&params, "guid")) else { return true };
        let passes = download.visible && text(&params, "state") != "completed";
        if download.visible && !passes {
            download.completions.push((session.into(), "Page.downloadProgress", params));
        }
        passes
    }
}
