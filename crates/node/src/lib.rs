//! The addon behind npm/discovery.mjs, which gives it its public shape. Values cross as JSON text.

mod failure;
mod options;
mod owner;
mod pick;

use almanac_discovery::machine::SystemMachine;
use napi::bindgen_prelude::AsyncTask;
use napi::{Env, Task};
use napi_derive::napi;
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::options::{Launch, List, Pick, Stop, read};

/// The browser list.
#[napi]
pub fn discover(options: String) -> AsyncTask<Job> {
    Job::start(options, |options| {
        let (catalog, list) = read::<List>(options)?;
        Ok(json!(almanac_discovery::discover(&catalog, &SystemMachine::new(), &list.options()?)))
    })
}

/// The chosen entry.
#[napi]
pub fn pick(options: String) -> AsyncTask<Job> {
    Job::start(options, |options| {
        let (catalog, request) = read::<Pick>(options)?;
        Ok(json!(pick::entry(&catalog, &request)?))
    })
}

/// Starts a browser that outlives this process.
#[napi]
pub fn launch_detached(options: String) -> AsyncTask<Job> {
    Job::start(options, |options| {
        let (catalog, launch) = read::<Launch>(options)?;
        let detached = launch.launcher(&catalog).launch_detached()?;
        Ok(json!({"endpoint": detached.endpoint, "plan": detached.plan, "reused": detached.reused}))
    })
}

/// Closes a browser that was launched detached.
#[napi]
pub fn stop(options: String) -> AsyncTask<Job> {
    Job::start(options, |options| {
        let (catalog, Stop { name }) = read(options)?;
        let stopped = almanac_launch::stop(&catalog, &name)?;
        Ok(json!({"pid": stopped.pid, "browser": stopped.browser, "signalled": stopped.signalled}))
    })
}

/// Work for Node's thread pool. It resolves to `{"value": …}` or `{"error": …}`.
pub struct Job {
    options: String,
    work: fn(&str) -> Result<Value, Failure>,
}

impl Job {
    fn start(options: String, work: fn(&str) -> Result<Value, Failure>) -> AsyncTask<Self> {
        AsyncTask::new(Self { options, work })
    }
}

impl Task for Job {
    type Output = String;
    type JsValue = String;

    fn compute(&mut self) -> napi::Result<String> {
        Ok(failure::outcome((self.work)(&self.options)))
    }

    fn resolve(&mut self, _: Env, outcome: String) -> napi::Result<String> {
        Ok(outcome)
    }
}
