//! An address where a browser may be, and what its source knew.

use std::fmt::Display;

use crate::{BrowserProcess, CdpAddress, SkipCode, Skipped, Source};

pub(super) struct Candidate {
    pub source: Source,
    pub address: CdpAddress,
    pub user_data_dir: Option<String>,
    pub file: Option<FileClaim>,
    pub process: Option<BrowserProcess>,
}

/// The port file that named a candidate.
pub(super) struct FileClaim {
    pub path: String,
    /// The path of Chromium's WebSocket. Firefox's file names none.
    pub socket_path: Option<String>,
}

impl Candidate {
    pub fn new(source: Source, address: CdpAddress) -> Self {
        Self { source, address, user_data_dir: None, file: None, process: None }
    }

    pub fn pid(&self) -> Option<u32> {
        self.process.as_ref().map(|process| process.pid)
    }

    pub fn skip(&self, code: SkipCode, reason: impl Display) -> Skipped {
        Skipped {
            address: Some(format!("{}:{}", self.address.host(), self.address.port())),
            path: self.file.as_ref().map(|file| file.path.clone()),
            user_data_dir: self.user_data_dir.clone(),
            pid: self.pid(),
            browser: self.process.as_ref().and_then(|process| process.browser.clone()),
            ..Skipped::new(self.source.clone(), code, reason)
        }
    }
}
