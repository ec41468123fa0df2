//! The proof that a running browser is one that was launched here.

use std::fs;
use std::path::{Path, PathBuf};

use almanac_discovery::Endpoint;
use browser_almanac::plan::{LaunchRules, Plan};
use browser_almanac::{Catalog, Host};
use serde::{Deserialize, Serialize};

use crate::{Error, files, process};

/// One launched browser.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub pid: u32,
    /// Its start time, which a later process with the same id does not share.
    pub identity: String,
    /// The id of the install.
    pub browser: String,
    pub plan: Plan,
    /// Absent on a pipe, and until it answers.
    pub endpoint: Option<Endpoint>,
    /// For a temporary profile, the pid and identity of the process that is to delete it.
    pub temp_owner: Option<(u32, String)>,
}

impl Record {
    pub fn is_running(&self) -> bool {
        process::identity(self.pid).is_some_and(|identity| identity == self.identity)
    }

    /// Its profile, if that is temporary and the process that would have deleted it was killed.
    pub fn orphaned_profile(&self) -> Option<&str> {
        let (pid, identity) = self.temp_owner.as_ref()?;
        self.plan.user_data_dir.as_deref().filter(|_| process::identity(*pid).as_ref() != Some(identity))
    }

    /// Whether it runs on this user-data dir, by any name.
    pub fn uses(&self, dir: &Path) -> bool {
        let real = |dir: &Path| fs::canonicalize(dir).ok();
        self.plan
            .user_data_dir
            .as_ref()
            .and_then(|own| real(own.as_ref()))
            .is_some_and(|own| Some(own) == real(dir))
    }

    /// Whether it was launched with `plan`, start URLs and an Electron app's port aside.
    pub fn follows(&self, plan: &Plan, catalog: &Catalog) -> bool {
        let essentials = |plan: &Plan| {
            let mut plan = plan.clone();
            plan.command.truncate(plan.command.len().saturating_sub(plan.start_urls.len()));
            plan.command.retain(|argument| !argument.starts_with(&catalog.discovery.process.port_flag));
            (plan.command, plan.env, plan.pref_edits, plan.gecko_prefs)
        };
        essentials(&self.plan) == essentials(plan)
    }
}

/// The folder of records, one file for each process.
#[derive(Clone, Debug)]
pub struct Records {
    pub dir: PathBuf,
}

impl Records {
    pub fn of(catalog: &Catalog, host: &Host) -> Self {
        Self { dir: host.os().join(&catalog.paths(host).config(), LaunchRules::of(catalog).records()).into() }
    }

    /// The records of running browsers. Those of ended ones are removed.
    pub fn running(&self) -> Vec<Record> {
        let paths = fs::read_dir(&self.dir).into_iter().flatten().flatten().map(|entry| entry.path());
        let records = paths.filter_map(|path| serde_json::from_slice::<Record>(&fs::read(path).ok()?).ok());
        let (mut running, ended): (Vec<_>, Vec<_>) = records.partition(Record::is_running);
        ended.iter().for_each(|record| self.remove(record));
        running.sort_by_key(|record| record.pid);
        running
    }

    pub fn write(&self, record: &Record) -> Result<(), Error> {
        let json = serde_json::to_string(record).expect("a record is plain data");
        // A record means nothing after a power cut, so it need not pay for replacing a file durably.
        self.remove(record);
        files::replace(&self.path(record), &json)
    }

    pub fn remove(&self, record: &Record) {
        let _ = fs::remove_file(self.path(record));
    }

    fn path(&self, record: &Record) -> PathBuf {
        self.dir.join(format!("{}.json", record.pid))
    }
}
