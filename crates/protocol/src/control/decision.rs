//! The answer to a request for approval.

use serde::Serialize;
use serde_json::Value;

use crate::macros::{apply, record, union};
use crate::{JsonObject, PermissionUpdate};

/// Whether a tool call may run.
#[apply(union)]
#[serde(tag = "behavior", rename_all = "snake_case")]
#[doc(alias = "PermissionResult")]
pub enum Decision {
    /// It may.
    Allow(Allow),
    /// It may not.
    Deny(Deny),
}

impl Decision {
    /// Run the call as it is.
    pub fn allow() -> Self {
        Self::Allow(Allow::default())
    }

    /// Run the call with these arguments instead. They are not put up for approval again.
    ///
    /// If they do not make a JSON object with a field, the call is denied.
    pub fn allow_with(input: impl Serialize) -> Self {
        match Self::edited_input(input) {
            Ok(input) => Self::Allow(Allow { updated_input: Some(input), ..Allow::default() }),
            Err(reason) => Self::deny(reason),
        }
    }

    /// Do not run the call, and tell the model why.
    pub fn deny(message: impl Into<String>) -> Self {
        Self::Deny(Deny { message: message.into(), ..Deny::default() })
    }

    /// Do not run the call, and end the turn.
    pub fn deny_and_interrupt(message: impl Into<String>) -> Self {
        Self::Deny(Deny { message: message.into(), interrupt: Some(true), ..Deny::default() })
    }

    /// If the call is allowed, also changes the session's permissions. A denial changes none.
    #[must_use]
    #[doc(alias = "updated_permissions")]
    pub fn and_update(mut self, updates: impl IntoIterator<Item = PermissionUpdate>) -> Self {
        if let Self::Allow(allow) = &mut self {
            allow.updated_permissions.get_or_insert_default().extend(updates);
        }
        self
    }

    /// Claude Code takes an empty edit to mean "run the original", which the host did not approve.
    pub(crate) fn edited_input(input: impl Serialize) -> Result<JsonObject, &'static str> {
        match serde_json::to_value(input) {
            Ok(Value::Object(input)) if !input.is_empty() => Ok(input),
            _ => Err("The host edited this call, but its edit is not a JSON object with fields."),
        }
    }
}

/// A tool call may run.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct Allow {
    /// The arguments to run it with instead.
    pub updated_input: Option<JsonObject>,
    /// Changes to make to the session's permissions.
    pub updated_permissions: Option<Vec<PermissionUpdate>>,
}

/// A tool call may not run.
#[apply(record)]
pub struct Deny {
    /// What the model is told.
    pub message: String,
    /// Whether the turn stops too.
    pub interrupt: Option<bool>,
}
