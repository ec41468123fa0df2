//! `debugger-stage1.json`.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::GuardRow;
use crate::{raw, vocabulary};

/// The part of the Debugger domain that a guard may admit on an ordinary page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct DebuggerStage {
    /// The version of this format.
    pub schema: u32,
    /// The methods that were judged. Any other is not admitted.
    pub methods: Vec<DebuggerMethod>,
    /// The scenarios that test a guard which admits them.
    pub rows: Vec<GuardRow>,
}

impl DebuggerStage {
    /// The embedded `debugger-stage1.json`.
    pub fn embedded() -> &'static Self {
        static PARSED: LazyLock<DebuggerStage> = LazyLock::new(|| {
            serde_json::from_str(raw::DEBUGGER_STAGE1).expect("the tests parse the embedded file")
        });
        &PARSED
    }

    /// Whether a guard may admit a method, such as `Debugger.resume`. An unknown one is not admitted.
    pub fn admits(&self, method: &str) -> bool {
        self.methods.iter().any(|entry| entry.admitted && entry.method == method)
    }
}

/// One method of the Debugger domain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct DebuggerMethod {
    /// Its name, with the domain.
    pub method: String,
    /// How long its effect lasts.
    pub lifetime: DebuggerLifetime,
    /// Whether a guard may admit it on an ordinary page.
    pub admitted: bool,
    /// Why, or why not.
    pub reason: String,
}

vocabulary! {
    /// How long the effect of a Debugger method lasts.
    DebuggerLifetime {
        /// It outlives the document.
        PERSISTENT = "persistent",
        /// It ends with the document.
        DOCUMENT = "document",
        /// It only undoes another method.
        CLEANUP = "cleanup",
        /// It starts or ends a pause.
        PAUSE_CONTROL = "pause-control",
    }
}
