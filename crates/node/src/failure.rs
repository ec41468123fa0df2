//! Errors as JavaScript sees them: a `code`, a `message` and perhaps more properties.

use std::fmt::Display;

use almanac_discovery::NoPick;
use almanac_launch::Error;
use serde_json::{Value, json};

pub struct Failure(Value);

impl Failure {
    pub fn new(code: &str, cause: impl Display) -> Self {
        Self(json!({"code": code, "message": cause.to_string()}))
    }

    pub fn invalid(cause: impl Display) -> Self {
        Self::new("ERR_INVALID_INPUT", cause)
    }

    fn with(mut self, property: &str, value: Value) -> Self {
        self.0[property] = value;
        self
    }
}

impl From<NoPick> for Failure {
    fn from(error: NoPick) -> Self {
        Self::new("ERR_NOT_FOUND", &error).with("skipped", json!(error.skipped))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let coded = |code| Self::new(code, &error);
        match &error {
            Error::Plan(refused) => coded("ERR_PLAN_REFUSED").with("refusal", json!(refused.code)),
            Error::Invalid(_) => Self::invalid(&error),
            Error::NotFound(_) => coded("ERR_NOT_FOUND"),
            Error::Policy { .. } | Error::Refused { .. } => coded("ERR_DEBUGGING_REFUSED"),
            Error::Held { pid, .. } | Error::HeldElsewhere { pid, .. } => {
                coded("ERR_PROFILE_HELD").with("pid", json!(pid))
            }
            Error::Exited { .. } => coded("ERR_BROWSER_EXITED"),
            Error::TimedOut { .. } => coded("ERR_TIMED_OUT"),
            _ => coded("ERR_LAUNCH"),
        }
    }
}

/// `{"value": …}` or `{"error": …}`.
pub fn outcome(result: Result<Value, Failure>) -> String {
    result.map_or_else(|Failure(error)| json!({"error": error}), |value| json!({"value": value})).to_string()
}
