//! What the hooks of one event said, taken together.

use longrein_protocol::hook::{HookEvent, PreToolUse};
use serde_json::Value;

use super::Failure;

/// What a hook wants done with a call. Of several, the greatest holds.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Permission {
    Allow,
    Ask(Option<String>),
    Defer,
}

#[derive(Debug, Default)]
pub(crate) struct Answers {
    /// Why hooks block or deny what the event is about.
    pub(super) objections: Vec<String>,
    /// Whether one of those stands for a hook that never answered.
    pub(crate) unanswered: bool,
    /// Why a hook ends the turn.
    pub(crate) stop: Option<String>,
    pub(crate) permission: Option<Permission>,
    /// For the model.
    pub(crate) context: Vec<String>,
    /// For the user.
    pub(crate) notices: Vec<String>,
    specific: Vec<Value>,
}

impl Answers {
    /// Why what the event is about must not go ahead.
    pub(crate) fn objection(&self) -> Option<String> {
        (!self.objections.is_empty()).then(|| self.objections.join("\n"))
    }

    /// The same, or else why a hook ends the turn, for an event that either one halts.
    pub(crate) fn veto(&self) -> Option<String> {
        self.objection().or_else(|| self.stop.clone())
    }

    /// Each hook's value for a field of `hookSpecificOutput`.
    pub(crate) fn all<'a>(&'a self, field: &'a str) -> impl Iterator<Item = &'a Value> {
        self.specific.iter().map(move |output| &output[field]).filter(|value| !value.is_null())
    }

    /// The last of [`all`](Self::all).
    pub(crate) fn last<'a>(&'a self, field: &'a str) -> Option<&'a Value> {
        self.all(field).last()
    }

    pub(super) fn add(&mut self, event: &str, name: &str, output: Value) -> Result<(), Failure> {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let why = |reason| text(reason).unwrap_or_else(|| format!("The {name} hook refused it."));
        let specific = &output["hookSpecificOutput"];
        if !specific.is_null() && specific["hookEventName"] != event {
            return Err(Failure::Error(format!("its `hookEventName` is not {event}")));
        }
        let reason = &specific["permissionDecisionReason"];
        let permission = match specific["permissionDecision"].as_str() {
            None if output["decision"] == "approve" && event == PreToolUse::NAME => {
                Some(Permission::Allow)
            }
            None => None,
            Some("allow") => Some(Permission::Allow),
            Some("ask") => Some(Permission::Ask(text(reason))),
            Some("defer") => Some(Permission::Defer),
            Some("deny") => {
                self.objections.push(why(reason));
                None
            }
            Some(other) => return Err(Failure::Error(format!("{other:?} is not a decision"))),
        };
        self.permission = self.permission.take().max(permission);
        if output["decision"] == "block" {
            self.objections.push(why(&output["reason"]));
        }
        if output["continue"] == false {
            self.stop = Some(why(&output["stopReason"]));
        }
        self.notices
            .extend(text(&output["systemMessage"]).map(|line| format!("{name} says: {line}")));
        let context = text(&specific["additionalContext"]).filter(|context| !context.is_empty());
        self.context.extend(context.map(|context| format!("From the {name} hook: {context}")));
        self.specific.push(specific.clone());
        Ok(())
    }
}
