//! What a project may set without being trusted. Whatever is not listed here is a finding.

use std::collections::HashSet;

use longrein_protocol::JsonObject;
use serde_json::Value;

use crate::Document;
use crate::front_matter::{FENCE, is_space};

/// Settings that are inert whatever they hold.
const SETTINGS: &[&str] = &[
    "$schema",
    "alwaysThinkingEnabled",
    "attribution",
    "autoCompactEnabled",
    "companyAnnouncements",
    "disabledMcpjsonServers",
    "effortLevel",
    "includeCoAuthoredBy",
    "includeGitInstructions",
    "language",
    "model",
    "outputStyle",
    "prefersReducedMotion",
    "respectGitignore",
    "showTurnDuration",
    "spinnerTipsEnabled",
    "theme",
    "verbose",
    // These only approve the servers in `.mcp.json`, which are findings themselves.
    "enableAllProjectMcpServers",
    "enabledMcpjsonServers",
];

const PERMISSIONS: &[&str] = &["ask", "deny", "disableAutoMode", "disableBypassPermissionsMode"];

/// Modes that run nothing unasked.
const STRICT_MODES: &[&str] = &["default", "manual", "dontAsk", "plan"];

/// Front matter that describes, or that narrows what an agent may use.
const FRONT_MATTER: &[&str] = &[
    "agent",
    "argument-hint",
    "arguments",
    "author",
    "background",
    "category",
    "color",
    "compatibility",
    "context",
    "description",
    "disable-model-invocation",
    "disallowed-tools",
    "disallowedTools",
    "effort",
    "homepage",
    "keywords",
    "license",
    "maxTurns",
    "metadata",
    "model",
    "name",
    "paths",
    "skills",
    "tags",
    "title",
    "tools",
    "user-invocable",
    "version",
    "when_to_use",
    // From the dialogues that a generated agent's description has on unindented lines.
    "assistant",
    "user",
    "Context",
    "Examples",
];

/// The first key of a settings file that is not inert. Allow rules are left to the caller.
pub(super) fn finding_in_settings(settings: &JsonObject) -> Option<String> {
    filled(settings).find_map(|(key, value)| match (key, value) {
        ("permissions", Value::Object(permissions)) => filled(permissions)
            .find(|&(key, value)| match key {
                "allow" => false,
                "defaultMode" => !is_strict_mode(value),
                _ => !PERMISSIONS.contains(&key),
            })
            .map(|(key, _)| format!("permissions.{key}")),
        ("sandbox", Value::Object(sandbox)) => {
            finding_in_sandbox(sandbox).map(|key| format!("sandbox.{key}"))
        }
        ("hooks", Value::Object(events)) if filled(events).next().is_none() => None,
        _ => (!SETTINGS.contains(&key)).then(|| key.to_owned()),
    })
}

fn finding_in_sandbox(sandbox: &JsonObject) -> Option<String> {
    filled(sandbox).find_map(|(key, value)| match (key, value) {
        // By default, a command in the sandbox needs no approval.
        ("enabled", Value::Bool(true))
            if sandbox.get("autoAllowBashIfSandboxed") == Some(&Value::Bool(false)) =>
        {
            None
        }
        ("autoAllowBashIfSandboxed" | "allowUnsandboxedCommands", Value::Bool(false))
        | ("failIfUnavailable", Value::Bool(true)) => None,
        ("filesystem" | "network", Value::Object(limits)) => filled(limits)
            .find(|(limit, _)| !["denyRead", "denyWrite", "deniedDomains"].contains(limit))
            .map(|(limit, _)| format!("{key}.{limit}")),
        _ => Some(key.to_owned()),
    })
}

pub(super) fn has_allow_rules(settings: &JsonObject) -> bool {
    settings
        .get("permissions")
        .and_then(|permissions| permissions.get("allow"))
        .is_some_and(|rules| !is_empty(rules))
}

/// The first key of an `.mcp.json` that is not inert.
pub(super) fn finding_in_mcp_config(config: &JsonObject) -> Option<String> {
    filled(config).find(|&(key, _)| key != "$schema").map(|(key, _)| key.to_owned())
}

/// The first key of an agent, skill or command that is not inert.
pub(super) fn finding_in_front_matter(document: &Document) -> Option<String> {
    let mut judged = HashSet::new();
    let finding = document.keys().filter(|key| !FRONT_MATTER.contains(key)).find(|&key| {
        // Readers differ on which of two values counts.
        !judged.insert(key)
            || document.get(key).is_some_and(|value| match key {
                _ if is_empty(&value) => false,
                "permissionMode" => !is_strict_mode(&value),
                "memory" => value != "project" && value != "local",
                "isolation" => value != "worktree",
                _ => true,
            })
    });
    finding.map(str::to_owned)
}

/// The syntax by which a skill or command runs a shell command as it loads, if it does. No
/// `PreToolUse` hook sees such a command.
pub(super) fn inline_shell(document: &Document) -> Option<&'static str> {
    let text = document.text();
    let starts_word = |at| at == 0 || text[..at].ends_with(is_space) || text[..at].ends_with(FENCE);
    if text.contains("```!") {
        Some("```!")
    } else {
        text.match_indices("!`").any(|(at, _)| starts_word(at)).then_some("!`command`")
    }
}

fn filled(object: &JsonObject) -> impl Iterator<Item = (&str, &Value)> {
    object.iter().filter(|(_, value)| !is_empty(value)).map(|(key, value)| (key.as_str(), value))
}

// Not recursive: `"env": {"PATH": ""}` has an effect.
fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

fn is_strict_mode(mode: &Value) -> bool {
    mode.as_str().is_some_and(|mode| STRICT_MODES.contains(&mode))
}
