//! Which hooks Claude Code accepts.

use longrein_protocol::JsonObject;
use serde_json::Value;

use super::shape::Shape::{self, Any, Bool, Either, Map, Number, OneOf, Record, Text};
use super::shape::{OBJECT, TEXTS};

/// A file with a broken hook for one of these is void, so that it does not run without its guard.
const GATES: &[&str] = &["PermissionRequest", "PreToolUse"];

#[rustfmt::skip]
const OTHER_EVENTS: &[&str] = &[
    "ConfigChange", "CwdChanged", "DirectoryAdded", "Elicitation", "ElicitationResult",
    "FileChanged", "InstructionsLoaded", "Interrupt", "MessageDisplay", "Notification",
    "PermissionDenied", "PostCompact", "PostModelSwitch", "PostToolBatch", "PostToolUse",
    "PostToolUseFailure", "PreCompact", "PreModelSwitch", "PreSkillShellCommand", "SessionEnd",
    "SessionStart", "Setup", "Stop", "StopFailure", "SubagentStart", "SubagentStop",
    "TaskCompleted", "TaskCreated", "TeammateIdle", "UserPromptExpansion", "UserPromptSubmit",
    "WorktreeCreate", "WorktreeRemove",
];

const OPTIONAL: &[(&str, Shape)] = &[
    ("allowedEnvVars", TEXTS),
    ("args", TEXTS),
    ("async", Bool),
    ("asyncRewake", Bool),
    ("continueOnBlock", Bool),
    ("headers", Map(&Text)),
    ("if", Text),
    ("input", OBJECT),
    ("model", Text),
    ("onFailure", OneOf(&["continue", "block"])),
    ("once", Bool),
    ("shell", OneOf(&["bash", "powershell"])),
    ("statusMessage", Text),
    ("timeout", Number),
];

const HOOK: Shape = Either(&[
    Record { required: &[("type", OneOf(&["command"])), ("command", Text)], optional: OPTIONAL },
    Record {
        required: &[("type", OneOf(&["prompt", "agent"])), ("prompt", Text)],
        optional: OPTIONAL,
    },
    Record { required: &[("type", OneOf(&["http"])), ("url", Text)], optional: OPTIONAL },
    Record {
        required: &[("type", OneOf(&["mcp_tool"])), ("server", Text), ("tool", Text)],
        optional: OPTIONAL,
    },
]);

const MATCHER: Shape =
    Record { required: &[("hooks", Shape::List(&Any))], optional: &[("matcher", Text)] };

/// Removes the hooks that are invalid, and returns the events that had any.
pub(super) fn remove_invalid(events: &mut JsonObject) -> Vec<String> {
    let mut spoiled = Vec::new();
    events.retain(|event, matchers| {
        let is_known = is_gate(event) || OTHER_EVENTS.contains(&event.as_str());
        let mut is_intact = is_known && retain_valid(matchers, &MATCHER);
        for matcher in matchers.as_array_mut().into_iter().flatten() {
            is_intact &= matcher.get_mut("hooks").is_some_and(|hooks| retain_valid(hooks, &HOOK));
        }
        if !is_intact {
            spoiled.push(event.clone());
        }
        is_known && matchers.is_array()
    });
    spoiled
}

pub(super) fn is_gate(event: &str) -> bool {
    GATES.contains(&event)
}

/// Whether `list` is a list that lost nothing.
fn retain_valid(list: &mut Value, shape: &Shape) -> bool {
    list.as_array_mut().is_some_and(|items| {
        let before = items.len();
        items.retain_mut(|item| shape.admit(item));
        items.len() == before
    })
}
