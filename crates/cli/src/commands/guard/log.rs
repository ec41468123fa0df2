//! `--log`: JSON Lines of refusals.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use almanac_guard::Refused;
use anyhow::Result;
use serde::Serialize;

use crate::context::usage;
use crate::output;

pub struct Log {
    file: File,
    path: PathBuf,
    /// Whether the last write failed, so that a full disk is reported once.
    failing: bool,
}

#[derive(Serialize)]
struct Line<'a> {
    /// Milliseconds since 1970.
    time: u128,
    #[serde(flatten)]
    refused: &'a Refused,
}

impl Log {
    pub fn open(path: &Path) -> Result<Self> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.create(true).append(true).open(path);
        let file =
            file.map_err(|error| usage(format_args!("cannot write the log {}: {error}", path.display())))?;
        Ok(Self { file, path: path.into(), failing: false })
    }

    pub fn append(&mut self, refused: &Refused) {
        let line = Line { time: UNIX_EPOCH.elapsed().unwrap_or_default().as_millis(), refused };
        let text = serde_json::to_string(&line).expect("a refusal is JSON") + "\n";
        let written = self.file.write_all(text.as_bytes());
        if let (Err(error), false) = (&written, self.failing) {
            output::warning(format_args!("cannot write the log {}: {error}", self.path.display()));
        }
        self.failing = written.is_err();
    }
}
