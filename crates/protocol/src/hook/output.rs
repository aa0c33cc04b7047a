//! The answer to a hook event, and the parts that every event's answer has.

use std::fmt;
use std::marker::PhantomData;

use serde_json::{Value, json};

use super::{HookEvent, PreToolUse};

/// A hook's answer to the event `E`. Start from a method of the event, such as `proceed`.
#[must_use]
#[doc(alias("HookJSONOutput", "SyncHookJSONOutput"))]
pub struct HookOutput<E> {
    json: Value,
    event: PhantomData<fn() -> E>,
}

impl<E: HookEvent> HookOutput<E> {
    /// The answer as it goes to the engine.
    pub fn into_json(self) -> Value {
        self.json
    }

    pub(super) fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.json[key] = value.into();
        self
    }

    pub(super) fn with_specific(mut self, key: &str, value: impl Into<Value>) -> Self {
        let specific = &mut self.json["hookSpecificOutput"];
        specific["hookEventName"] = E::NAME.into();
        specific[key] = value.into();
        self
    }

    pub(super) fn stop(self, reason: String) -> Self {
        // Claude Code would run the tool first.
        let output = if E::NAME == PreToolUse::NAME { self.decide("deny", &reason) } else { self };
        output.with("continue", false).with("stopReason", reason)
    }

    pub(super) fn block(self, reason: String) -> Self {
        self.with("decision", "block").with("reason", reason)
    }

    pub(super) fn decide(self, decision: &str, reason: &str) -> Self {
        let output = self.with_specific("permissionDecision", decision);
        if reason.is_empty() {
            output
        } else {
            output.with_specific("permissionDecisionReason", reason)
        }
    }
}

impl<E> Default for HookOutput<E> {
    fn default() -> Self {
        Self { json: json!({}), event: PhantomData }
    }
}

impl<E> fmt::Debug for HookOutput<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("HookOutput").field(&self.json).finish()
    }
}
