//! A machine that notes what it is asked.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use browser_almanac::Host;

use crate::Machine;
use crate::machine::{HttpError, Listener, Metadata, OnReply, Process, RegistryValue, Request, Response};

/// What discovery asked for.
#[derive(Default)]
pub(super) struct Record {
    /// Each path that exists or could not be read, and the parts of it that were read.
    pub paths: BTreeMap<String, BTreeMap<u64, Vec<u8>>>,
    pub unreadable: BTreeSet<String>,
    pub rows: Vec<Process>,
    pub running: BTreeSet<u32>,
    pub listeners: Vec<Listener>,
    pub registry: BTreeMap<String, BTreeMap<String, RegistryValue>>,
    pub exchanges: Vec<(String, Result<Response, HttpError>)>,
}

pub(super) struct Recorder<'a> {
    inner: &'a dyn Machine,
    record: Mutex<Record>,
}

impl<'a> Recorder<'a> {
    pub fn new(inner: &'a dyn Machine) -> Self {
        Self { inner, record: Mutex::default() }
    }

    pub fn finish(self) -> Record {
        std::mem::take(&mut self.record())
    }

    fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn touch<T>(&self, path: &str, result: io::Result<T>) -> io::Result<T> {
        let (mut record, kind) = (self.record(), result.as_ref().err().map(io::Error::kind));
        if kind == Some(io::ErrorKind::PermissionDenied) {
            record.unreadable.insert(path.to_owned());
        }
        // A link that leads nowhere is not found either, and is worth keeping.
        if kind != Some(io::ErrorKind::NotFound) || self.inner.read_link(path).is_ok() {
            record.paths.entry(path.to_owned()).or_default();
        }
        result
    }
}

impl Machine for Recorder<'_> {
    fn host(&self) -> &Host {
        self.inner.host()
    }

    fn hostname(&self) -> Option<String> {
        self.inner.hostname()
    }

    fn current_dir(&self) -> Option<String> {
        self.inner.current_dir()
    }

    fn own_pid(&self) -> Option<u32> {
        self.inner.own_pid()
    }

    fn metadata(&self, path: &str) -> io::Result<Metadata> {
        self.touch(path, self.inner.metadata(path))
    }

    fn read_at(&self, path: &str, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let bytes = self.touch(path, self.inner.read_at(path, offset, length))?;
        let mut record = self.record();
        let known = record.paths.entry(path.to_owned()).or_default().entry(offset).or_default();
        if bytes.len() > known.len() {
            known.clone_from(&bytes);
        }
        Ok(bytes)
    }

    fn list_dir(&self, path: &str) -> io::Result<Vec<String>> {
        let names = self.touch(path, self.inner.list_dir(path))?;
        for name in &names {
            self.record().paths.entry(self.os().join(path, [name])).or_default();
        }
        Ok(names)
    }

    fn read_link(&self, path: &str) -> io::Result<String> {
        self.touch(path, self.inner.read_link(path))
    }

    fn canonicalize(&self, path: &str) -> io::Result<String> {
        self.touch(path, self.inner.canonicalize(path))
    }

    fn processes(&self, text: &str) -> io::Result<Vec<Process>> {
        self.inner.processes(text).inspect(|rows| self.record().rows.clone_from(rows))
    }

    fn is_running(&self, pid: u32) -> bool {
        let is_running = self.inner.is_running(pid);
        self.record().running.extend(is_running.then_some(pid));
        is_running
    }

    fn process_exe(&self, pid: u32) -> io::Result<String> {
        self.inner.process_exe(pid)
    }

    fn process_cwd(&self, pid: u32) -> io::Result<String> {
        self.inner.process_cwd(pid)
    }

    fn listeners(&self, pids: Option<&[u32]>) -> io::Result<Vec<Listener>> {
        self.inner.listeners(pids).inspect(|listeners| self.record().listeners.extend(listeners))
    }

    fn registry_keys(&self, key: &str) -> io::Result<Vec<String>> {
        let names = self.inner.registry_keys(key)?;
        for name in &names {
            self.record().registry.entry(format!("{key}\\{name}")).or_default();
        }
        Ok(names)
    }

    fn registry_value(&self, key: &str, name: &str) -> io::Result<RegistryValue> {
        let value = self.inner.registry_value(key, name)?;
        self.record().registry.entry(key.to_owned()).or_default().insert(name.to_owned(), value.clone());
        Ok(value)
    }

    fn http(&self, requests: Vec<Request>, on_reply: &mut OnReply<'_>) {
        self.inner.http(requests, &mut |request, outcome| {
            self.record().exchanges.push((request.url.clone(), outcome.clone()));
            on_reply(request, outcome)
        });
    }
}
