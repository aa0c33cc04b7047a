//! Names that the engine would read as something else.

use longrein_protocol::{Approver, Selection, SessionConfig, SessionId};

use crate::{Error, Result};

/// The engine splits lists of rules at commas and spaces, so one name must not read as several.
pub(super) fn check(config: &SessionConfig) -> Result<()> {
    fn named(selection: &Option<Selection>) -> &[String] {
        match selection {
            Some(Selection::Only(names)) => names,
            _ => &[],
        }
    }
    let refuse = |option: &str, name: &str, rule: &str| {
        Err(Error::invalid(format!("{name:?} in `{option}` {rule}")))
    };
    let separates = |c: char| c == ',' || c.is_whitespace();
    let is_word =
        |name: &str| !name.is_empty() && !name.contains(|c| separates(c) || "()".contains(c));

    if let Some(name) = named(&config.tools).iter().find(|name| !is_word(name)) {
        return refuse("tools", name, "is not the name of one tool");
    }
    if let Some(name) = config.betas.iter().find(|name| !is_word(name)) {
        return refuse("betas", name, "is not the name of one feature");
    }
    let is_skill = |name: &str| {
        !name.is_empty() && !name.contains(|c: char| c.is_control() || ",()*\\".contains(c))
    };
    if let Some(name) = named(&config.skills).iter().find(|name| !is_skill(name)) {
        return refuse("skills", name, "is not the name of one skill");
    }
    for (option, rules) in
        [("allowed_tools", &config.allowed_tools), ("disallowed_tools", &config.disallowed_tools)]
    {
        for rule in rules {
            let (tool, pattern) =
                rule.strip_suffix(')').and_then(|rule| rule.split_once('(')).unwrap_or((rule, ""));
            if !is_word(tool) {
                return refuse(
                    option,
                    rule,
                    "is not one rule, such as `Read` or `Bash(npm test *)`",
                );
            }
            if pattern.split_once(')').is_some_and(|(_, rest)| rest.contains(separates)) {
                return refuse(
                    option,
                    rule,
                    "would be split after its first `)`; put it under `permissions` in `settings`",
                );
            }
        }
    }
    if let Some(Approver::McpTool(name)) = &config.approver
        && !name.strip_prefix("mcp__").is_some_and(|rest| rest.contains("__"))
    {
        return refuse("approver", name, "is not a tool's full name, such as `mcp__server__tool`");
    }
    // Claude Code would open a path in place of a session.
    for (option, id) in [("resume", &config.resume), ("session_id", &config.session_id)] {
        let id = id.as_ref().map_or("", SessionId::as_str);
        if id.contains(['/', '\\', '.']) {
            return refuse(option, id, "is not a session id");
        }
    }
    let mut variables = config.env.changes.keys().map(|name| name.to_string_lossy());
    if let Some(name) = variables.find(|name| name.is_empty() || name.contains(['=', '\0'])) {
        return refuse("env", &name, "is not the name of a variable");
    }
    match config
        .extra_args
        .iter()
        .find(|(flag, _)| !is_word(flag) || flag.starts_with('-') || flag.contains('='))
    {
        Some((flag, _)) => {
            refuse("extra_arg", flag, "is not the name of a flag without its dashes")
        }
        None => Ok(()),
    }
}
